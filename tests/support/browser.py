"""Headless Chromium that can reach only this machine, driven through its DevTools pipe."""

import itertools
import json
import os
import subprocess

from support import PATIENCE, eventually

FLAGS = [
    "--headless",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # As root it does not start otherwise.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    # It must reach nothing but the test's server.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    def __init__(self, home):
        command = ["chromium", *FLAGS, f"--user-data-dir={home}", "--remote-debugging-pipe"]
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "bash", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": home},
        )
        self.numbers = itertools.count(1)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()  # That makes it quit.
        self.process.wait(PATIENCE)
        self.process.stdout.close()

    def send(self, method, session=None, **params):
        command = {"id": next(self.numbers), "method": method, "params": params}
        command |= {"sessionId": session} if session else {}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self._receive()).get("id") != command["id"]:
            pass
        return message.get("result", message)

    def _receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def open(self, url):
        """A page with cookies of its own."""
        context = self.send("Target.createBrowserContext")
        target = self.send("Target.createTarget", url=url, **context)
        page = Page(self, self.send("Target.attachToTarget", flatten=True, **target)["sessionId"])
        page.wait_for("location.protocol != 'about:' && document.readyState == 'complete'")
        return page


class Page:
    def __init__(self, browser, session):
        self.browser, self.session = browser, session

    def _evaluate(self, script, **options):
        reply = self.browser.send("Runtime.evaluate", self.session, expression=script, **options)
        return reply.get("result", {})

    def run(self, script):
        return self._evaluate(script, returnByValue=True, awaitPromise=True).get("value")

    def wait_for(self, script):
        return eventually(lambda: self.run(script))

    def choose_file(self, selector, path):
        field = self._evaluate(f"document.querySelector({json.dumps(selector)})")["objectId"]
        self.browser.send("DOM.setFileInputFiles", self.session, objectId=field, files=[str(path)])
