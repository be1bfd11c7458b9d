"""Compares dverg's addr2line with LLVM's on real binaries. Exits 1 below 99.9% agreement.

Two answers agree when every frame has the same file and line and every inlined frame the same
name. The outermost name is left out: LLVM takes it from the symbol table and dverg from DWARF.
The names that are no binaries stand for the other checks of docs/development.md.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench import (compare_accesses, compare_btf, compare_headers, compare_oops, compare_packages,
                   compare_probes, compare_stacks, inputs)
from bench.programs import DVERG, environment, peer

REQUIRED_AGREEMENT = 0.999
# Each takes the number of examples to show.
OTHERS: dict[str, Callable[[int], bool]] = {
    "stacks": lambda examples: compare_stacks.compare(examples, REQUIRED_AGREEMENT),
    "headers": compare_headers.compare,
    "btf": compare_btf.compare,
    "probes": compare_probes.compare,
    "accesses": lambda _: compare_accesses.compare(),
    "oops": compare_oops.compare,
    "packages": compare_packages.compare,
}
NAMES = (*inputs.NAMES, *OTHERS)


class Frame(NamedTuple):
    function: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return f"{self.function[:100]} at {self.file or '??'}:{self.line or '?'}"


def parse_frame(function: str, place: str) -> Frame:
    """Reads a frame, dropping the ways in which the tools merely spell things differently."""
    file, _, line = re.sub(r" \(discriminator \d+\)$", "", place).rpartition(":")
    return Frame(function, None if file == "??" else os.path.normpath(file),
                 None if line in ("?", "0") else int(line))


def parse_answers(output: str) -> list[list[Frame]]:
    """Reads the output of addr2line -afi into one list of frames per address."""
    answers = []
    for answer in re.split(r"^0x[0-9a-f]+\n", output, flags=re.MULTILINE)[1:]:
        lines = answer.splitlines()
        answers.append([parse_frame(*pair) for pair in zip(lines[::2], lines[1::2], strict=True)])
    return answers


def difference(ours: list[Frame], theirs: list[Frame]) -> str | None:
    """Names the kind of difference between two answers, if there is one."""
    if len(ours) != len(theirs):
        return f"dverg has {'more' if len(ours) > len(theirs) else 'fewer'} inlined frames"
    for depth, (our, their) in enumerate(zip(ours, theirs)):
        place = "innermost place" if depth == 0 else "call site"
        if (our.file, our.line) == (their.file, their.line):
            continue
        if our.line is None and their.line is None:
            # LLVM gives the name of a symbol's STT_FILE as if it were a source path.
            if our.file is None and their.file is not None and "/" not in their.file:
                continue
            return f"{place}: no line, and another file"
        if our.line is None or their.line is None:
            return f"{place}: only {'LLVM' if our.line is None else 'dverg'} has a line"
        return f"{place}: another {'line' if our.file == their.file else 'file'}"
    if any(our.function != their.function for our, their in zip(ours[:-1], theirs[:-1])):
        return "another name for an inlined frame"
    return None


def ask(addr2line: list[str | Path], name: str) -> list[list[Frame]]:
    with inputs.addresses(name).open() as addresses, tempfile.TemporaryDirectory() as cache:
        result = subprocess.run([*addr2line, "-afi", "-e", inputs.binary(name)], stdin=addresses,
                                stdout=subprocess.PIPE, text=True, check=True,
                                env=environment(Path(cache)))
    return parse_answers(result.stdout)


def compare(name: str, example_count: int) -> bool:
    addresses = inputs.addresses(name).read_text().split()
    answers = zip(addresses, ask([DVERG, "addr2line"], name),
                  ask([peer("llvm-addr2line-22")], name), strict=True)
    by_kind = defaultdict(list)
    for address, ours, theirs in answers:
        if kind := difference(ours, theirs):
            by_kind[kind].append((address, ours, theirs))

    differing = sum(map(len, by_kind.values()))
    agreement = 1 - differing / len(addresses)
    met = agreement >= REQUIRED_AGREEMENT
    print(f"{name}: {agreement:.3%} agree, {differing} of {len(addresses)} differ: "
          f"{'met' if met else 'MISSED'}")
    for kind, cases in sorted(by_kind.items(), key=lambda item: -len(item[1])):
        print(f"  {len(cases)} x {kind}")
        for address, ours, theirs in cases[:example_count]:
            print(f"    {address}")
            print(*(f"      dverg  {frame}" for frame in ours), sep="\n")
            print(*(f"      LLVM   {frame}" for frame in theirs), sep="\n", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="INPUT",
                        help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--examples", type=int, default=1, metavar="N",
                        help="addresses to show for each kind of difference")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"unknown input: {', '.join(sorted(unknown))}")
    results = [OTHERS[name](options.examples) if name in OTHERS else compare(name, options.examples)
               for name in options.names or NAMES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
