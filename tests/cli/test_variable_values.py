"""At every instruction, each local has its true value or none, in a program that knows them."""

from collections import namedtuple

import pytest
from support import random_programs
from support.command import BUILD
from support.stepper import matrix

Look = namedtuple("Look", "verdict function variable place detail")
COMPILERS = ["gcc", "clang-22", "g++ -x c++", "clang++-22 -x c++"]
UNREFUTED = dict.fromkeys(["clang-22 -O2 9", "clang-22 -O2 16"], pytest.mark.xfail(
    strict=True, reason="clang names a false register, and the code does not refute it"))
PROTECTED = "-fstack-protector-all -fcf-protection"


def looks_at(workshop, build, source="named_values.c", is_judged=lambda look: True):
    program = workshop.compile(f"{build} -g -Wl,-z,now {source}")
    result = workshop.run(str(BUILD / "bin/dverg_value_checker"), program)
    assert result.stderr == ""
    looks = [Look(*line.split("\t")) for line in result.stdout.splitlines()]
    assert [look for look in looks if look.verdict == "wrong" and is_judged(look)] == []
    statements = [look for look in looks if look.place == "statement"]
    assert len({look.variable for look in statements if look.verdict == "right"}) > 35
    return statements


@matrix([f"{compiler} -O0 {flags}" for compiler in COMPILERS[:2]
         for flags in ("-gdwarf-4", "-fomit-frame-pointer")]
        + [f"{compiler} -O0 -gsplit-dwarf {PROTECTED}" for compiler in COMPILERS[2:]])
def test_all_are_read_in_unoptimized_code(workshop, build):
    assert [look for look in looks_at(workshop, build) if look.verdict != "right"] == []


@matrix([f"{compiler} -O2 {flags}" for compiler in COMPILERS[:2]
         for flags in ("-gdwarf-5", "-gdwarf-4 -fno-omit-frame-pointer", "-gdwarf-4 -gsplit-dwarf")]
        + [f"{compiler} -O2 -gsplit-dwarf {PROTECTED}" for compiler in COMPILERS[2:]],
        [f"{compiler} {level}" for compiler in COMPILERS for level in ("-Og", "-Os", "-O3")])
def test_most_are_read_in_optimized_code(workshop, build):
    verdicts = [look.verdict for look in looks_at(workshop, build)]
    assert verdicts.count("right") > 0.7 * len(verdicts)


@matrix(["gcc -O2 2", "gcc -O2 8", "gcc -Og 1", "gcc -Og 6"],
        [pytest.param(build, marks=UNREFUTED.get(build, ())) for seed in range(9, 21)
         for build in (f"gcc -O2 {seed}", f"gcc -Og {seed}", f"clang-22 -O2 {seed}")])
def test_what_gcc_says_falsely_is_not_repeated(workshop, build):
    """It names stack slots before their stores, and registers that a struct has left."""
    command, _, seed = build.rpartition(" ")
    (workshop / "random.c").write_text(random_programs.named_values(int(seed)))

    # Between statements, scheduled code does not tell whether a variable that has one slot for
    # its whole life is initialized yet.
    def is_judged(look):
        return look.place != "instruction" or look.detail.startswith("tracked")

    verdicts = [look.verdict for look in looks_at(workshop, command, "random.c", is_judged)]
    assert verdicts.count("right") > 0.5 * len(verdicts)
