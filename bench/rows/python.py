"""Batches of addresses through the Python package, against the same through C++."""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, ROOT


@cache
def _build() -> None:
    subprocess.run(["cmake", "-B", BUILD, "-S", ROOT, "-DDVERG_BUILD_PYTHON=ON",
                    f"-DPython3_EXECUTABLE={sys.executable}"], stdout=sys.stderr, check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", "symbolize_batch", "dverg_python"],
                   stdout=sys.stderr, check=True)


def command(*arguments: str | Path) -> Command:
    """Returns a run of tools/symbolize_batch.py."""
    _build()
    return Command([sys.executable, ROOT / "bench/tools/symbolize_batch.py", *arguments],
                   environment={"PYTHONPATH": str(BUILD / "python")}, times_itself=True)


def _contenders(how: str, warmth: str, name: str, batch_size: int) -> list[Contender]:
    work = [warmth, str(inputs.binary(name)), str(inputs.addresses(name)), str(batch_size)]
    native = Command([BUILD / "bin/symbolize_batch", "c++", *work], times_itself=True)
    return [Contender("Python", [command(how, *work)]), Contender("C++", [native])]


ROWS = [Row(f"import {how} {warmth} {batch_size} {name}", Target(speedup=1 / 2),
            partial(_contenders, how, warmth, name, batch_size))
        for name in ("python", "vmlinux") for how in ("call", "read")
        for warmth, batch_size in (("cold", inputs.ADDRESS_COUNT), ("warm", inputs.ADDRESS_COUNT),
                                   ("warm", 32), ("warm", 4))]
