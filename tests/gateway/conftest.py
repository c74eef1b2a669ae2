"""Runs the files in examples/gateway where they are, with other ports and file paths."""

import os
import subprocess
from pathlib import Path

import pytest
from support import REPO, WEFTD


@pytest.fixture
def start_example(start):
    return lambda name, settings: start(
        WEFTD, settings, flags=("--config", REPO / "examples/gateway" / name)
    )


@pytest.fixture
def start_node(cleanup):
    """Starts backend.js, and gives its endpoint."""

    def start_backend():
        node = subprocess.Popen(
            ["node", Path(__file__).with_name("backend.js")],
            stdout=subprocess.PIPE,
            # Debian's node-ws is there, and only Debian's own Node looks there unasked.
            env={**os.environ, "NODE_PATH": "/usr/share/nodejs"},
        )
        cleanup.enter_context(node)
        cleanup.callback(node.kill)
        return f"127.0.0.1:{int(node.stdout.readline())}"

    return start_backend
