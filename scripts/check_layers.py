"""Checks that every #include points down the layers.

Usage: check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ may include itself, the folders on earlier lines, and the public headers.
LAYERS = [
    ["base"],
    ["arch"],
    ["elf"],
    ["dwarf", "code"],
    ["module"],
    ["symbolize", "unwind", "types"],
    ["ctf", "btf", "variables"],
    ["probe", "access", "capture"],
    ["trace", "profile", "locals"],
    ["engine"],
    ["capi"],
]
RANK = {layer: rank for rank, line in enumerate(LAYERS) for layer in line}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
# C++ headers have neither folder nor suffix. The C interface needs a few of C's.
STANDARD_HEADER = re.compile(r"[a-z_]+|std(bool|def|int)\.h")


def public_header_fault(header: str, quoted: bool) -> str | None:
    if header.startswith("dverg/") or (not quoted and STANDARD_HEADER.fullmatch(header)):
        return None
    return "a public header may include only the standard library and other public headers"


def layer_fault(layer: str, header: str, quoted: bool) -> str | None:
    folder = header.partition("/")[0]
    if folder in (layer, "dverg"):
        return None
    if folder in RANK:
        return None if RANK[folder] < RANK[layer] else f"{layer} may not use {folder}"
    return 'write "layer/file.h" or "dverg/file.h"' if quoted else None


def include_fault(file: Path, header: str, quoted: bool) -> str | None:
    if ".." in header.split("/"):
        return "a relative path hides the layer"
    if file.parts[0] == "include":
        return public_header_fault(header, quoted)
    return layer_fault(file.parts[1], header, quoted)


def faults(root: Path) -> Iterator[str]:
    for path in sorted([*root.glob("include/**/*"), *root.glob("src/**/*")]):
        if path.suffix not in (".cc", ".h"):
            continue
        file = path.relative_to(root)
        if file.parts[0] == "src" and file.parts[1] not in RANK:
            yield f"{file}: not in a layer that {Path(__file__).name} lists"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            match = INCLUDE.match(line)
            if match and (fault := include_fault(file, match[2], quoted=match[1] == '"')):
                yield f"{file}:{number}: includes {match[2]}: {fault}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    found = list(faults(root))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
