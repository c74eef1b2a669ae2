import pytest


@pytest.fixture
def proxy_to(start_yaml):
    def start_proxy(*endpoints, options="", more="", route="", **others):
        upstream = f"{{endpoints: [{', '.join(endpoints)}], {options}}}"
        return start_yaml(
            f"upstreams: {{up: {upstream}}}\n"
            f"routes: [{{path: /, proxy: up, max_body_size: 1GiB, {route}}}]\n{more}",
            **others,
        )

    return start_proxy
