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


# A member's path, bit offset, and bit size or None; or "=", an enumerator's value and None.
Place = tuple[str, int, int | None]


class Shape(NamedTuple):
    size: int
    places: set[Place]
    held: dict[str, tuple[int, str]]  # the offset and type of each member, by its path


def _add_members(shape: Shape, layout: dict[str, Any], prefix: str) -> None:
    for member in layout["members"]:
        offset, size = member["bit_offset"], member["bit_size"]
        name = re.sub(r"[\W_]", "", _SUFFIX.sub("", member["name"] or ""))
        if member["role"] == "base" or re.fullmatch(r"base\d+", name):
            name = "base"
        # A virtual or empty base has no place, and an overlaid member takes less than its size.
        if offset is not None and (name != "base" or size) and name:
            shape.places.add((prefix + name, offset, None))
            shape.held[f"{prefix}{name}."] = offset, member["type"].rpartition(" ")[2]
            if size is not None and not member.get("overlaid") and member["role"] == "field":
                shape.places.add((prefix + name, offset, size))
        if "members" in member and (not name or member["type"].endswith("{...}")):
            _add_members(shape, member, f"{prefix}{name}." if name else prefix)


def shapes(binary: Path) -> Iterator[tuple[str, Shape]]:
    """Returns every complete type that has a name."""
    command: list[str | Path] = [DVERG, "layout", "--json", binary, "*"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as dverg:
        for layout in map(json.loads, dverg.stdout or ()):
            # An enum without enumerators becomes an integer, which has no layout to show.
            if layout["size"] is not None and layout.get("enumerators") != []:
                # CTF has no unsigned enums.
                values: set[Place] = {("=", int(each["value"]) % 256 ** layout["size"], None)
                                      for each in layout.get("enumerators", ())}
                shape = Shape(layout["size"], values, {})
                _add_members(shape, layout, "")
                yield layout["name"], shape
    if dverg.returncode != 0:
        raise subprocess.CalledProcessError(dverg.returncode, dverg.args)


def differing(original: Sequence[tuple[str, Shape]], header: Path, compiler: str) -> list[str]:
    """Names the types that have no counterpart in the compiled header."""
    built = header.with_suffix(".o")
    subprocess.run([*compiler.split(), *FLAGS, header, "-o", built], check=True)
    comments = defaultdict(list)  # a tag and a typedef may have one identifier
    for name, tag, alias in _COMMENTED.findall(header.read_text()):
        comments[tag or alias].append(name)
    candidates: dict[str, list[Shape]] = defaultdict(list)
    for identifier, shape in shapes(built):
        for name in {identifier, _SUFFIX.sub("", identifier), *comments[identifier]}:
            candidates[name].append(shape)

    def has(shape: Shape, place: Place) -> bool:
        """Also looks into members, as an unnamed struct may have been given a tag."""
        return place in shape.places or any(
            has(inner, (place[0].removeprefix(path), place[1] - offset, place[2]))
            for path, (offset, tag) in shape.held.items() if place[0].startswith(path)
            for inner in candidates[tag])

    escaped = {ord(each): f"\\x{ord(each):02x}" for each in "/\\"}
    return [name for name, shape in original
            if not any(other.size == shape.size and all(has(other, at) for at in shape.places)
                       for other in candidates[name.translate(escaped)])]


def compare(example_count: int) -> bool:
    met = True
    for name, compilers in COMPILERS.items():
        original = list(shapes(inputs.binary(name)))
        with tempfile.TemporaryDirectory() as folder:
            header = Path(folder) / "types.h"
            subprocess.run([DVERG, "types", inputs.binary(name), "--to", "c", "-o", header],
                           check=True, stdout=subprocess.DEVNULL)
            for compiler in compilers:
                names = differing(original, header, compiler)
                met &= bool(original) and not names
                print(f"header of {name}, {compiler}: {len(names)} of {len(original)} types "
                      f"differ: {'MISSED' if names else 'met'}", flush=True)
                for each in names[:example_count]:
                    print(f"  {each}")
    return met
