"""The C interface against the C++ one, both in the shared library, with every frame read."""

from functools import partial
from pathlib import Path

from bench import inputs, programs
from bench.harness import Command, Contender, Row, Target


def _both(tool: str, *arguments: str | Path) -> list[Contender]:
    return [Contender(name, [Command([programs.target(tool), language, *arguments],
                                     times_itself=True)])
            for name, language in (("dverg", "c"), ("C++", "c++"))]


def _symbolize(name: str, state: str, batch: int) -> list[Contender]:
    return _both("symbolize_batch", state, inputs.binary(name), inputs.addresses(name), str(batch))


TARGET = Target(speedup=1 / 1.1)
WORK = [("cold", 100_000), ("warm", 100_000), ("warm", 32), ("warm", 1)]
ROWS = [*(Row(f"c-api {state} by-{batch} {name}", TARGET, partial(_symbolize, name, state, batch))
          for name in ("python", "vmlinux") for state, batch in WORK),
        Row("c-api unwind", TARGET, partial(_both, "walk_own_stack"))]
