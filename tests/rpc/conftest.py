import pytest
from rpc_support import TESTING, channel_to
from support import BUILD, Server

INTEROP = BUILD / "tests/rpc/interop"


@pytest.fixture(scope="module")
def interop():
    server = Server(INTEROP, {})
    yield server
    server.stop()


@pytest.fixture
def start_interop(start):
    return lambda settings=None: start(INTEROP, settings)


@pytest.fixture
def stub_for(cleanup):
    def make(server, service="grpc.testing.TestService", schema=TESTING, **options):
        return schema.stub(service, cleanup.enter_context(channel_to(server.port, **options)))

    return make


@pytest.fixture
def stub(stub_for, interop):
    return stub_for(interop)
