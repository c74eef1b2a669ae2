"""The service in the Debian package. systemd checks the unit, but is not started."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from support import BUILD, PATIENCE, output_of

UNIT = "usr/lib/systemd/system/weftd.service"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    cpack = Path(os.environ.get("CMAKE", "cmake")).with_name("cpack")
    output_of(cpack, "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [package] = folder.glob("weftd_*.deb")
    output_of("dpkg-deb", "--raw-extract", package, folder / "root")
    return folder / "root"


def unit_under(root):
    return re.sub(r"(?<=[= ])/(usr|etc)/", rf"{root}/\1/", (root / UNIT).read_text())


def value_of(key, root):
    return re.search(rf"^{key}=(.*)", unit_under(root), re.MULTILINE)[1]


def test_systemd_accepts_the_unit_and_rates_it_as_hardened(root, tmp_path):
    unit = tmp_path / "weftd.service"
    unit.write_text(unit_under(root))
    result = subprocess.run(
        ["systemd-analyze", "verify", unit],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    # An unknown key or system call is only a warning.
    assert (result.returncode, "weftd.service" in result.stderr) == (0, False), result.stderr
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)


def test_the_units_command_serves_the_conffile(root, start):
    assert (root / "DEBIAN/conffiles").read_text() == "/etc/weftd/weftd.yaml\n"
    program, *flags = shlex.split(value_of("ExecStart", root))
    server = start(program, flags=flags)
    assert "weftd is running" in server.ask("/").text
    assert server.admin("/readyz").status == 200


def test_the_stop_timeout_outlasts_the_drain(root):
    settings = yaml.safe_load(output_of(*shlex.split(value_of("ExecReload", root))))
    drain = sum(int(str(time).removesuffix("s")) for time in settings["shutdown"].values())
    assert int(value_of("TimeoutStopSec", root).removesuffix("s")) > drain + 3
