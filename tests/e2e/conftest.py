import resource
from contextlib import ExitStack

import pytest
from support import FIXTURE_APP, WEFTD, Server

_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(cleanup):
    def start_server(program, settings=None, **options):
        server = Server(program, settings or {}, **options)
        cleanup.callback(server.stop)
        return server

    return start_server


@pytest.fixture
def start_weftd(start):
    return lambda settings=None, **options: start(
        WEFTD, {"demo": "true", **(settings or {})}, **options
    )


@pytest.fixture
def start_app(start):
    return lambda settings=None, **options: start(FIXTURE_APP, settings, **options)


@pytest.fixture(scope="module")
def weftd():
    server = Server(WEFTD, {"demo": "true"})
    yield server
    server.stop()


@pytest.fixture
def app(start_app):
    return start_app()
