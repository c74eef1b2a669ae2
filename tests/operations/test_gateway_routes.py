"""Hosts, redirects, headers, CORS and what is known of a client."""

import json
import signal
import subprocess

import pytest
from support import PATIENCE, WEFTD, curl, eventually

ORIGIN = "Origin: https://app.test\r\n"
RELOADS = 'weft_config_reloads_total{result="success"}'


def ask_host(server, host, target="/"):
    with server.connect() as connection:
        return connection.send(f"GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()).reply()


def reload(server):
    before = server.metrics()[RELOADS]
    server.process.send_signal(signal.SIGHUP)
    server.await_metric(RELOADS, lambda count: count > before)


@pytest.fixture
def start_proxy(start_yaml, upstream):
    return lambda keys: start_yaml(
        f"upstreams: {{api: {{endpoints: ['{upstream.endpoint}']}}}}\n"
        f"routes: [{{path: /, proxy: api, {keys}}}]"
    )


@pytest.fixture
def check(tmp_path):
    def run(*routes):
        text = "upstreams: {api: {endpoints: ['127.0.0.1:1']}}\nroutes:\n"
        (tmp_path / "a.yaml").write_text(text + "".join(f"- {{{route}}}\n" for route in routes))
        command = [WEFTD, "--check", "--config", tmp_path / "a.yaml"]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, check=False
        )

    return run


def test_the_most_exact_host_wins_and_falls_back(start_yaml):
    server = start_yaml("""
        routes:
        - {path: /, respond: {body: any}}
        - {path: /deep/er/, respond: {body: deep}}
        - {host: '*.test', path: /, respond: {body: short}}
        - {host: '*.b.test', path: /, respond: {body: long}}
        - {host: A.b.test, path: /, respond: {body: exact}}
        - {host: c.example, path: /own, respond: {body: own}}
        """)
    for host, target, body in [
        ("a.B.TEST.:8080", "/deep/er/", "exact"),
        ("x.y.b.test", "/", "long"),
        ("b.test", "/", "short"),
        ("xb.test", "/", "short"),
        ("test", "/", "any"),
        ("[::1]:80", "/", "any"),
        ("c.example", "/own", "own"),
        ("c.example", "/deep/er/", "deep"),
        ("c.example", "http://a.b.test/own", "exact"),
    ]:
        assert ask_host(server, host, target).text == body, host
    assert curl("--http2-prior-knowledge", "-H", "Host: a.b.test", server.url("/")) == "exact"
    series = 'weft_http_requests_total{route="*.b.test/",method="GET",code="200"}'
    assert server.metrics()[series] == 1


def test_each_host_keeps_its_own_limit_across_a_reload(start_yaml):
    server = start_yaml("""
        routes:
        - {host: a.test, path: /, respond: {}, rate_limit: 1/h}
        - {host: b.test, path: /, respond: {}, rate_limit: 1/h, rate_limit_by: client_ip}
        - {host: c.test, path: /, respond: {}, rate_limit: 1/h}
        """)
    assert [ask_host(server, f"{name}.test").status for name in "ab"] == [200, 200]
    reload(server)
    assert [ask_host(server, f"{name}.test").status for name in "abc"] == [429, 429, 200]


INTERNAL = "path: /in/, proxy: api, allow: [10.0.0.0/8]"
SITE = "host: b.test, path: /, proxy: api"


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ([INTERNAL, SITE], "4: routes.1.host: a client can choose its Host"),
        ([INTERNAL, SITE + ", allow: [10.0.0.0/7]"], "past the allow of routes.0"),
        ([INTERNAL, "host: b.test, path: /in/x, proxy: api"], "reach /in/x"),
        (["host: a.test, " + INTERNAL, "path: /, proxy: api"], "past the allow"),
        (["path: /login, proxy: api, rate_limit: 1/s", SITE], "past the rate_limit"),
        ([SITE, "host: B.test., path: /, proxy: api"], "another route has this path"),
        (["host: 'b.test:80', path: /, proxy: api"], "3: routes.0.host: the host"),
        (["host: 'b.*.test', path: /, proxy: api"], "3: routes.0.host: the host"),
        (["host: *.b.test, path: /, proxy: api"], "starts with * in quotes"),
        (["path: /, redirect: https://b.test{uri}"], "{host} in quotes"),
        ([SITE + ", allow: [10.0.0.0/8, 10.0.0.0/33]"], 'in "10.0.0.0/33"'),
        (["host: '', path: /, proxy: api"], "host: it is empty"),
        ([SITE + ", allow: []"], "allow: it is empty"),
        ([SITE + ", allow: [office]"], "routes.0.allow: "),
        ([SITE + ", rate_limit_by: client_ip"], "it needs a rate_limit"),
        ([SITE + ", rate_limit: 1/s, rate_limit_by: ip"], "client_ip or header:NAME"),
        ([SITE + ", fallback: index.html"], "it needs a route with files"),
        (["path: /, files: ., fallback: ../a.yaml"], "must be a file inside"),
        ([SITE + ", remove_headers: [content-length]"], "cannot do without"),
        ([SITE + ", request_headers: {Host: a}"], "give the upstream a host"),
        ([SITE + ", cors: {origins: ['*'], credentials: true}"], "list the origins"),
        ([SITE + ", cors: {origins: [app.test]}"], "an origin such as"),
        ([SITE + ", cors: {origins: ['https://app.test/a']}"], "an origin such as"),
        (["path: /, redirect: 'https://{uri}'"], "must be a URL with a host"),
        (["path: /, redirect: 'https://b.test{path}'"], "only the placeholders"),
    ],
)
def test_bad_settings_are_refused_with_their_place(check, routes, message):
    result = check(*routes)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    "routes",
    [
        [INTERNAL, SITE, "host: b.test, " + INTERNAL],
        [INTERNAL, SITE, "host: b.test, path: /in/, respond: {status: 404}"],
        [INTERNAL, SITE + ", allow: [10.1.0.0/16]"],
        [INTERNAL, "host: b.test, path: /shop/, proxy: api"],
        [INTERNAL, "path: /, proxy: api"],
    ],
)
def test_hosts_that_lead_around_no_guard_are_accepted(check, routes):
    assert check(*routes).stderr == ""


def test_a_redirect_never_leaves_for_a_host_from_the_path(start_yaml):
    server = start_yaml("""
        routes:
        - {host: www.b.test, path: /, redirect: "https://b.test{uri}"}
        - {host: relative, path: /, redirect: "/{uri}"}
        - {host: query, path: /, redirect: "/login?next={uri}"}
        - {path: /, redirect: "https://{host}{uri}"}
        """)
    for host, target, location in [
        ("www.b.test", "/a%0d%0aX:1?b=ü", "https://b.test/a%0d%0aX:1?b=%C3%BC"),
        ("www.b.test", "http://www.b.test?a", "https://b.test/?a"),
        ("relative", "//other.test/", "/other.test/"),
        ("relative", "/\\other.test", "/%5Cother.test"),
        ("query", "/a?b=1&next=c", "/login?next=/a%3Fb%3D1%26next%3Dc"),
        ("c.test:8080", "/{host}", "https://c.test/{host}"),
    ]:
        reply = ask_host(server, host, target)
        assert (reply.status, reply.headers["location"]) == (308, location)
    assert ask_host(server, "", "/other.test").status == 400


def test_a_client_can_neither_add_to_nor_drop_a_routes_request_header(start_proxy, upstream):
    upstream.always(lambda caller: caller.answer())
    server = start_proxy("request_headers: {X-Env: prod}")
    server.ask("/", headers="x-env: a\r\nX_Env: b\r\nConnection: X-Env\r\n")
    [seen] = upstream.seen
    assert (seen.headers["x-env"], "x_env" in seen.headers) == ("prod", False)


@pytest.mark.parametrize("size", [1, 100_000])
def test_an_upstreams_headers_are_removed_and_its_vary_is_kept(start_proxy, upstream, size):
    given = "X-Powered-By: a\r\nServer: a\r\nVary: Cookie\r\n"
    upstream.always(lambda caller: caller.answer(b"x" * size, headers=given))
    server = start_proxy(
        "remove_headers: [x-powered-by, Server], headers: {Vary: Origin, Server: b}"
    )
    headers = server.ask("/").headers
    assert "x-powered-by" not in headers
    assert (headers["vary"], headers["server"]) == ("Cookie, Origin", "b")


@pytest.mark.parametrize(
    ("value", "on_errors"),
    [("max-age=60", None), ("private, max-age=60", "private"), ("no-store", "no-store")],
)
def test_errors_get_no_cache_lifetime(start_proxy, upstream, value, on_errors):
    statuses = iter([200, 404, 500])
    upstream.always(lambda caller: caller.answer(status=next(statuses)))
    server = start_proxy(f"rate_limit: 3/h, headers: {{Cache-Control: '{value}'}}")
    replies = [server.ask("/") for _ in range(4)]
    assert [reply.status for reply in replies] == [200, 404, 500, 429]
    assert [reply.headers.get("cache-control") for reply in replies] == [value] + [on_errors] * 3


def test_a_status_that_respond_chose_keeps_its_lifetime(start_yaml):
    server = start_yaml(
        "routes: [{path: /, respond: {status: 410}, headers: {Cache-Control: max-age=9}}]"
    )
    assert server.ask("/").headers["cache-control"] == "max-age=9"


def via(*fields):
    return "".join(f"X-Forwarded-For: {field}\r\n" for field in fields)


ALLOWING = "routes: [{path: /, respond: {}, allow: [10.0.0.0/8, 127.0.0.1, '2001:db8::/32']}]"


def test_the_client_is_the_last_address_that_is_not_trusted(start_yaml):
    settings = {"log.access": "true", "log.format": "json"}
    server = start_yaml(ALLOWING, {"trusted_proxies": "[127.0.0.1, 10.9.0.0/16]", **settings})
    cases = [
        ([], "127.0.0.1", 200),
        (["10.0.0.1, 192.0.2.1"], "192.0.2.1", 403),
        (["junk, 192.0.2.1", "10.0.0.1:443,, 10.9.0.1"], "10.0.0.1", 200),
        (["[2001:DB8::1]:443"], "2001:db8::1", 200),
        (["::ffff:10.0.0.2"], "10.0.0.2", 200),
        (["10.9.0.2, 10.9.0.1"], "10.9.0.2", 200),
        (["10.0.0.1, unknown"], "127.0.0.1", 403),
        (["10.0.0.1:port"], "127.0.0.1", 403),
    ]
    with server.connect() as connection:
        for fields, _, status in cases:
            assert connection.ask("/", headers=via(*fields)).status == status, fields
    eventually(lambda: server.log.count("duration_us") == len(cases))
    lines = [json.loads(line) for line in server.lines if "duration_us" in line]
    assert sorted(line["client"] for line in lines) == sorted(case[1] for case in cases)
    assert {line["host"] for line in lines} == {"test"}


def test_an_untrusted_peer_cannot_name_its_address(start_yaml):
    server = start_yaml("routes: [{path: /, respond: {}, allow: [10.0.0.0/8]}]")
    assert server.ask("/", headers=via("10.0.0.1")).status == 403


def test_each_client_has_its_own_rate_limit(start_yaml):
    server = start_yaml("""
        trusted_proxies: [127.0.0.1]
        routes:
        - {path: /ip, respond: {}, rate_limit: 1/h, rate_limit_by: client_ip}
        - {path: /key, respond: {}, rate_limit: 1/h, rate_limit_by: "header:X-Key"}
        """)
    for target, headers, status in [
        ("/ip", via("192.0.2.1"), 200),
        ("/ip", via("192.0.2.2"), 200),
        ("/ip", via("192.0.2.1:5"), 429),
        ("/ip", via("2001:db8::1"), 200),
        ("/ip", via("2001:db8::2"), 429),
        ("/ip", via("2001:db8:0:1::1"), 200),
        ("/key", "X-Key: a\r\n", 200),
        ("/key", "X-Key: b\r\n", 200),
        ("/key", "x-key: a\r\n", 429),
        ("/key", "", 200),
        ("/key", "X-Key:\r\n", 429),
        ("/key", "X-Key: c\r\nX-Key: a\r\n", 429),
    ]:
        assert server.ask(target, headers=headers).status == status, headers


def test_preflights_are_answered_without_the_upstream_or_its_limit(start_proxy):
    server = start_proxy(
        "rate_limit: 1/h, cors: {origins: ['https://app.test:443/'], methods: [POST],"
        " headers: [Authorization], credentials: true, max_age: 1m}"
    )

    def preflight(origin=ORIGIN, method="POST", names="authorization,x-grpc-web"):
        asked = f"Access-Control-Request-Method: {method}\r\n"
        asked += f"Access-Control-Request-Headers: {names}\r\n"
        return server.ask("/", "OPTIONS", origin + asked)

    for reply in (preflight(), preflight()):
        assert reply.status == 204
        assert {k[15:]: v for k, v in reply.headers.items() if "access-control" in k} == {
            "allow-origin": "https://app.test",
            "allow-credentials": "true",
            "allow-methods": "POST",
            "allow-headers": "authorization,x-grpc-web",
            "max-age": "60",
        }
    for reply in (preflight("Origin: null\r\n"), preflight(method="PUT"), preflight(names="x")):
        assert reply.status == 403
        assert "access-control-allow-origin" not in reply.headers


def test_cors_replaces_the_upstreams_and_covers_refusals(start_proxy, upstream):
    given = "Access-Control-Allow-Origin: *\r\nVary: Cookie\r\n"
    upstream.always(lambda caller: caller.answer(headers=given))
    server = start_proxy("rate_limit: 2/h, max_body_size: 1, cors: {origins: ['https://app.test']}")
    stranger = server.ask("/", headers="Origin: https://app.test.example\r\n")
    assert "access-control-allow-origin" not in stranger.headers
    assert stranger.headers["vary"] == "Cookie, Origin"
    for body, status in [(b"", 200), (b"large", 413), (b"", 429)]:
        reply = server.ask("/", "POST", ORIGIN, body)
        assert reply.status == status
        assert reply.headers["access-control-allow-origin"] == "https://app.test"
        assert "Grpc-Status" in reply.headers["access-control-expose-headers"]


MESSAGE = b"\0\0\0\0\1x"


@pytest.mark.parametrize(
    ("content_type", "body", "timed"),
    [
        ("text/html", b"page", 1),
        ("text/event-stream", b"data: 1\n\n", 0),
        ("application/grpc", MESSAGE, 1),
        ("application/grpc", MESSAGE * 2, 0),
    ],
)
def test_streams_are_counted_but_not_timed(start_proxy, upstream, content_type, body, timed):
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nTransfer-Encoding: chunked\r\n\r\n"
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    upstream.always(lambda caller: caller.send(head.encode() + chunks))
    server = start_proxy("")
    assert server.ask("/").body == body
    server.await_metric('weft_http_requests_total{route="/",method="GET",code="200"}', bool)
    assert server.metrics()['weft_http_request_duration_seconds_count{route="/"}'] == timed


def test_a_tunnel_is_counted_but_not_timed(start_proxy, upstream):
    fields = "Connection: upgrade\r\nUpgrade: websocket\r\n"
    upstream.always(lambda caller: caller.send(f"HTTP/1.1 101 X\r\nA: 1\r\n{fields}\r\n".encode()))
    server = start_proxy("remove_headers: [A]")
    assert "a" not in server.ask("/", headers=fields).headers
    server.await_metric('weft_http_requests_total{route="/",method="GET",code="101"}', bool)
    assert server.metrics()['weft_http_request_duration_seconds_count{route="/"}'] == 0


def test_a_thousand_routes_and_upstreams_load_and_reload(start_yaml, upstream):
    upstream.always(lambda caller: caller.answer())
    text = "upstreams:\n"
    text += "".join(f"  u{n}: {{endpoints: ['{upstream.endpoint}']}}\n" for n in range(1000))
    text += "routes:\n"
    text += "".join(f"- {{path: /{n}/, proxy: u{n}, rate_limit: 1/h}}\n" for n in range(1000))
    server = start_yaml(text)
    assert server.ask("/999/").status == 200
    reload(server)
    assert [server.ask(path).status for path in ("/999/", "/0/")] == [429, 200]
