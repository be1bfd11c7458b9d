"""The type and field of each memory access, against merely disassembling the same code."""

from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer

SYMBOLS = {"vmlinux": "tcp_ack",
           "ceph": "_ZN12PrimaryLogPG5do_opERN5boost13intrusive_ptrI9OpRequestEE"}


def _all() -> list[Contender]:
    binary = inputs.binary("vmlinux")
    return [Contender("dverg", [Command([DVERG, "accesses", "--all", binary])]),
            Contender("objdump", [Command([peer("objdump"), "-d", binary])])]


def _function(name: str) -> list[Contender]:
    arguments, symbol = inputs.with_code(name), SYMBOLS[name]
    objdump = Command([peer("objdump"), "-l", f"--disassemble={symbol}", arguments[0]])
    return [Contender("dverg", [Command([DVERG, "accesses", *arguments, symbol])]),
            Contender("objdump", [objdump])]


ROWS = [
    Row("accesses all vmlinux", Target(speedup=1), _all, runs=3),
    Row("accesses function vmlinux", Target(), partial(_function, "vmlinux")),
    # objdump is given no debug file here, so it only disassembles.
    Row("accesses function ceph", Target(), partial(_function, "ceph")),
]
