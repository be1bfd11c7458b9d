"""At every instruction, each local has its true value or none, in a program that knows them."""

from collections import namedtuple

from support.command import BUILD
from support.stepper import matrix

Look = namedtuple("Look", "verdict function variable place detail")
COMPILERS = ["gcc", "clang-22", "g++ -x c++", "clang++-22 -x c++"]
PROTECTED = "-fstack-protector-all -fcf-protection"


def looks_at(workshop, build):
    program = workshop.compile(f"{build} -g -Wl,-z,now named_values.c")
    result = workshop.run(str(BUILD / "bin/dverg_value_checker"), program)
    assert result.stderr == ""
    looks = [Look(*line.split("\t")) for line in result.stdout.splitlines()]
    assert [look for look in looks if look.verdict == "wrong"] == []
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
