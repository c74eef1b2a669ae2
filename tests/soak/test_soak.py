"""Every protocol at once, with stalls, resets, slow readers, reloads and resizes.

It runs for a few seconds with the other tests, and for as long as asked through scripts/soak.
"""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import clients
from support import SANITIZED, WEFTD, eventually

SECONDS = float(os.environ.get("WEFT_SOAK_SECONDS", "6"))


def settings_text(random, more):
    return f"""
scheduler: {{procs: {random.randint(1, 8)}, idle_thread_timeout: 500ms}}
limits: {{idle_timeout: {random.randint(100, 120)}s}}
{more}
"""


def usage_of(server):
    process = Path(f"/proc/{server.process.pid}")
    descriptors = list((process / "fd").iterdir())
    return {
        "threads": len(list((process / "task").iterdir())),
        "descriptors": len(descriptors),
        "MiB": 0 if SANITIZED else server.resident_bytes() >> 20,
    }


def await_usage_near(start, server):
    # The folder of files is open once for each shard, and threads may be asleep on timers. Code
    # has been paged in, and each processor keeps some stacks.
    room = {"threads": 2, "descriptors": os.cpu_count(), "MiB": 24}
    eventually(
        lambda: all(used <= start[kind] + room[kind] for kind, used in usage_of(server).items())
    )
    return usage_of(server)


def test_no_reply_is_lost_or_crossed_and_nothing_leaks(start, authority, tmp_path):
    random = Random(1)
    (tmp_path / "files").mkdir()
    (tmp_path / "files/blob").write_bytes(blob := random.randbytes(4 << 20))
    servers = {}

    def launch(name, more, settings):
        # At its most processors first, since each keeps its descriptors for good.
        (tmp_path / name).write_text(f"scheduler: {{procs: 8, idle_thread_timeout: 500ms}}\n{more}")
        server = start(
            WEFTD, {"scheduler.procs": None, **settings}, flags=("--config", tmp_path / name)
        )
        servers[name] = server, more
        return server

    origin = launch("origin", "routes: [{path: /files/, files: files}]", {"demo": "true"})
    endpoints = f"endpoints: ['127.0.0.1:{origin.port}']"
    upstreams = f"upstreams: {{one: {{{endpoints}}}, two: {{{endpoints}, protocol: http2}}}}"
    edge = launch(
        "edge",
        upstreams + "\nroutes: [{path: /echo, proxy: one}, {path: /, proxy: two}]",
        authority.settings(),
    )
    site = clients.Site(origin.port, edge.port, authority.certificate, blob)

    def reload(name, more):
        (tmp_path / "new").write_text(settings_text(random, more))
        (tmp_path / "new").replace(tmp_path / name)
        servers[name][0].process.send_signal(signal.SIGHUP)

    def churn():
        end = time.monotonic() + SECONDS

        def repeat(client, seed):
            own, checked = Random(seed), 0
            while time.monotonic() < end and not any(each.done() for each in running):
                checked += client(site, own)
                time.sleep(0.02)
            return client.__name__, checked

        running = []
        with ThreadPoolExecutor(len(clients.ALL)) as pool:
            running += [pool.submit(repeat, client, random.random()) for client in clients.ALL]
            while not all(each.done() for each in running):
                name = random.choice(list(servers))
                reload(name, servers[name][1])
                time.sleep(0.25)
        return Counter(dict(each.result() for each in running))

    before = {name: usage_of(server) for name, (server, _) in servers.items()}
    checked = churn()
    loaded = {name: usage_of(server) for name, (server, _) in servers.items()}
    # Other upstreams, and so no pools: those would close by themselves only after a minute.
    reload("edge", servers["edge"][1].replace("endpoints", "timeout: 1h, endpoints"))
    print(f"\nchecked: {dict(checked)}")
    for name, (server, _) in servers.items():
        server.await_metric("weft_http_connections", lambda count: count == 0)
        after = await_usage_near(before[name], server)
        print(f"{name}: {before[name]} at first, {loaded[name]} under load, {after} at last")
        metrics = server.metrics()
        print(name, "reloaded", metrics['weft_config_reloads_total{result="success"}'], "times")
        assert metrics['weft_config_reloads_total{result="success"}'] > 0
        assert metrics['weft_config_reloads_total{result="failure"}'] == 0
        assert metrics["weft_http_requests_in_flight"] == 0
    assert len(+checked) == len(clients.ALL) - 1  # Resets have no replies.
