"""The same routes, written as each proxy's settings file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template

from . import programs
from .client import HOST
from .pods import Pod


@dataclass(frozen=True)
class Routing:
    routes: Mapping[str, Sequence[Pod]]  # Each path prefix has an upstream of its own.
    weftd_keys: Sequence[str] = ()  # for each upstream, such as "protocol: http2"


def for_weftd(routing: Routing) -> str:
    upstreams, routes = ["upstreams:"], ["routes:"]
    for number, (path, pods) in enumerate(routing.routes.items()):
        endpoints = ", ".join(f"'{HOST}:{pod.port}'" for pod in pods)
        keys = ", ".join([f"endpoints: [{endpoints}]", *routing.weftd_keys])
        upstreams.append(f"  up{number}: {{{keys}}}")
        routes.append(f"  - {{path: {path}, proxy: up{number}}}")
    return "\n".join([*upstreams, *routes, ""])


def for_nginx(routing: Routing, port: int) -> str:
    upstreams, routes = [], []
    for number, (path, pods) in enumerate(routing.routes.items()):
        upstreams += [
            f"  upstream up{number} {{",
            "    least_conn;",
            *(f"    server {HOST}:{pod.port} max_fails=3 fail_timeout=1s;" for pod in pods),
            "    keepalive 256;",
            "  }",
        ]
        routes.append(f"    location {path} {{ proxy_pass http://up{number}; }}")
    return _fill("nginx_proxy.conf", port, upstreams, routes)


def for_haproxy(routing: Routing, port: int) -> str:
    upstreams, routes = [], []
    for number, (path, pods) in enumerate(routing.routes.items()):
        upstreams += [
            f"backend up{number} from pods",
            "  http-request disable-l7-retry if METH_POST",
            *(_haproxy_server(pod, alone=len(pods) == 1) for pod in pods),
        ]
        routes.append(f"  use_backend up{number} if {{ path_beg {path} }}")
    return _fill("haproxy.cfg", port, upstreams, routes)


def _haproxy_server(pod: Pod, alone: bool) -> str:
    # To mark the only server down would just prolong its outage. nginx never does so either.
    checks = "" if alone else f" check port {pod.admin_port} observe layer7"
    return f"  server p{pod.port} {HOST}:{pod.port}{checks}"


def _fill(file: str, port: int, upstreams: Sequence[str], routes: Sequence[str]) -> str:
    template = Template((programs.LOADTEST / "peers" / file).read_text())
    return template.substitute(port=port, upstreams="\n".join(upstreams), routes="\n".join(routes))
