"""`dverg accesses` against what programs really touch. docs/access-precision.md has the method."""

from collections import Counter
from functools import cache

import pytest

from support.access_truth import VERDICTS, Judge
from support.command import dverg, json_lines, run
from support.object_programs import generate
from support.record_layouts import Layouts
from support.stepper import IS_WIDE
from support.workshop import PROGRAMS

SOURCES = PROGRAMS / "objects"
COMPILERS = {"gcc": {"c": "gcc", "c++": "g++"}, "clang": {"c": "clang-22", "c++": "clang++-22"}}
SEEDS = {"c": range(12), "c++": range(6)} if IS_WIDE else {"c": range(3), "c++": range(1)}
LEAST_PRECISION = 0.99
LEAST_COVERAGE = 0.8
MOST_HIDDEN = 0.01


@cache
def program(language, seed):
    pattern = SOURCES / {"c": "scenes.c.in", "c++": "scenes.cc.in"}[language]
    source = generate(pattern.read_text(), seed)
    dump = run("clang-22", "-x", language, "-I", SOURCES, "-w", "-fsyntax-only", "-Xclang",
               "-fdump-record-layouts-canonical", "-Xclang", "-fdump-record-layouts",
               *(["-Xclang", "-fdump-record-layouts-complete"] if language == "c" else []),
               "-", stdin=source).stdout
    return source, Layouts(dump)


def build(workshop, compiler, level, language, seed):
    """Returns the module with the scenes. The seeds take turns at the three ways to link them."""
    driver = COMPILERS[compiler][language]
    code, linking = [("-fPIE", "-pie"), ("-fPIC", "-shared"), ("-fno-pie", "-no-pie")][seed % 3]
    (workshop / "scenes").write_text(program(language, seed)[0])
    workshop.run(f"{driver} {level} -g -w {code} -Iobjects -c -x {language} scenes -o scenes.o")
    # Loading the C++ library would be most of the trace.
    link = f"{driver} {linking} scenes.o" + " -static-libstdc++" * (language == "c++")
    module = workshop.compile(link if linking == "-shared" else f"{link} log.o", "module")
    # Valgrind does not read all of DWARF 5.
    workshop.objcopy(module, "--strip-debug", "stripped")
    if linking == "-shared":
        workshop.compile("gcc log.o ./stripped", "traced")
    else:
        (workshop / "stripped").rename(workshop / "traced")
    return module


def trace(workshop, compiler, level, language, seed):
    """Returns dverg's answers, and the log of a run."""
    workshop.run("gcc -O1 -fPIC -c objects/log.c")
    module = build(workshop, compiler, level, language, seed)
    workshop.run("valgrind --tool=lackey --basic-counts=no --trace-mem=yes --log-file=trace"
                 " --vex-iropt-level=0 --run-libc-freeres=no --run-cxx-freeres=no ./traced")
    answers = [line for line in json_lines(dverg("accesses", module, "--all", "--json"))
               if "address" in line]
    return answers, (workshop / "trace").read_text()


def judge(answers, log, language, seed):
    verdicts = Judge(answers, program(language, seed)[1])
    verdicts.read_trace(log)
    return verdicts


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_answers_are_right(workshop, compiler, level):
    totals = {"instructions": Counter(), "executions": Counter()}
    for language, seeds in SEEDS.items():
        for seed in seeds:
            verdicts = judge(*trace(workshop, compiler, level, language, seed), language, seed)
            totals["instructions"].update(verdicts.instructions.values())
            totals["executions"].update(verdicts.executions)
            for fault in verdicts.faults.values():
                print(language, seed, fault)
    for weight, counts in totals.items():
        print(compiler, level, weight, *(f"{name} {counts[name]}" for name in VERDICTS))
    for counts in totals.values():
        right = counts["right"] + counts["inner"]
        assert right > 1000
        assert right >= LEAST_PRECISION * (right + counts["wrong"])
        assert counts["hidden"] <= MOST_HIDDEN * counts.total()
        assert right >= LEAST_COVERAGE * counts.total()


def test_false_answers_are_caught(workshop):
    answers, log = trace(workshop, "gcc", "-O2", "c", 0)
    plain = [answer for answer in answers if answer["fields"] and "[]" not in str(answer["fields"])]
    for falsehood in ({"type": "struct twin"}, {"fields": ["nothing"]}, {"offset": 1000},
                      {"kind": "constant"}):
        verdicts = judge([answer | falsehood for answer in plain], log, "c", 0)
        assert set(verdicts.executions) == {"wrong"}
