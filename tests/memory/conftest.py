import pytest
from pod import POD


@pytest.fixture(params=[1, 10], ids=["as reported", "ten times"])
def scale(request):
    return request.param


@pytest.fixture
def public(tmp_path):
    (tmp_path / "public").mkdir()
    (tmp_path / "public/large").write_bytes(bytes(1 << 20))
    return tmp_path / "public"


@pytest.fixture
def start_proxy(start_yaml):
    def start_for(origin, protocol="http1"):
        return start_yaml(
            f"""
            upstreams:
              origin: {{endpoints: ["127.0.0.1:{origin.port}"], protocol: {protocol}}}
            routes:
              - {{path: /plaintext, respond: {{body: ok}}}}
              - {{path: /, proxy: origin, gzip: true}}""",
            POD,
        )

    return start_for
