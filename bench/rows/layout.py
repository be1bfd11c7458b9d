"""Showing one struct, and listing the waste of all, from DWARF."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer


def _ask(*arguments: str | Path) -> list[dict[str, Any]]:
    output = subprocess.run([DVERG, *arguments, "--json"], capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def _last_struct(binary: Path) -> str:
    """Returns a struct of the last unit that has any of its own, which no early exit finds."""
    by_name: dict[str, list[dict[str, Any]]] = {}
    for layout in _ask("layout", binary, "struct *"):
        by_name.setdefault(layout["name"], []).append(layout)
    own = {only["file"]: name for name, (only, *others) in by_name.items() if not others}
    sources = (f"{unit['directory']}/{unit['name']}" for unit in _ask("dump", binary, "units"))
    return next(own[source] for source in reversed(list(sources)) if source in own)


def _one(name: str, choose: Callable[[Path], str]) -> list[Contender]:
    binary = inputs.binary(name)
    struct = choose(binary)
    return [Contender("dverg", [Command([DVERG, "layout", "--from", "dwarf", binary, struct])]),
            Contender("pahole", [Command([peer("pahole"), "-F", "dwarf", "-C", struct, binary])])]


def _waste() -> list[Contender]:
    binary = inputs.binary("vmlinux")
    return [Contender("dverg", [Command([DVERG, "layout", "--from", "dwarf", binary])]),
            Contender("pahole", [Command([peer("pahole"), "-F", "dwarf", "--packable", binary])])]


ROWS = [
    Row("layout last-unit vmlinux", Target(speedup=20), partial(_one, "vmlinux", _last_struct)),
    # pahole stops at the first unit that has the name, and so misses other types of that name.
    Row("layout task_struct vmlinux", Target(seconds=0.15),
        partial(_one, "vmlinux", lambda _: "task_struct")),
    Row("layout class ceph", Target(seconds=1), partial(_one, "ceph", lambda _: "OSDMap"), runs=3),
    Row("layout waste vmlinux", Target(speedup=5), _waste, runs=3),
]
