"""The dashboard, the rules and the autoscaler's formula, on a real Prometheus."""

import json
import math
import re
import subprocess
from contextlib import contextmanager

import pytest
import yaml
from prometheus import Prometheus
from support import REPO, eventually, output_of

DEPLOY = REPO / "deploy"
REPLICAS = 5


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text())


RULES = [rule for group in load("prometheus/rules.yml")["groups"] for rule in group["rules"]]
ADAPTER = {
    rule["name"]["as"]: rule["metricsQuery"]
    .replace("<<.GroupBy>>", "pod")
    .replace("<<.LabelMatchers>>", 'namespace="shop"')
    for rule in load("kubernetes/prometheus-adapter.yaml")["rules"]
}


def every_query():
    dashboard = json.loads((DEPLOY / "grafana/dashboards/weft.json").read_text())
    for panel in dashboard["panels"]:
        for target in panel.get("targets", ()):
            yield re.sub(r"\$(job|instance)", ".+", target["expr"])
    for rule in RULES:
        # An alert has data only while it fires, so its thresholds are left out.
        yield rule.get("record") or re.sub(r" [<>] [\d.]+", "", rule["expr"])
    yield from ADAPTER.values()
    yield from (rule["seriesQuery"] for rule in load("kubernetes/prometheus-adapter.yaml")["rules"])


def replicas_wanted(prometheus):
    """The autoscaler's formula, if each of the replicas were like this one."""
    container = load("kubernetes/base/deployment.yaml")["spec"]["template"]["spec"]["containers"][0]
    cpu = f"100 * rate(process_cpu_seconds_total[1m]) / {container['resources']['requests']['cpu']}"
    ratios = []
    for metric in load("kubernetes/base/autoscaler.yaml")["spec"]["metrics"]:
        if "pods" in metric:
            query, target = (
                ADAPTER[metric["pods"]["metric"]["name"]],
                metric["pods"]["target"]["averageValue"],
            )
        else:
            query, target = cpu, metric["resource"]["target"]["averageUtilization"]
        ratios.append(prometheus.await_value(prometheus.hurried(query)) / float(target))
    return math.ceil(REPLICAS * max(ratios))


@contextmanager
def under_wrk(url, connections):
    with subprocess.Popen(
        ["wrk", "-t1", f"-c{connections}", "-d300s", url], stdout=subprocess.DEVNULL
    ) as wrk:
        try:
            yield
        finally:
            wrk.kill()


def await_alert(prometheus, name):
    prometheus.await_value(f'ALERTS{{alertname="{name}",alertstate="firing"}}')


def test_promtool_accepts_the_configs_and_each_alert_has_a_case_and_an_action(tmp_path):
    folder = DEPLOY / "prometheus"
    in_cluster = load("prometheus/kubernetes.yml")
    del in_cluster["scrape_configs"][0][
        "kubernetes_sd_configs"
    ]  # Debian builds Prometheus without it.
    (tmp_path / "kubernetes.yml").write_text(yaml.dump(in_cluster | {"rule_files": []}))
    output_of("promtool", "check", "config", folder / "prometheus.yml", tmp_path / "kubernetes.yml")
    output_of("promtool", "test", "rules", folder / "rules_test.yml")
    tested = {
        case["alertname"]
        for test in load("prometheus/rules_test.yml")["tests"]
        for case in test["alert_rule_test"]
        if "exp_alerts" in case
    }
    assert (
        tested
        == {rule["alert"] for rule in RULES if rule.get("annotations", {}).get("action")}
        == {rule["alert"] for rule in RULES if "alert" in rule}
    )


def test_compose_mounts_what_exists():
    for service in load("compose.yaml")["services"].values():
        assert all(
            (DEPLOY / volume.split(":")[0]).is_dir() for volume in service.get("volumes", ())
        )


@pytest.fixture
def watched(start_yaml, upstream, cleanup, tmp_path):
    """weftd, with an upstream that never answers, and its Prometheus."""
    weftd = start_yaml(
        f"""
        demo: true
        scheduler: {{max_threads: 16}}
        shutdown: {{timeout: 0s}}
        upstreams:
          stalled: {{endpoints: ["{upstream.endpoint}"], timeout: 200ms, breaker: {{failures: 0}}}}
        routes: [{{path: /api/, proxy: stalled}}]
    """,
        {"scheduler.procs": 1},
    )
    return weftd, cleanup.enter_context(
        Prometheus(weftd, tmp_path, window="3s", scrape_interval="250ms")
    )


def test_queries_have_data_and_replicas_follow_overload_but_not_a_stalled_dependency(watched):
    weftd, prometheus = watched

    def has_data(query):
        weftd.ask("/weft.demo.v1.Echo/Say", "POST", "Content-Type: application/json\r\n", b"{}")
        return prometheus.query(prometheus.hurried(query))

    with under_wrk(weftd.url("/work/spin?ms=1"), 64):
        for query in every_query():
            eventually(lambda query=query: has_data(query))
        eventually(lambda: replicas_wanted(prometheus) > REPLICAS)
        await_alert(prometheus, "WeftRunQueueBacklog")
    eventually(lambda: replicas_wanted(prometheus) < REPLICAS)

    # One dependency that tasks wait for, and one that holds their threads.
    for path, alert in (("/api/", "WeftHttpErrors"), ("/work/stall?ms=500", "WeftThreadCap")):
        with under_wrk(weftd.url(path), 32):
            await_alert(prometheus, alert)
            prometheus.await_value("min_over_time(weft_http_connections[3s]) >= 32")
            # The load before this one may still be in the first windows.
            eventually(lambda: replicas_wanted(prometheus) <= REPLICAS)
