"""The fallback page, and precompressed files."""

import gzip
import os

import pytest

PAGE = "Accept: text/html,*/*;q=0.8\r\n"
SCRIPT = b"let a = 1;\n" * 100


@pytest.fixture
def dist(tmp_path):
    folder = tmp_path / "dist"
    folder.mkdir()
    (folder / "index.html").write_text("page")
    (folder / "app.js").write_bytes(SCRIPT)
    for extension in ("br", "zst", "gz"):
        (folder / f"app.js.{extension}").write_text(f"{extension} bytes")
    return folder


@pytest.fixture
def site(start_yaml, dist):
    return start_yaml(f"""
        routes:
        - path: /
          files: {dist}
          fallback: index.html
          gzip: true
          headers: {{Cache-Control: "max-age=31536000, immutable"}}
        """)


def accepting(codings):
    return f"Accept-Encoding: {codings}\r\n"


def test_only_a_request_for_a_page_gets_the_fallback(site):
    for target, headers, status in [
        ("/users/7", PAGE, 200),
        ("/users/", "Accept: */*\r\n", 200),
        ("/users/john.doe", PAGE, 200),
        ("/view/main.js", PAGE + "Sec-Fetch-Dest: document\r\n", 200),
        ("/gone.js", "", 404),
        ("/gone.js", PAGE, 404),
        ("/chunk", "Accept: */*\r\nSec-Fetch-Dest: script\r\n", 404),
        ("/api/7", "Accept: */*\r\nSec-Fetch-Dest: empty\r\n", 404),
        ("/api/7", "Accept: application/json, text/html;q=0\r\n", 404),
        ("/avatar", "Accept: image/avif,*/*;q=0.8\r\n", 404),
        ("/.git/config", PAGE, 404),
    ]:
        reply = site.ask(target, headers=headers)
        assert (reply.status, reply.text == "page") == (status, status == 200), (target, headers)
        assert "max-age" not in reply.headers.get("cache-control", "")


def test_the_fallback_is_revalidated_by_its_tag_alone(site):
    page = site.ask("/users/7", headers=PAGE)
    assert page.headers["content-type"].startswith("text/html")
    assert "Accept, Sec-Fetch-Dest" in page.headers["vary"]
    again = site.ask("/users/7", headers=PAGE + f"If-None-Match: {page.headers['etag']}\r\n")
    assert (again.status, again.headers["cache-control"]) == (304, "no-cache")
    real = site.ask("/index.html").headers
    assert real["cache-control"] == "max-age=31536000, immutable"
    since = f"If-Modified-Since: {real['last-modified']}\r\n"
    assert site.ask("/deleted.html", headers=PAGE + since).status == 200


def test_the_coding_with_the_highest_weight_is_served(site):
    tags = set()
    for codings, coding, body in [
        ("gzip, zstd, br", "br", b"br bytes"),
        ("br;q=0.5, GZIP;q=0.9", "gzip", b"gz bytes"),
        ("*, br;q=0", "zstd", b"zst bytes"),
        ("identity, br;q=0.5", None, SCRIPT),
    ]:
        reply = site.ask("/app.js", headers=accepting(codings))
        assert (reply.headers.get("content-encoding"), reply.body) == (coding, body)
        assert "javascript" in reply.headers["content-type"]
        assert reply.headers["vary"] == "Accept-Encoding"
        tags.add(reply.headers["etag"])
    assert len(tags) == 4


def test_ranges_and_conditions_are_of_the_precompressed_bytes(site):
    whole = site.ask("/app.js", headers=accepting("br")).headers

    def ask(more):
        return site.ask("/app.js", headers=accepting("br") + more)

    part = ask(f"Range: bytes=3-\r\nIf-Range: {whole['etag']}\r\n")
    assert (part.text, part.headers["content-range"]) == ("bytes", "bytes 3-7/8")
    assert part.headers["content-encoding"] == "br"
    assert ask(f"Range: bytes=3-\r\nIf-Range: {whole['last-modified']}\r\n").status == 200
    beyond = ask("Range: bytes=8-\r\n")
    assert (beyond.status, beyond.headers.get("content-encoding")) == (416, None)
    same = ask(f"If-None-Match: {whole['etag']}\r\n")
    assert (same.status, same.headers["etag"]) == (304, whole["etag"])


def test_a_copy_that_is_older_than_its_original_is_passed_over(site, dist):
    for name in ("app.js.br", "app.js.gz"):
        os.utime(dist / name, (1e9, 1e9))
    assert site.ask("/app.js", headers=accepting("br, zstd")).text == "zst bytes"
    assert gzip.decompress(site.ask("/app.js", headers=accepting("br, gzip")).body) == SCRIPT
