"""Address to source: in a batch, one address per process, and one at a time through a pipe."""

from functools import partial
from pathlib import Path

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, DVERG, peer, tool

SINGLE_ADDRESS_COUNT = 9
PIPE_ADDRESS_COUNT = 10_000


def _addr2lines(name: str, *peers: str) -> dict[str, list[str | Path]]:
    options: list[str | Path] = ["-afi", "-e", inputs.binary(name)]
    return {"dverg": [DVERG, "addr2line", *options],
            **{program: [peer(program), *options] for program in peers}}


def _first_addresses(name: str, count: int) -> list[str]:
    return inputs.addresses(name).read_text().split()[:count]


def _batch(name: str) -> list[Contender]:
    return [Contender(program, [Command(arguments, inputs.addresses(name))])
            for program, arguments in _addr2lines(name, "llvm-addr2line-22").items()]


def _single(name: str) -> list[Contender]:
    addresses = _first_addresses(name, SINGLE_ADDRESS_COUNT)
    return [Contender(program, [Command([*arguments, address]) for address in addresses])
            for program, arguments in _addr2lines(name, "llvm-addr2line-22",
                                                  "eu-addr2line").items()]


def _pipe(name: str) -> list[Contender]:
    client = tool("ask_like_perf")
    addresses = BUILD / f"bench/{name}.pipe-addresses"
    addresses.write_text("\n".join(_first_addresses(name, PIPE_ADDRESS_COUNT)) + "\n")
    return [Contender(program, [Command([client, *arguments], addresses)])
            for program, arguments in _addr2lines(name, "llvm-addr2line-22").items()]


def _demangled(name: str, *, json: bool) -> list[Contender]:
    binary, addresses = inputs.binary(name), inputs.addresses(name)
    dverg = Command([DVERG, "symbolize", *(["--json"] if json else []), binary], addresses)
    llvm = Command([peer("llvm-symbolizer-22"), "--demangle", "--print-address",
                    f"--output-style={'JSON' if json else 'LLVM'}", f"--obj={binary}"], addresses)
    return [Contender("dverg", [dverg]), Contender("llvm-symbolizer-22", [llvm])]


_BATCH_SPEEDUPS = {"python": 8, "vmlinux": 8, "ceph": 8, "ceph-z": 5}
_SINGLE_SPEEDUPS = {"python": 2, "vmlinux": 4, "ceph": 4, "ceph-z": 2}
_UNCOMPRESSED = ["python", "vmlinux", "ceph"]

ROWS = [
    *(Row(f"addr2line batch {name}", Target(speedup, memory_share=0.5), partial(_batch, name))
      for name, speedup in _BATCH_SPEEDUPS.items()),
    *(Row(f"addr2line single {name}", Target(speedup), partial(_single, name),
          runs=1 if name == "ceph-z" else 5)
      for name, speedup in _SINGLE_SPEEDUPS.items()),
    *(Row(f"addr2line pipe {name}", Target(speedup=3), partial(_pipe, name))
      for name in _UNCOMPRESSED),
    *(Row(f"symbolize {form} {name}", Target(), partial(_demangled, name, json=form == "json"),
          runs=3)
      for form in ("text", "json") for name in _UNCOMPRESSED),
]
