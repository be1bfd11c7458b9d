"""Compiles the header of `dverg types --to c`, and compares its layouts with the original's."""

import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench import inputs
from bench.programs import DVERG

COMPILERS = {
    "vmlinux": ("gcc", "clang-22", "clang-22 -target bpf"),
    "python": ("gcc", "clang-22"),
    "ceph": ("gcc", "clang-22"),
}
FLAGS = "-Wall -Wextra -Werror -g -fno-eliminate-unused-debug-types -c -xc".split()

_SUFFIX = re.compile(r"___\d+$")
_COMMENTED = re.compile(r"^/\* (.*) \*/\n(?:(?:struct|union|enum) (\w+) \{|"
                        r"typedef (?:.*\{\n(?:\t.*\n)*\})?.*?(\w+)(?:\[\d*\])*(?: __attr.*)?;$)",
                        re.MULTILINE)


class Shape(NamedTuple):
    size: int
    # (path, bit offset, bit size or None), and ("=", value, None) for each enumerator.
    places: frozenset[tuple[str, int, int | None]]

    def is_kept_by(self, other: "Shape") -> bool:
        return self.size == other.size and self.places <= other.places


def _places(layout: dict[str, Any], prefix: str) -> Iterator[tuple[str, int, int | None]]:
    for member in layout["members"]:
        offset, size = member["bit_offset"], member["bit_size"]
        name = re.sub(r"[\W_]", "", _SUFFIX.sub("", member["name"] or ""))
        if member["role"] == "base" or re.fullmatch(r"base\d+", name):
            name = "base"
        # A virtual or empty base has no place, and an overlaid member takes less than its size.
        if offset is not None and (name != "base" or size) and name:
            yield prefix + name, offset, None
            if size is not None and not member.get("overlaid") and member["role"] == "field":
                yield prefix + name, offset, size
        if "members" in member and not name:
            yield from _places(member, prefix)
        elif "members" in member and member["type"].endswith("{...}"):
            yield from _places(member, f"{prefix}{name}.")


def shapes(binary: Path) -> Iterator[tuple[str, Shape]]:
    """Returns every complete type that has a name."""
    with subprocess.Popen([DVERG, "layout", "--json", binary, "*"], stdout=subprocess.PIPE) as dverg:
        for layout in map(json.loads, dverg.stdout or ()):
            if layout["size"] is not None:
                # CTF has no unsigned enums.
                values = (("=", int(each["value"]) % 256 ** layout["size"], None)
                          for each in layout.get("enumerators", ()))
                yield layout["name"], Shape(layout["size"],
                                            frozenset((*_places(layout, ""), *values)))
    if dverg.returncode != 0:
        raise subprocess.CalledProcessError(dverg.returncode, dverg.args)


def differing(original: Sequence[tuple[str, Shape]], header: Path, compiler: str) -> list[str]:
    """Names the types that have no counterpart in the compiled header."""
    built = header.with_suffix(".o")
    subprocess.run([*compiler.split(), *FLAGS, header, "-o", built], check=True)
    comments = {tag or alias: name for name, tag, alias in _COMMENTED.findall(header.read_text())}
    candidates = defaultdict(list)
    for identifier, shape in shapes(built):
        for name in identifier, _SUFFIX.sub("", identifier), comments.get(identifier):
            candidates[name].append(shape)
    escaped = {ord(each): f"\\x{ord(each):02x}" for each in "/\\"}
    return [name for name, shape in original
            if not any(map(shape.is_kept_by, candidates[name.translate(escaped)]))]


def compare(example_count: int) -> bool:
    met = True
    for name, compilers in COMPILERS.items():
        original = list(shapes(inputs.binary(name)))
        with tempfile.TemporaryDirectory() as folder:
            header = Path(folder) / "types.h"
            subprocess.run([DVERG, "types", inputs.binary(name), "--to", "c", "-o", header],
                           check=True, stderr=subprocess.DEVNULL)
            for compiler in compilers:
                names = differing(original, header, compiler)
                met &= bool(original) and not names
                print(f"header of {name}, {compiler}: {len(names)} of {len(original)} types "
                      f"differ: {'MISSED' if names else 'met'}", flush=True)
                for each in names[:example_count]:
                    print(f"  {each}")
    return met
