"""Every thread's stack, of a running Python interpreter and of its core."""

import atexit
import functools
import subprocess
from pathlib import Path

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, DVERG, peer

# 17 threads, each under 20 calls that pass through C. It ends when its stdin does.
SCRIPT = """
import sys, threading
arrived = threading.Barrier(17)
def descend(depth, work):
    return list(map(descend, [depth - 1], [work])) if depth else (arrived.wait(), work())
for _ in range(16):
    threading.Thread(target=descend, args=(20, threading.Event().wait), daemon=True).start()
descend(20, lambda: (print(flush=True), sys.stdin.read()))
"""


@functools.cache
def _pid() -> str:
    process = subprocess.Popen([inputs.binary("python"), "-c", SCRIPT], env={"PYTHONHOME": "/usr"},
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(process.communicate)
    if process.stdout is None or not process.stdout.readline():
        raise RuntimeError("python3.11d did not start")
    return str(process.pid)


def _contenders(dverg: list[str | Path], elfutils: list[str | Path],
                gdb: list[str | Path]) -> list[Contender]:
    backtrace = ["-nx", "-batch", "-iex", "set auto-load off", "-ex",
                 "thread apply all backtrace -frame-arguments none"]
    return [Contender("dverg", [Command([DVERG, "stacks", *dverg])]),
            Contender("eu-stack", [Command([peer("eu-stack"), "-i", "-s", "-n", "0", *elfutils])]),
            Contender("gdb", [Command([peer("gdb"), *backtrace, *gdb])])]


def _process() -> list[Contender]:
    return _contenders(["-p", _pid()], ["-p", _pid()], ["-p", _pid()])


@functools.cache
def _core_file() -> Path:
    core = BUILD / "bench/python.core"
    core.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([peer("gdb"), "-nx", "-batch", "--readnever", "-p", _pid(), "-ex", "gcore "
                    + core.name], cwd=core.parent, check=True, capture_output=True)
    atexit.register(core.unlink)
    return core


def _core() -> list[Contender]:
    core = _core_file()
    return _contenders([core], ["--core", core], [inputs.binary("python"), core])


def _variables() -> list[Contender]:
    core = _core_file()
    full = ["-nx", "-batch", "-iex", "set auto-load off", "-ex", "thread apply all bt full"]
    return [Contender("dverg", [Command([DVERG, "stacks", "--vars", core])]),
            Contender("gdb", [Command([peer("gdb"), *full, inputs.binary("python"), core])])]


ROWS = [
    Row("stacks process python", Target(speedup=3), _process),
    Row("stacks core python", Target(speedup=3), _core),
    Row("stacks --vars core python", Target(speedup=10), _variables),
]
