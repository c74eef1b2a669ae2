"""What tracing costs `/plaintext`."""

from functools import partial
from statistics import median

from .. import client, wrk
from ..machine import MeasurementError
from ..options import Options
from ..report import Goal, Section
from ..rounds import median_ratio, take_turns
from ..servers import Name, Server, Setup, running
from ..wrk import Load, Sample

RATIOS = {"off": None, "1%": 0.01, "100%": 1}
COLLECTOR = ("routes.0.path=/v1/traces", "routes.0.respond.status=200")


def _serve_plaintext(sampling: str, collector: Server, options: Options) -> Sample:
    ratio = RATIOS[sampling]
    settings = [
        f"tracing.endpoint=http://{client.HOST}:{collector.port}",
        f"tracing.sample={ratio}",
        "tracing.interval=250ms",  # So that exports fall within the turn.
    ]
    with running([Name.WEFTD], options, Setup(settings=settings if ratio else ())) as [server]:
        sample = wrk.measure(server, Load(128), options.cores.client)
        if ratio and not client.metric(server.admin_port, "weft_tracing_spans_exported_total"):
            raise MeasurementError(f"no span was exported at {sampling}")
        return sample


def tracing(options: Options) -> Section:
    setup = Setup(settings=COLLECTOR, cores=str(options.cores.client))
    with running([Name.WEFTD], options, setup) as [collector]:
        measure = partial(_serve_plaintext, collector=collector, options=options)
        samples = take_turns(list(RATIOS), options.rounds, measure)
    cpu = {name: [sample.cpu_us_per_request for sample in samples[name]] for name in RATIOS}
    errors = {name: sum(sample.errors.total() for sample in samples[name]) for name in RATIOS}
    ratio = median_ratio(cpu["1%"], cpu["off"])
    return Section(
        "`/plaintext` with tracing",
        f"128 connections. Rounds: {options.rounds} of 1 s, each on a new process. Errors are "
        "totals, the rest medians.",
        [
            {
                "sampling": name,
                "CPU/request": f"{median(cpu[name]):.2f} µs",
                "CPU to off": f"{median_ratio(cpu[name], cpu['off']):.3f}",
                "errors": str(errors[name] or "none"),
            }
            for name in RATIOS
        ],
        [Goal("CPU at 1% under 1.03 of that with tracing off", f"{ratio:.3f}", ratio < 1.03)],
        weftd_had_errors=any(errors.values()),
    )
