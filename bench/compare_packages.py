"""Runs `symbolize`, `types` and `dump frames` over every debug file of some Debian packages.

A separate debug file has no .eh_frame, so the frames of the stripped binaries are dumped too. Any
crash counts as a fault, and so does any message, unless readelf confirms it.
"""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench import inputs
from bench.programs import DVERG

# C, C++, Objective-C and assembly; dwz; relocatable files and 32-bit code.
DEBUG_PACKAGES = (
    "binutils-x86-64-linux-gnu-dbg", "coinor-libipopt1v5-dbg", "cupt-dbg", "grub-efi-amd64-dbg",
    "grub-pc-dbg", "libc6-dbg", "libdb5.3-dbg", "libgsl-dbg", "libkrb5-dbg", "liblua5.4-0-dbg",
    "libstdc++6-12-dbg", "mono-runtime-dbg", "structure-synth-dbg", "syslog-ng-dbg",
    "systempreferences.app-dbg", "valgrind-dbg")
STRIPPED_PACKAGES = (
    "binutils-x86-64-linux-gnu", "coinor-libipopt1v5", "cupt", "libc6", "libdb5.3", "libgsl27",
    "libkrb5-3", "liblua5.4-0", "mono-runtime-sgen", "structure-synth",
    "syslog-ng-core", "systempreferences.app", "valgrind")
ADDRESSES = 2000
# A message, and what readelf must then not find with these options.
CONFIRMATIONS = {
    "no entries in .eh_frame or .debug_frame": (["-wNf"], r" FDE "),
    "its DWARF describes no types": (["-wNi"], r"DW_TAG_(?!unspecified)\w+_type"),
}


def _readelf(path: Path, *options: str) -> str:
    return subprocess.run(["readelf", *options, path], capture_output=True, text=True,
                          errors="replace").stdout


def _files_with(section: str, root: Path) -> Iterator[Path]:
    for path in sorted(root.rglob("*")):
        if path.is_file() and not path.is_symlink() and path.suffix != ".a":
            if section in _readelf(path, "-SW"):
                yield path


def _addresses(path: Path) -> str:
    code = [section for section in inputs.code_sections(path) if section]
    chooser = random.Random(1)
    return "".join(f"{chooser.choice(chooser.choice(code)):#x}\n" for _ in range(ADDRESSES) if code)


def _is_confirmed(message: str, path: Path) -> bool:
    return any(text in message and not re.search(refutation, _readelf(path, *options))
               for text, (options, refutation) in CONFIRMATIONS.items())


def _faults(root: Path, path: Path, command: str, *operands: str) -> Iterator[str]:
    result = subprocess.run([DVERG, command, path, *operands, "--sysroot", root],
                            input=_addresses(path) if command == "symbolize" else "",
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                            errors="replace", timeout=60)
    if result.returncode not in (0, 2):
        yield f"{command}: exit status {result.returncode}"
    for line in result.stderr.splitlines():
        if not _is_confirmed(line, path):
            yield f"{command}: {line.replace(str(path), 'FILE')}"


def compare(examples: int) -> bool:
    """Prints the faults by kind, and returns whether there are none."""
    by_kind = defaultdict(list)
    counts = []
    for packages, section, commands in (
            (DEBUG_PACKAGES, "debug_info", ["symbolize", "types", "dump frames"]),
            (STRIPPED_PACKAGES, ".eh_frame", ["dump frames"])):
        files = [(root, path) for root in map(inputs.unpacked, packages)
                 for path in _files_with(section, root)]
        counts.append(len(files))
        for root, path in files:
            for command in commands:
                for fault in _faults(root, path, *command.split()):
                    by_kind[re.sub(r"0x[0-9a-f]+|\b\d+\b", "N", fault)].append(path)
    print(f"packages: {counts[0]} debug files of {len(DEBUG_PACKAGES)} packages and {counts[1]} "
          f"binaries, {sum(map(len, by_kind.values()))} faults")
    for kind, paths in sorted(by_kind.items()):
        print(f"  {len(paths)} times {kind}", *paths[:examples], sep="\n    ")
    return all(counts) and not by_kind
