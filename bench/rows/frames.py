"""Printing every row of a binary's call frame tables."""

from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer


def _dump(name: str) -> list[Contender]:
    binary = inputs.binary(name)
    return [Contender("dverg", [Command([DVERG, "dump", binary, "frames"])]),
            Contender("readelf", [Command([peer("readelf"), "-wNF", binary])])]


ROWS = [Row(f"dump frames {name}", Target(speedup=3), partial(_dump, name))
        for name in ("python", "vmlinux")]
