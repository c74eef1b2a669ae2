"""Routes and upstreams in the file, through --check and the JSON Schema."""

import json
import re
import subprocess

import jsonschema
import pytest
import yaml
from support import PATIENCE, REPO, WEFTD

SCHEMA = jsonschema.Draft7Validator(json.loads((REPO / "config/weftd.schema.json").read_text()))
EVERYTHING = """
trusted_proxies: [10.0.0.0/8]
limits: {max_queue_delay: 1s, max_connection_age: off, max_buffered_bytes: 1GiB}
upstreams:
  orders:
    endpoints: [orders.shop.svc:8080]
    protocol: http2
    timeout: 30s
    breaker: {failures: 5, cool_down: 10s}
routes:
  - {path: /ping, respond: {status: "200", body: "${env:HOME}"}, headers: {X-A: b}}
  - {path: /assets/, files: ., gzip: true, priority: low}
  - {path: /api/, proxy: orders, rate_limit: 100/s, timeout: 1m30s}
"""


def as_editors_read(text):
    """PyYAML follows YAML 1.1, where off is a boolean."""
    return yaml.safe_load(re.sub(r"(?<=: )off\b", '"off"', text))


@pytest.fixture
def check(tmp_path):
    def run(text, *flags):
        (tmp_path / "weftd.yaml").write_text(text)
        command = [WEFTD, "--config", "weftd.yaml", "--check", *flags]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE, check=False
        )

    return run


def test_the_canonical_form_reads_back_and_fits_the_schema(check):
    printed = check(EVERYTHING).stdout
    assert "rate_limit: 100/s" in printed
    assert '"${env:HOME}"' in printed
    assert check(printed).stdout == printed
    SCHEMA.check_schema(SCHEMA.schema)
    shipped = [
        (REPO / name).read_text()
        for name in ("config/weftd.yaml", "deploy/kubernetes/base/weftd.yaml")
    ]
    for text in (EVERYTHING, printed, *shipped):
        SCHEMA.validate(as_editors_read(text))


def test_set_reaches_into_lists_and_maps(check):
    flags = (
        "routes.2.rate_limit=5/10s",
        "upstreams.orders.timeout=1s",
        "routes.3.path=/new",
        "routes.3.respond.status=204",
    )
    settings = yaml.safe_load(check(EVERYTHING, *(f"--set={flag}" for flag in flags)).stdout)
    assert (settings["routes"][2]["rate_limit"], settings["upstreams"]["orders"]["timeout"]) == (
        "5/10s",
        "1s",
    )
    assert settings["routes"][3]["respond"]["status"] == 204


@pytest.mark.parametrize(
    ("text", "message", "editors_see_it"),
    [
        ("routes: {path: /}", "1: routes: expected a list", True),
        ("routes:\n- respond:", "2: routes.0.path: this key is required", True),
        ("routes:\n- {path: /, respnd: }", 'did you mean "respond"?', True),
        ("routes:\n- {path: /, respond: {status: 99}}", "from 200 to 599", True),
        ("routes:\n- {path: /, respond: , rate_limit: 100}", "it needs a / and a period", True),
        ("routes:\n- {path: /, respond: , priority: top}", "high, normal or low", True),
        ("upstreams:\n  a: {}", "2: upstreams.a.endpoints: this key is required", True),
        ("routes:\n- {path: /}", "2: routes.0: a route needs exactly one of", False),
        ("routes:\n- {path: /, files: ., respond: }", "exactly one of", False),
        ("routes:\n- {path: /api/*, respond: }", "end it in /", False),
        (
            "routes:\n- {path: /, respond: }\n- {path: /, respond: }",
            "3: routes.1.path: another route has this path, at weftd.yaml:2",
            False,
        ),
        ("routes:\n- {path: /, proxy: none}", "expected a name from upstreams", False),
        ("routes:\n- {path: /, files: none}", "2: routes.0.files: ", False),
        ('routes:\n- {path: /, respond: , headers: {A: "b\\nc"}}', "line break", False),
        ("upstreams:\n  a: {endpoints: []}", "needs an endpoint", False),
        (
            "upstreams:\n  a: {endpoints: [host]}",
            '2: upstreams.a: "host" is not an endpoint',
            False,
        ),
        ("upstreams:\n  a.b: {}", "a name of letters", False),
        ("upstreams:\n  a: {endpoints: [host:80/api]}", "cannot have a path", False),
        ("upstreams:\n  a: {endpoints: [host:99999]}", "is not an endpoint", False),
        ("routes: [{path: /a, files: .}]", "end the path in /", False),
        (
            "upstreams: {a: {endpoints: [https://a], tls: {key: k}}}",
            "both certificate and key",
            False,
        ),
        ("trusted_proxies: [10.0.0.0/33]", "from 0 to 32", False),
        ("tls: {key: key.pem}", "needs both a certificate and a key", False),
    ],
)
def test_a_mistake_gets_its_place_and_its_cause(check, text, message, editors_see_it):
    result = check(text)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not editors_see_it or not SCHEMA.is_valid(yaml.safe_load(text))


def test_a_message_shows_a_reference_and_not_its_secret(check, monkeypatch):
    monkeypatch.setenv("ORDERS", "http://user:secret@orders")
    assert (
        '"${env:ORDERS}" is not an endpoint'
        in check("upstreams: {a: {endpoints: ['${env:ORDERS}']}}").stderr
    )
