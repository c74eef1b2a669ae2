"""examples/gateway/single-page-app.yaml in front of Node, and in Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from browser import FLAGS
from support import REPO, Connection, curl, eventually, output_of

DIST = REPO / "examples/gateway/dist"
(SCRIPT,) = DIST.glob("assets/*.js")


@pytest.fixture
def api(start_node):
    return start_node()


@pytest.fixture
def start_site(start_example, api):
    endpoints = {f"upstreams.{name}.endpoints": f"[{api}]" for name in ("api", "accounts")}
    return lambda paths=None: start_example("single-page-app.yaml", endpoints | (paths or {}))


@pytest.fixture
def site(start_site):
    return start_site()


def rendered(url, home):
    """The page's DOM, once its scripts have nothing left to wait for."""
    return output_of(
        "chromium",
        *FLAGS,
        f"--user-data-dir={home}",
        # Virtual time stands still during a fetch, and otherwise jumps ahead.
        "--virtual-time-budget=5000",
        "--dump-dom",
        url,
        env={"PATH": os.environ["PATH"], "HOME": home},
    )


def test_chromium_shows_the_apis_answer_at_a_deep_link(site, tmp_path):
    assert "<main>Order 42 is shipped.</main>" in rendered(site.url("/orders/42"), tmp_path)


def test_chromium_gets_404_for_a_missing_script_and_not_the_page(start_site, tmp_path):
    dist = shutil.copytree(DIST, tmp_path / "dist")
    page = (dist / "index.html").read_text()
    # Outside /assets/, so that the route with the fallback has to tell it from a page.
    (dist / "index.html").write_text(page.replace(f"/assets/{SCRIPT.name}", "/gone.js"))
    site = start_site({"routes.0.files": dist})
    assert "<main>Loading" in rendered(site.url("/orders/42"), tmp_path / "home")
    assert site.await_log(r"path=/gone\.js .* status=(\d+)")[1] == "404"


def test_only_assets_that_exist_may_be_cached(site):
    for path in ("/", "/index.html", "/orders/42"):
        page = site.ask(path, headers="Accept: text/html\r\n")
        assert page.body == (DIST / "index.html").read_bytes()
        assert page.headers["cache-control"] == "no-cache"
    script = site.ask(f"/assets/{SCRIPT.name}")
    assert script.body == SCRIPT.read_bytes()
    assert script.headers["cache-control"] == "public, max-age=31536000, immutable"
    missing = site.ask("/assets/app.00000000.js")
    assert missing.status == 404
    assert "max-age" not in missing.headers.get("cache-control", "")


def test_a_script_that_gzip_has_compressed_is_sent_as_it_is(start_site, tmp_path):
    subprocess.run(["gzip", "--keep", shutil.copy(SCRIPT, tmp_path)], check=True)
    site = start_site({"routes.1.files": tmp_path})
    script = site.ask(f"/assets/{SCRIPT.name}", headers="Accept-Encoding: gzip, br\r\n")
    assert script.headers["content-encoding"] == "gzip"
    assert script.body == (tmp_path / f"{SCRIPT.name}.gz").read_bytes()


def test_the_api_gets_the_path_without_its_prefix(site):
    reply = site.ask("/api/orders?draft=1", "POST", body=b"tea")
    seen = json.loads(reply.body)
    assert (seen["url"], seen["body"]) == ("/orders?draft=1", "tea")
    assert seen["headers"]["x-forwarded-prefix"] == "/api"
    assert "x-powered-by" not in reply.headers


def test_only_the_admin_site_may_call_the_api_from_elsewhere(site):
    def preflight(origin):
        headers = f"Origin: {origin}\r\nAccess-Control-Request-Method: PUT\r\n"
        return site.ask("/api/orders/42", "OPTIONS", headers)

    allowed = preflight("https://admin.shop.test").headers
    assert allowed["access-control-allow-origin"] == "https://admin.shop.test"
    assert allowed["access-control-allow-credentials"] == "true"
    assert preflight("https://other.test").status == 403


def test_each_client_has_five_logins(site):
    replies = [site.ask("/auth/login", "POST", body=b"guess") for _ in range(6)]
    assert [reply.status for reply in replies] == [200] * 5 + [429]
    assert "retry-after" in replies[-1].headers
    assert site.ask("/api/orders/42").status == 200
    other = curl("--fail", "--interface", "127.0.0.2", "--data", "mine", site.url("/auth/login"))
    assert json.loads(other)["body"] == "mine"


def test_a_post_succeeds_once_nodes_keep_alive_has_run_out(site, api):
    def post():
        reply = site.ask("/api/orders", "POST", body=b"tea")
        assert reply.status == 200
        return json.loads(reply.body)

    pooled = post()["port"]
    with Connection(int(api.split(":")[1])) as node:
        assert node.ask("/healthz").headers["keep-alive"] == "timeout=5"
        eventually(lambda: pooled in json.loads(node.ask("/closed-ports").body))
    assert post()["body"] == "tea"
