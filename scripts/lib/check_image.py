"""Runs the weftd image as a container engine would, and checks its promises.

scripts/image starts this as root in new mount and network namespaces, so the mounts vanish with it
and "all interfaces" is only a private loopback. buildah itself cannot run a read-only container.
"""

import argparse
import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

CONFIG_PATH = "etc/weft/weftd.yaml"
# A server that listens on 127.0.0.1 alone does not answer here.
OTHER_ADDRESS = "127.0.0.2"
PORT = 8080
ADMIN_PORT = 8081
PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Image:
    root: Path
    user: str
    environment: list[str]
    command: list[str]
    health_command: list[str]

    @staticmethod
    def load(root: Path, description: Path) -> "Image":
        config = json.loads(description.read_text())["Docker"]["config"]
        return Image(
            root=root,
            user=config["User"],
            environment=config["Env"],
            command=config["Entrypoint"] + (config["Cmd"] or []),
            health_command=config["Healthcheck"]["Test"][1:],  # after the word CMD
        )

    def contained(self, command: list[str]) -> list[str]:
        """The command line that runs `command` as PID 1 of the image, as the image's user."""
        user, _, group = self.user.partition(":")
        return [
            *("unshare", "--pid", "--kill-child", "--mount-proc", f"--root={self.root}"),
            *(f"--setuid={user}", f"--setgid={group or 0}"),
            *("/usr/bin/env", "--ignore-environment", *self.environment, *command),
        ]

    def health_status(self) -> int:
        command = self.contained(self.health_command)
        return subprocess.run(command, check=False, timeout=PATIENCE_SECONDS).returncode


def expect(holds: bool, promise: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {promise}")
    print(f"ok: {promise}", flush=True)


def status_of(port: int, path: str) -> int | None:
    with closing(http.client.HTTPConnection(OTHER_ADDRESS, port, timeout=5)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status
        except OSError:
            return None


def eventually(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if holds():
            return True
        time.sleep(0.05)
    return False


@contextmanager
def serving(image: Image) -> Iterator[int]:
    """Runs the image, yields weftd's process id, and stops it as an engine does."""
    with subprocess.Popen(image.contained(image.command)) as container:
        children = Path(f"/proc/{container.pid}/task/{container.pid}/children")
        try:
            expect(
                eventually(lambda: status_of(PORT, "/") is not None),
                f"it answers on {OTHER_ADDRESS}",
            )
            pid = int(children.read_text())
            yield pid
            os.kill(pid, signal.SIGTERM)
            expect(container.wait(PATIENCE_SECONDS) == 0, "SIGTERM exits 0")
        finally:
            if container.poll() is None:
                for child in children.read_text().split():
                    os.kill(int(child), signal.SIGKILL)


def mount_read_only(source: Path, target: Path) -> None:
    subprocess.run(["mount", "--bind", "--read-only", source, target], check=True)


def check_as_shipped(image: Image) -> None:
    expect(image.user.partition(":")[0].isdigit(), "the user is numeric, as runAsNonRoot needs")
    roots = image.root / "etc/ssl/certs/ca-certificates.crt"
    expect(roots.exists(), "it has the roots that an https upstream is checked against")
    expect(image.health_status() == 1, "the health check fails while nothing serves")
    with serving(image) as pid:
        expect(Path(f"/proc/{pid}").stat().st_uid != 0, "weftd does not run as root")
        flags = os.statvfs(f"/proc/{pid}/root").f_flag
        expect(bool(flags & os.ST_RDONLY), "it runs on a read-only root file system")
        expect(status_of(PORT, "/plaintext") == http.HTTPStatus.NOT_FOUND, "the demo is off")
        expect(
            status_of(ADMIN_PORT, "/readyz") == http.HTTPStatus.SERVICE_UNAVAILABLE,
            "with no routes it is not ready",
        )
        expect(image.health_status() == 0, "the health check passes")


def check_with_mounted_settings(image: Image) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "weftd.yaml")
        settings.write_text("demo: true\n")
        settings.chmod(0o644)
        mount_read_only(settings, image.root / CONFIG_PATH)
        with serving(image):
            expect(
                status_of(PORT, "/plaintext") == http.HTTPStatus.OK,
                f"a mounted file without `listen` is read, and served on {OTHER_ADDRESS}",
            )
        subprocess.run(["umount", image.root / CONFIG_PATH], check=True)


def check_with_kubernetes_settings(image: Image) -> None:
    folder = Path(__file__).resolve().parents[2] / "deploy/kubernetes/base"
    mount_read_only(folder / "weftd.yaml", image.root / CONFIG_PATH)
    with serving(image):
        expect(status_of(PORT, "/ping") == http.HTTPStatus.OK, "it serves the ConfigMap's routes")
        expect(
            eventually(lambda: status_of(ADMIN_PORT, "/readyz") == http.HTTPStatus.OK),
            "with routes it is ready",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the image's mounted file system")
    parser.add_argument("description", type=Path, help="the output of buildah inspect")
    arguments = parser.parse_args()
    image = Image.load(arguments.root, arguments.description)

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    mount_read_only(image.root, image.root)
    check_as_shipped(image)
    check_with_mounted_settings(image)
    check_with_kubernetes_settings(image)


if __name__ == "__main__":
    main()
