"""The last step of a kernel's build: BTF for the kernel, then a process for each module."""

import random
from pathlib import Path

from bench import inputs
from bench.compare_btf import FLAGS
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer

_MODULE_COUNT = 100


def _contenders(files: list[Path], *more: str) -> list[Contender]:
    flags = [*FLAGS, "--btf_encode_detached=/dev/null", *more]
    return [Contender("dverg", [Command([DVERG, "pahole", *flags, file]) for file in files]),
            Contender("pahole", [Command([peer("pahole"), *flags, file]) for file in files])]


def _kernel() -> list[Contender]:
    return _contenders([inputs.binary("vmlinux")])


def _modules() -> list[Contender]:
    return _contenders(random.Random(1).sample(inputs.modules(), _MODULE_COUNT),
                       f"--btf_base={inputs.binary('vmlinux')}")


ROWS = [
    Row("pahole vmlinux", Target(speedup=5, memory_share=1), _kernel),
    Row("pahole modules", Target(speedup=3), _modules, runs=1),
]
