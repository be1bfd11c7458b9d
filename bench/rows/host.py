"""A long-running host with a budget of 64 MB, against one that keeps every module."""

from bench import inputs, programs
from bench.harness import Command, Contender, Row, Target


def _cycle() -> list[Contender]:
    files = [*inputs.modules(), *map(inputs.binary, ("python", "vmlinux", "ceph-z"))]
    tool = programs.target("cycle_modules")
    return [Contender("dverg", [Command([tool, "64", *files])]),
            Contender("without eviction", [Command([tool, "100000", *files])])]


# The tool itself fails if it overruns the budget.
ROWS = [Row("host budget", Target(), _cycle, runs=1)]
