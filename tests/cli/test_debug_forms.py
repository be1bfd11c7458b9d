"""The same debug info gives the same answers when it is split, shared or compressed."""

import re
import shutil

import pytest

from support import elf, llvm, marks
from support.command import dverg, functions, json_lines, only_line
from support.workshop import place

SPLIT_COMPILERS = [f"{compiler} -O2 -gdwarf-{version} -gsplit-dwarf"
                   for compiler in ("gcc", "clang-22") for version in (4, 5)]


def build_unsplit(workshop, compiler):
    return workshop.scales(re.sub(r"\S*split-dwarf\S*", "", compiler), "unsplit")


def ask_deepest(binary):
    result = dverg("symbolize", "--json", binary, hex(marks.deepest_address(binary)))
    return json_lines(result)[0], result.stderr


@pytest.mark.parametrize("compiler", [
    *SPLIT_COMPILERS,
    "gcc -O2 -gdwarf-5 -gsplit-dwarf -gdwarf64",
    "clang-22 -O2 -g -gsplit-dwarf -fsplit-dwarf-inlining",
    "clang-22 -O2 -g -gsplit-dwarf=single",
    "powerpc-linux-gnu-gcc -O2 -g -gsplit-dwarf",
])
def test_dwo_files(workshop, compiler):
    reference = build_unsplit(workshop, compiler)
    binary = workshop.scales(compiler)
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary, reference=reference)


# Neither packer handles gcc's DWARF 5: GNU's knows only version 4, and LLVM's does not end.
@pytest.mark.parametrize("compiler, packer", [
    ("gcc -O2 -gdwarf-4 -gsplit-dwarf", "dwp"),
    ("gcc -O2 -gdwarf-4 -gsplit-dwarf", "llvm-dwp-22"),
    ("clang-22 -O2 -gdwarf-4 -gsplit-dwarf", "llvm-dwp-22"),
    ("clang-22 -O2 -gdwarf-5 -gsplit-dwarf", "llvm-dwp-22"),
])
def test_dwp_file(workshop, compiler, packer):
    reference = build_unsplit(workshop, compiler)
    binary = workshop.scales(compiler)
    workshop.run(f"{packer} -o scales.dwp scales.dwo balance.dwo")
    for dwo in ("scales.dwo", "balance.dwo"):
        (workshop / dwo).unlink()
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary, reference=reference)


def test_dwo_files_are_found_in_a_debug_dir(workshop):
    binary = workshop.scales("gcc -O2 -g -gsplit-dwarf")
    for dwo in ("scales.dwo", "balance.dwo"):
        place(workshop / dwo, workshop / "store" / dwo)
    assert marks.chains(binary, marks.SCALES, "--debug-dir", workshop / "store") == marks.SCALES


@pytest.mark.parametrize("compiler", SPLIT_COMPILERS)
@pytest.mark.parametrize("fate", ["missing", "replaced"])
def test_an_unusable_dwo_file_is_reported_and_lines_remain(workshop, compiler, fate):
    binary = workshop.scales(compiler)
    (workshop / "scales.dwo").unlink()
    if fate == "replaced":
        shutil.copy(workshop / "balance.dwo", workshop / "scales.dwo")
    answer, messages = ask_deepest(binary)
    assert marks.chain(answer) == "weigh@mark"
    assert "scales.dwo" in only_line(messages)
    assert marks.chains(binary, [4]) == {4: {"balance@mark"}}


def share_with_dwz(workshop, binary, flags=""):
    """Moves all that the binary has in common with a copy of itself to common.debug."""
    shutil.copy(binary, workshop / "sibling")
    workshop.run(f"dwz {flags} -m common.debug -M common.debug", binary, "sibling")
    assert {".gnu_debugaltlink", ".debug_sup"} & set(elf.sections(binary))
    return workshop / "common.debug"


@pytest.mark.parametrize("version, flags", [(4, ""), (5, ""), (5, "--dwarf-5")])
def test_dwz_alt_file(workshop, version, flags):
    binary = workshop.scales(f"gcc -O2 -gdwarf-{version}")
    reference = shutil.copy(binary, workshop / "reference")
    share_with_dwz(workshop, binary, flags)
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary, reference=reference)


def test_dwz_within_one_file(workshop, scales):
    reference = shutil.copy(scales, workshop / "reference")
    workshop.run("dwz", scales)
    assert marks.chains(scales, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(scales, reference=reference)


def test_dwz_alt_file_is_found_by_build_id(workshop, scales):
    common = share_with_dwz(workshop, scales)
    build_id = elf.build_id(common)
    place(common, workshop / f"store/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert marks.chains(scales, marks.SCALES, "--debug-dir", workshop / "store") == marks.SCALES


@pytest.mark.parametrize("fate", ["missing", "replaced"])
def test_an_unusable_dwz_alt_file_is_reported_and_no_name_is_made_up(workshop, scales, fate):
    share_with_dwz(workshop, scales).unlink()
    if fate == "replaced":
        share_with_dwz(workshop, workshop.compile("g++ -g shapes.cc"))
    answer, messages = ask_deepest(scales)
    assert "common.debug" in only_line(messages)
    assert functions(answer) == [None, None, "weigh"]
    assert marks.chain(answer) == "None@mark < None@clamp < weigh@scale"


@pytest.mark.parametrize("compiler", ["gcc", "i686-linux-gnu-gcc", "powerpc-linux-gnu-gcc"])
@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_sections(workshop, compiler, method):
    reference = workshop.scales(f"{compiler} -O2 -g")
    workshop.run(f"llvm-objcopy-22 --compress-debug-sections={method} scales compressed")
    binary = workshop / "compressed"
    assert "C" in elf.sections(binary)[".debug_info"].flags
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary, reference=reference)


def test_zdebug_sections(workshop, scales):
    binary = workshop.objcopy(scales, "--compress-debug-sections=zlib-gnu", "compressed")
    assert ".zdebug_info" in elf.sections(binary)
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary, reference=scales)
