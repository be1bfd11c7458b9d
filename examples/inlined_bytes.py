"""Lists the functions whose inlined copies take the most room in a program's code.

Usage: inlined_bytes.py PROGRAM
"""

import sys
from collections import Counter

import dverg

BATCH = 1 << 20


def inlined_bytes(module: dverg.Module) -> Counter[tuple[str | None, str | None]]:
    """Each byte counts for the innermost function that it was inlined from."""
    symbolizer = dverg.Symbolizer(module)
    sizes: Counter[tuple[str | None, str | None]] = Counter()
    for section in module.sections():
        code = range(section.address, section.address + section.size) if section.executable else ()
        for start in range(0, len(code), BATCH):
            locations = symbolizer.symbolize(code[start:start + BATCH], declarations=True)
            sizes.update((frame.function, frame.declaration_file) for location in locations
                         for frame in location.frames[:1] if frame.inlined)
    return sizes


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        module = dverg.Module(sys.argv[1])
    except dverg.Error as error:
        sys.exit(str(error))
    for (function, file), size in inlined_bytes(module).most_common(20):
        print(f"{size:8}  {function}  {file}")
    for warning in module.take_warnings():
        print(f"warning: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
