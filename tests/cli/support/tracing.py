"""Runs `dverg trace` in the guest: many shell snippets in one boot, each with its own results."""

import json
from dataclasses import dataclass

from support import guest
from support.command import DVERG

# `started FILE` waits until the tracer that writes its messages to FILE misses no hit any more.
PREAMBLE = """
mount -t tracefs tracefs /sys/kernel/tracing
export PATH=/work:$PATH
started() {
  for try in $(seq 3000); do grep -qs 'dverg: tracing' "$1" && return; usleep 20000; done
  false
}
"""


@dataclass(frozen=True)
class Outcome:
    returncode: int
    stdout: str
    stderr: str

    @property
    def hits(self):
        """The JSON lines of stdout. A traced command's own lines are left out."""
        return [json.loads(line) for line in self.stdout.split("\n") if line.startswith("{")]

    def values(self, name):
        return [hit["values"][name] for hit in self.hits]


def run_in_guest(folder, snippets, files=(), **options):
    """Runs each snippet of a dict with `sh -e` as root, and returns an `Outcome` under its key.

    They run in /work, which is on PATH and holds dverg and `files`. The shared libraries that those
    need come along, at their own paths. Use `shlex.join` for specs, which hold `$` and `>`.
    """
    script = PREAMBLE + "set +e\n"
    for number, snippet in enumerate(snippets.values()):
        script += (f"(\nset -e\n{snippet}\n) >/out/{number}.stdout 2>/out/{number}.stderr\n"
                   f"echo $? >/out/{number}.status\n")
    out = guest.run_script(folder, script, [DVERG, *files], **options).out

    def read(number, kind):
        return (out / f"{number}.{kind}").read_text(errors="backslashreplace")

    return {key: Outcome(int(read(number, "status")), read(number, "stdout"),
                         read(number, "stderr"))
            for number, key in enumerate(snippets)}
