"""Code that the compiler or linker discarded, folded, split, or has not yet placed."""

import pytest

from support import elf, llvm, marks
from support.command import functions, symbolize
from support.workshop import LINKERS

OBJECT_COMPILERS = [
    f"{compiler} -O2 -gdwarf-{version}" for version in (4, 5)
    for compiler in ("gcc", "clang-22", "aarch64-linux-gnu-gcc",
                     "clang-22 --target=aarch64-linux-gnu")
]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("compiler", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang-22 -gdwarf-4",
                                      "clang-22 -gdwarf-5"])
def test_a_discarded_function_shadows_nothing(workshop, compiler, linker):
    binary = workshop.compile(f"{compiler} -O1 -pie -fPIE -ffunction-sections -Wl,--gc-sections "
                              f"{LINKERS[linker]} discarded.c")
    symbols = elf.symbols(binary)
    assert "never_called" not in symbols
    assert marks.chains(binary, [1, 2]) == {1: {"survivor@mark"}, 2: {"main@mark"}}

    in_header, in_start = symbolize(binary, [0x10, symbols["_start"].address])
    assert in_header["frames"] == []
    assert marks.chain(in_start) == "_start@?"


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc -fno-ipa-icf", "clang-22"])
def test_folded_functions_give_one_consistent_answer_and_the_other_name(workshop, compiler, linker):
    binary = workshop.compile(
        f"{compiler} -O2 -g -ffunction-sections -Wl,--icf=all {LINKERS[linker]} twins.c")
    [answer] = symbolize(binary, marks.addresses(binary, 1))
    [name] = functions(answer)
    assert marks.chain(answer) == f"{name}@{name}"
    assert sorted([name, *answer["aliases"]]) == ["castor", "pollux"]


@pytest.mark.parametrize("version", [4, 5])
def test_the_cold_part_belongs_to_its_function(workshop, version):
    binary = workshop.compile(f"gcc -O2 -gdwarf-{version} hot_cold.c")
    assert marks.addresses(binary, 1)[0] in elf.symbols(binary)["check.cold"].addresses
    assert marks.chains(binary, [1, 2]) == {1: {"fail@mark < check@fail"}, 2: {"check@mark"}}
    llvm.assert_agrees(binary)


@pytest.mark.parametrize("first, second", [("gcc", "clang-22"), ("clang-22", "gcc")])
def test_aranges_that_cover_only_some_units(workshop, first, second):
    workshop.run(f"{first} -O2 -g -c scales.c")
    workshop.run(f"{second} -O2 -g -c balance.c")
    binary = workshop.compile("gcc scales.o balance.o")
    assert workshop.run("llvm-dwarfdump-22 --debug-aranges", binary).stdout.count("cu_offset") == 1
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary)


def test_no_aranges(workshop, scales):
    binary = workshop.objcopy(scales, "--remove-section=.debug_aranges", "without")
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary)


def test_assembly_has_lines_and_takes_its_name_from_the_symbol(workshop):
    (workshop / "spin.S").write_text(".globl spin\nspin:\n  nop\n  nop // @mark\n  ret\n")
    binary = workshop.compile("gcc -g -shared -nostdlib spin.S")
    assert [marks.chain(answer) for answer in symbolize(binary, ["spin+1"])] == ["spin@mark"]


@pytest.mark.parametrize("compiler", OBJECT_COMPILERS)
def test_object_file(workshop, compiler):
    binary = workshop.compile(f"{compiler} -c balance.c", "balance.o")
    assert marks.chains(binary, [1, 4]) == {
        1: {"clamp@mark < balance@first", "clamp@mark < balance@second"}, 4: {"balance@mark"}}
    llvm.assert_agrees(binary)


@pytest.mark.parametrize("compiler", OBJECT_COMPILERS + ["gcc -O2 -g -gz"])
def test_sections_of_a_partly_linked_file_do_not_overlap(workshop, compiler):
    """A kernel module is such a file. Each function here starts at 0 of its own section."""
    linked = workshop.scales(f"{compiler} -ffunction-sections")
    module = workshop.compile(f"{compiler} -r -nostdlib scales.o balance.o", "module.ko")
    symbols = elf.symbols(module)
    points = [f"{name}+{offset:#x}" for name in ("weigh", "main", "balance")
              for offset in range(symbols[name].size)]
    assert ([answer["frames"] for answer in symbolize(module, points)]
            == [answer["frames"] for answer in symbolize(linked, points)])
    assert functions(symbolize(module, ["main"])[0]) == ["main"]
