"""Address to source with an index on disk, and the writing of that index."""

import functools
import subprocess
from functools import partial
from pathlib import Path

from bench import inputs, programs
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, DVERG, peer
from bench.rows.symbolize import SINGLE_ADDRESS_COUNT

# Indexes and GSYM files stay here, where no other row's programs look.
FOLDER = BUILD / "bench/index"


def _indexed(name: str, *addresses: str) -> Command:
    stdin = Path("/dev/null") if addresses else inputs.addresses(name)
    _write_index(name)
    return Command([DVERG, "addr2line", "-afi", "-e", inputs.binary(name), *addresses], stdin,
                   {"XDG_CACHE_HOME": str(FOLDER)})


@functools.cache
def _write_index(name: str) -> None:
    subprocess.run([DVERG, "index", inputs.binary(name)], env=programs.environment(FOLDER),
                   check=True, stdout=subprocess.DEVNULL)


def _convert(name: str, output: Path) -> list[str | Path]:
    """Returns the peer's command, which uses all cores."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [peer("llvm-gsymutil-22"), "--quiet", "--convert", inputs.binary(name), "-o", output]


def _llvm(binary: Path, *addresses: str) -> list[str | Path]:
    return [peer("llvm-addr2line-22"), "-afi", "-e", binary, *addresses]


def _single(name: str) -> list[Contender]:
    addresses = inputs.addresses(name).read_text().split()[:SINGLE_ADDRESS_COUNT]
    return [Contender("dverg", [_indexed(name, address) for address in addresses]),
            Contender("llvm-addr2line-22",
                      [Command(_llvm(inputs.binary(name), address)) for address in addresses])]


def _batch(name: str) -> list[Contender]:
    llvm = Command(_llvm(inputs.binary(name)), inputs.addresses(name))
    return [Contender("dverg", [_indexed(name)]), Contender("llvm-addr2line-22", [llvm])]


def _against_gsym(name: str) -> list[Contender]:
    # llvm-addr2line takes the FILE.gsym that lies beside the path that it is given.
    link = FOLDER / name
    subprocess.run(_convert(name, FOLDER / f"{name}.gsym"), check=True, capture_output=True)
    link.unlink(missing_ok=True)
    link.symlink_to(inputs.binary(name))
    return [Contender("dverg", [_indexed(name)]),
            Contender("llvm-addr2line-22, GSYM", [Command(_llvm(link), inputs.addresses(name))])]


def _build(name: str) -> list[Contender]:
    return [Contender("dverg", [Command([DVERG, "index", inputs.binary(name)])]),
            Contender("llvm-gsymutil-22", [Command(_convert(name, FOLDER / "converted"))])]


ROWS = [
    Row("index single ceph-z", Target(100), partial(_single, "ceph-z"), runs=1),
    Row("index batch ceph-z", Target(30), partial(_batch, "ceph-z"), runs=3),
    Row("index batch vmlinux", Target(3), partial(_against_gsym, "vmlinux")),
    *(Row(f"index write {name}", Target(2), partial(_build, name), runs=3)
      for name in ("vmlinux", "ceph-z")),
]
