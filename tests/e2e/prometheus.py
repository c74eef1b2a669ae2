"""Debian's Prometheus, scraping one server."""

import json
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from support import PATIENCE, REPO, eventually, free_port


class Prometheus:
    def __init__(self, server, folder):
        config = (REPO / "deploy/prometheus/prometheus.yml").read_text()
        assert "127.0.0.1:8081" in config
        (folder / "prometheus.yml").write_text(config.replace(":8081", f":{server.admin_port}"))
        self.address = f"127.0.0.1:{free_port()}"
        self.process = subprocess.Popen(
            [
                "prometheus",
                "--config.file=prometheus.yml",
                f"--web.listen-address={self.address}",
                "--storage.tsdb.path=data",
                "--log.level=warn",
            ],
            cwd=folder,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def query(self, expression):
        """The values of an instant query. None while Prometheus is starting."""
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                return [float(row["value"][1]) for row in json.load(reply)["data"]["result"]]
        except urllib.error.URLError as error:
            assert getattr(error, "code", 503) == 503, expression
            return None

    def await_value(self, expression):
        return eventually(lambda: self.query(expression))[0]
