"""Checks dverg's answers against llvm-symbolizer's."""

import os
import re

from support import elf
from support.command import address_lines, dverg, json_lines, run, symbolize

SYMBOLIZER = "llvm-symbolizer-22"


def _place(file, line, column, discriminator):
    # Without a line table, LLVM gives the bare name in an STT_FILE symbol as the file.
    if not line and "/" not in (file or ""):
        return None
    return os.path.normpath(file), line or 0, column or 0, discriminator or 0


def _llvm_answers(binary, addresses):
    result = run(SYMBOLIZER, "--output-style=JSON", "--no-demangle", f"--obj={binary}",
                 stdin=address_lines(addresses))
    for frames in (answer["Symbol"] for answer in json_lines(result)):
        yield ([_place(frame["FileName"], frame["Line"], frame["Column"], frame["Discriminator"])
                for frame in frames],
               [frame["FunctionName"] for frame in frames[:-1]])


def _dverg_answers(binary, addresses):
    output = dverg("addr2line", "-afi", "-e", binary, stdin=address_lines(addresses)).stdout
    names = [answer.splitlines()[::2] for answer in re.split(r"(?m)^0x[0-9a-f]+\n", output)[1:]]
    for answer, linkage_names in zip(symbolize(binary, addresses), names, strict=True):
        yield ([_place(frame["file"], frame["line"], frame["column"], frame["discriminator"])
                for frame in answer["frames"]] or [None],
               linkage_names[:-1])


def assert_agrees(binary, addresses=None, reference=None):
    """Compares the place of every frame and the name of every inlined one.

    The outermost name is left out, because LLVM takes it from the symbol table. `reference` is
    the same code in a form that LLVM can read. By default every byte of every function is asked.
    """
    reference = reference or binary
    addresses = addresses or elf.function_addresses(reference)
    expected = list(_llvm_answers(reference, addresses))
    assert any(places != [None] for places, _ in expected), "LLVM found no lines to compare"
    for address, ours, theirs in zip(addresses, _dverg_answers(binary, addresses), expected,
                                     strict=True):
        assert ours == theirs, f"at {address:#x}"
