"""Converting DWARF to CTF. pahole writes BTF, which holds about the same."""

from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer


def _dverg(name: str) -> list[Command]:
    return [Command([DVERG, "types", inputs.binary(name), "--to", "ctf", "-o", "/dev/null"])]


def _against_pahole(name: str) -> list[Contender]:
    pahole = Command([peer("pahole"), "-j2", "--btf_encode_detached=/dev/null",
                      inputs.binary(name)])
    return [Contender("dverg", _dverg(name)), Contender("pahole", [pahole])]


# pahole cannot encode C++.
def _against_itself(name: str, other: str) -> list[Contender]:
    return [Contender("dverg", _dverg(name)), Contender(f"dverg on {other}", _dverg(other))]


ROWS = [
    Row("types ctf python", Target(), partial(_against_pahole, "python")),
    Row("types ctf vmlinux", Target(speedup=5, memory_share=1),
        partial(_against_pahole, "vmlinux")),
    Row("types ctf ceph", Target(speedup=1 / (2 * inputs.CEPH_PER_VMLINUX)),
        partial(_against_itself, "ceph", "vmlinux")),
    Row("types ctf ceph-z", Target(), partial(_against_itself, "ceph-z", "ceph")),
]
