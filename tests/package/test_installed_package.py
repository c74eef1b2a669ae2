"""Uses an installed Weft from outside its source and build trees."""

import http.client
import os
import re
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]
CMAKE = os.environ.get("CMAKE", "cmake")
BUILD = Path(os.environ.get("WEFT_BUILD_DIR", REPO / "build"))
PATIENCE_SECONDS = 30


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards, as a distribution's package is."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([CMAKE, "--install", BUILD, "--prefix", folder / "staged"], check=True)
    return (folder / "staged").rename(folder / "moved")


def build_project(name, prefix, folder, *options):
    paths = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLES={REPO / 'examples'}"]
    subprocess.run(
        [CMAKE, "-GNinja", "-S", HERE / name, "-B", folder, *paths, *options], check=True
    )
    subprocess.run([CMAKE, "--build", folder], check=True)


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS)


def logged_ports(server):
    """Reads the log up to the lines that give the main port and the admin port."""
    log = ""
    for line in server.stderr:
        log += line
        main = re.search(r"listening on 127\.0\.0\.1:(\d+)", log)
        admin = re.search(r"admin port on 127\.0\.0\.1:(\d+)", log)
        if main and admin:
            return int(main[1]), int(admin[1])
    raise AssertionError(f"the server did not log its ports:\n{log}")


def get(port, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read().decode()


def test_weftd_runs_from_the_prefix(prefix):
    assert "listen:" in output_of(prefix / "bin/weftd", "--check")


def test_package_refers_to_neither_the_source_nor_the_build_tree(prefix):
    package = "".join(file.read_text() for file in prefix.rglob("*.cmake"))
    assert "weft::server" in package
    assert f"{REPO}/" not in package
    assert f"{BUILD}/" not in package


def test_scheduler_program_needs_none_of_the_servers_dependencies(prefix, tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("spdlog", "yaml-cpp")]
    build_project("scheduler_user", prefix, tmp_path, *hidden)
    assert output_of(tmp_path / "squares").split() == [str(i * i) for i in range(10)]


def test_server_program_serves_counts_and_stops(prefix, tmp_path):
    build_project("server_user", prefix, tmp_path)
    flags = ["--set", "listen=127.0.0.1:0", "--set", "admin.listen=127.0.0.1:0"]
    with subprocess.Popen(
        [tmp_path / "hello", *flags], stderr=subprocess.PIPE, text=True
    ) as server:
        watchdog = threading.Timer(PATIENCE_SECONDS, server.kill)
        watchdog.start()
        try:
            port, admin_port = logged_ports(server)
            assert get(port, "/hello/Ada") == "Hello, Ada"
            assert 'route="/hello/{name}"' in get(admin_port, "/metrics")
            server.terminate()
            assert server.wait() == 0
        finally:
            watchdog.cancel()
            server.kill()
