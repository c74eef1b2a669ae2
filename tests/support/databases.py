"""Real databases, each of which listens only on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import PATIENCE, eventually, output_of


@contextmanager
def running_postgres():
    """The URL of a new cluster."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        as_owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            as_owner["user"] = "nobody"
        output_of(programs / "initdb", "-D", "data", "-U", "test", "-A", "trust", "-N", **as_owner)
        command = [programs / "postgres", "-D", "data", "-k", folder, "-h", "", "-F"]
        with subprocess.Popen(command, **as_owner) as postgres:
            ready = [programs / "pg_isready", "-q", "-h", folder, "-U", "test", "-d", "postgres"]
            try:
                eventually(lambda: subprocess.call(ready) == 0)
                yield f"postgresql://test@/postgres?host={folder}"
            finally:
                postgres.send_signal(2)
                postgres.wait(PATIENCE)


def sql(database, statement):
    return output_of("psql", database, "-AtXc", statement).strip()


@contextmanager
def running_redis():
    """The path of a new server's socket."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "socket")
        command = ["redis-server", "--port", "0", "--unixsocket", path, "--save", ""]
        with subprocess.Popen(command, cwd=folder) as server:
            try:
                eventually(lambda: subprocess.call(["redis-cli", "-s", path, "ping"]) == 0)
                yield path
            finally:
                server.terminate()
                server.wait(PATIENCE)


def redis(path, *command):
    return output_of("redis-cli", "-s", path, *command).strip()
