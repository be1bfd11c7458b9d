"""A real debuginfod. It cannot bind to loopback alone, so it gets a network namespace."""

import re
import subprocess
import time

from support.command import run

_PORT = 8002
_START_SECONDS = 30


class Debuginfod:
    def __init__(self, served_folder, scratch):
        self._scratch = scratch
        self._forgotten = 0
        self._log = scratch / "debuginfod.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                ["unshare", "--user", "--map-root-user", "--net", "sh", "-c",
                 '/bin/ip link set lo up && exec "$@"', "sh", "debuginfod", f"--port={_PORT}",
                 "--database=:memory:", "--concurrency=1", "--scan-file-dir", served_folder],
                stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def run_client(self, *command, cache="client-cache", **options):
        """Runs a command in the server's namespace, with DEBUGINFOD_URLS set."""
        return run("nsenter", f"--target={self._process.pid}", "--user", "--net",
                   "--preserve-credentials", *command, **options,
                   env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{_PORT}", "no_proxy": "*",
                        "DEBUGINFOD_CACHE_PATH": str(self._scratch / cache)})

    def wait_until_serving(self, build_id):
        deadline = time.monotonic() + _START_SECONDS
        while not ("started http server" in self._log.read_text() and self._serves(build_id)):
            assert self._process.poll() is None, self._log.read_text()
            assert time.monotonic() < deadline, self._log.read_text()
            time.sleep(0.05)

    def requests(self):
        """Returns the paths asked for. The server logs a request before it sends the answer."""
        return re.findall(r" GET (/\S+)", self._log.read_text())[self._forgotten:]

    def forget_requests(self):
        self._forgotten += len(self.requests())

    def _serves(self, build_id):
        # The client remembers a miss, so each try has its own cache.
        return self.run_client("debuginfod-find", "debuginfo", build_id, status=None,
                               cache=f"probe-{time.monotonic_ns()}").returncode == 0
