"""Ground truth that needs no DWARF reader: words in the code, and tags on source lines.

MARK(n) puts a known word at an address. A line that ends in `// @tag` has that tag. An answer is
written as a chain, "function@tag < caller@tag", by opening each frame's file at its line, so a
wrong path, line, name or order each give another chain.
"""

import re
from pathlib import Path

from support import elf
from support.command import symbolize

FIRST_WORD = 0x5CA1AB00

# The chains of each mark in scales.c and balance.c.
SCALES = {
    1: {"clamp@mark < scale@clamp < weigh@scale",
        "clamp@mark < balance@first",
        "clamp@mark < balance@second"},
    2: {"weigh@mark"},
    3: {"main@mark"},
    4: {"balance@mark"},
}


def addresses(binary, mark):
    """Returns the address of each copy of the mark."""
    word = (FIRST_WORD + mark).to_bytes(4, elf.byte_order(binary))
    contents = binary.read_bytes()
    found = [section.address + match.start()
             for section in elf.sections(binary).values() if "X" in section.flags
             for match in re.finditer(re.escape(word), contents[section.offset:][:section.size])]
    assert found, f"mark {mark} is not in {binary}"
    return found


def deepest_address(scales):
    """Returns an address at which clamp() is inlined into scale(), and that into weigh()."""
    weigh = elf.symbols(scales)["weigh"]
    return next(address for address in addresses(scales, 1) if address in weigh.addresses)


def tag(file, line):
    if not file or not line:
        return "?"
    match = re.search(r"// @(\w+)$", Path(file).read_text().splitlines()[int(line) - 1])
    return match[1] if match else f"{Path(file).name}:{line}"


def chain(answer):
    frames = answer["frames"]
    assert [frame["inlined"] for frame in frames] == [frame is not frames[-1] for frame in frames]
    return " < ".join(f"{frame['function']}@{tag(frame['file'], frame['line'])}"
                      for frame in frames)


def chains(binary, marks, *flags, **options):
    """Returns the set of dverg's chains for each of the marks."""
    copies = [(mark, address) for mark in marks for address in addresses(binary, mark)]
    answers = symbolize(binary, [address for _, address in copies], *flags, **options)
    found = {mark: set() for mark in marks}
    for (mark, _), answer in zip(copies, answers):
        found[mark].add(chain(answer))
    return found
