"""Whatever built a program, the answers match both the source's marks and LLVM's answers."""

import pytest

from support import elf, llvm, marks
from support.command import dverg, functions, json_lines, symbolize
from support.workshop import LINKERS

C_COMPILERS = [
    *(f"{compiler} {level} -gdwarf-{version}"
      for compiler in ("gcc", "clang-22") for level in ("-O0", "-O2") for version in (2, 3, 4, 5)),
    *(f"{compiler} -O2 -gdwarf-{version} -gdwarf64"
      for compiler in ("gcc", "clang-22") for version in (4, 5)),
    *(f"{compiler} -O2 -gdwarf-{version} -ffunction-sections {LINKERS[linker]}"
      for compiler in ("gcc", "clang-22") for version in (4, 5) for linker in LINKERS),
    *(f"{compiler} -O2 -gdwarf-{version}"
      for compiler in ("aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc", "powerpc-linux-gnu-gcc")
      for version in (4, 5)),
    "gcc -O2 -g1",
    "gcc -O2 -g3",
    "gcc -O2 -g -no-pie",
    "gcc -O2 -g -shared -fPIC",
    "gcc -O2 -g -gno-as-loc-support",
    "clang-22 -O2 -gline-tables-only",
    "clang-22 -O2 -g -gdwarf-aranges",
    "clang-22 -O2 -g -fbasic-block-sections=all -fuse-ld=lld",
    "clang-22 -O2 -g -fdebug-info-for-profiling",
    "clang-22 -O2 -g --target=aarch64-linux-gnu -fuse-ld=lld",
]
LTO_COMPILERS = [
    "gcc -O2 -gdwarf-4 -flto",
    "gcc -O2 -gdwarf-5 -flto",
    "clang-22 -O2 -gdwarf-4 -flto -fuse-ld=lld",
    "clang-22 -O2 -gdwarf-5 -flto -fuse-ld=lld",
    "clang-22 -O2 -gdwarf-5 -flto=thin -fuse-ld=lld",
]
CXX_COMPILERS = [
    f"{compiler} {flags}" for compiler in ("g++", "clang++-22") for flags in (
        "-O0 -g", "-O2 -gdwarf-3", "-O2 -g", "-O2 -gdwarf-4 -fdebug-types-section",
        "-O2 -gdwarf-5 -fdebug-types-section", "-O2 -g -gsplit-dwarf")
]


@pytest.mark.parametrize("compiler", C_COMPILERS + LTO_COMPILERS)
def test_c(workshop, compiler):
    binary = workshop.scales(compiler)
    assert marks.chains(binary, marks.SCALES) == marks.SCALES
    llvm.assert_agrees(binary)


@pytest.mark.parametrize("compiler", LTO_COMPILERS)
def test_lto_inlines_a_function_of_another_unit(workshop, compiler):
    binary = workshop.compile_units(f"{compiler} -Wl,--gc-sections",
                                    ["across_units.c", "borrowed.c"])
    assert marks.chains(binary, [1]) == {1: {"borrowed@mark < main@borrowed"}}
    llvm.assert_agrees(binary)


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_cxx_names_are_qualified(workshop, compiler):
    binary = workshop.compile_units(compiler, ["shapes.cc"])
    # gcc gives internal functions no linkage name, which is where the parameters come from.
    parameters = "(int)" if compiler.startswith("clang") else ""
    assert marks.chains(binary, [1, 2]) == {
        1: {"geo::Box<int>::area() const@mark < geo::Box<int>::volume(int) const@area"},
        2: {f"geo::(anonymous namespace)::Ruler::measure{parameters}@mark"
            " < geo::perimeter(geo::Box<int> const&)@measure"},
    }
    llvm.assert_agrees(binary)


@pytest.mark.parametrize("mangling, method", [
    ("", "kettle::kitchen::Kettle::heat"),
    ("-Csymbol-mangling-version=v0", "<kettle::kitchen::Kettle>::heat"),
])
def test_rust(workshop, mangling, method):
    binary = workshop.compile(
        f"/usr/bin/rustc -g -O -Cpanic=abort -Clink-arg=-lc {mangling} kettle.rs")
    assert marks.chains(binary, [1]) == {1: {f"{method}@mark < kettle::kitchen::boil@heat"}}
    llvm.assert_agrees(binary)


def test_go(workshop):
    workshop.run("/usr/bin/go build -o program kettle.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    binary = workshop / "program"
    assert marks.chains(binary, [1]) == {1: {"main.heat@mark < main.boil@heat"}}
    # The runtime is a third of a megabyte of code; a prime step samples all of it.
    llvm.assert_agrees(binary, elf.function_addresses(binary)[::23])


def test_fortran(workshop):
    binary = workshop.compile("gfortran -g forecast.f90")
    [unit] = json_lines(dverg("dump", "--json", binary, "units"))
    assert unit["main_program"] == "forecast"
    assert "fortran" in unit["language"].lower()
    [answer] = symbolize(binary, ["MAIN__"])
    assert functions(answer) == ["forecast"]
    llvm.assert_agrees(binary)
