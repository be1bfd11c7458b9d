"""The cost of starting the command, which clients that run it once per address pay every time."""

from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG


def _empty_start() -> list[Contender]:
    return [Contender("dverg", [Command([DVERG, "--version"])])]


ROWS = [Row("start", Target(seconds=0.0015), _empty_start, runs=201)]
