"""Runs programs/scenes.c, and states the stacks that its source implies."""

import contextlib
import itertools
import re
import subprocess
import time
from pathlib import Path

from support.command import TIMEOUT_SECONDS, dverg, json_lines, run

FLAGS = "-O1 -g -pthread -fno-optimize-sibling-calls -Wl,--build-id scenes.c"
X86_64 = f"gcc {FLAGS}"
I386 = f"i686-linux-gnu-gcc -static {FLAGS}"

WORKER = "rest worker"
# For each thread, the program's own functions from the innermost. A recursion counts once.
CHAINS = {
    "threads": ["rest finish threads main", WORKER, WORKER, WORKER],
    "alternate_heap": ["rest finish handler interrupted alternate_heap main"],
    "alternate_static": ["rest finish handler interrupted alternate_static main"],
    "alternate_local": ["rest finish handler interrupted alternate_local main"],
    "handled_overflow": ["rest finish handler recurse handled_overflow main"],
    "in_vdso": ["rest finish handler in_vdso main"],
}


def stacks(*arguments):
    return json_lines(dverg("stacks", "--json", *arguments))


def chain(stack):
    """Spells the program's own frames, and then how the stack ends if that is not its root."""
    own = [frame["function"] for frame in stack["frames"]
           if (frame["file"] or "").endswith("scenes.c")]
    words = [function for function, _ in itertools.groupby(own)]
    return " ".join(words + ([] if stack["end"] == "root" else [f"[{stack['end']}]"]))


def chains(*arguments):
    return [chain(stack) for stack in stacks(*arguments)]


def addresses(all_stacks):
    return {stack["tid"]: [int(frame["address"], 16) for frame in stack["frames"]
                           if not frame["inlined"]] for stack in all_stacks}


def addresses_by_elfutils(*arguments):
    _, *parts = re.split(r"TID (\d+):", run("eu-stack", "-q", "-n", "0", *arguments).stdout)
    return {int(tid): [int(address, 16) for address in re.findall(r"0x\w+", frames)]
            for tid, frames in zip(parts[::2], parts[1::2])}


def status(pid, key):
    """Returns the first word of that line of each thread's status, the main thread's first."""
    tasks = sorted(Path(f"/proc/{pid}/task").iterdir(),
                   key=lambda task: (int(task.name) != pid, int(task.name)))
    return [re.search(rf"^{key}:\t(\S+)", (task / "status").read_text(), re.M)[1] for task in tasks]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextlib.contextmanager
def playing(program, *arguments, states="S"):
    """Yields the process once all its threads are in one of `states`, unless that is None."""
    limited = ["prlimit", "--stack=1048576", "--core=0", program, *arguments]
    with subprocess.Popen(limited, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            if states:
                wait_until(lambda: set(status(process.pid, "State")) <= set(states))
            yield process
        finally:
            process.kill()
