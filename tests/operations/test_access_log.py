"""One line for each request."""

import json

from support import eventually

ROUTES = "routes: [{path: /digits.txt, respond: {body: '0123456789'}}]"


def test_the_access_log_has_both_ids_and_no_secret(start_yaml):
    trace = "0af7651916cd43dd8448eb211c80319c"
    headers = "X-Request-Id: r1\r\nAuthorization: secret\r\nCookie: secret\r\n"
    headers += f"traceparent: 00-{trace}-b7ad6b7169203331-01\r\n"
    text, as_json = (
        start_yaml(ROUTES, {"log.access": "true", "log.format": form}) for form in ("text", "json")
    )
    for site in (text, as_json):
        site.ask("/digits.txt?secret", headers=headers)
        site.ask('/a"b=c%0a')
        eventually(lambda site=site: site.log.count("duration_us") == 2)
        assert "secret" not in site.log
    text.await_log(
        rf"\[r1\] access peer=127.0.0.1 method=GET path=/digits.txt"
        rf" .* status=200 bytes=10 .* trace_id={trace}\n"
    )
    assert r'path="/a\"b=c%0a"' in text.log
    [line] = (line for line in map(json.loads, as_json.lines) if line.get("request_id") == "r1")
    assert (line["status"], line["route"], line["trace_id"]) == (200, "/digits.txt", trace)
