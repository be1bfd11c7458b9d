"""dverg trace at every line of C and C++ programs, against what their variables really hold."""

import shlex

import pytest
from support import random_programs
from support.command import dverg, json_lines
from support.line_truth import Build, Verdict
from support.stepper import IS_WIDE
from support.tracing import run_in_guest

COMPILERS = {"gcc": {"c": "gcc", "cc": "g++"}, "clang": {"c": "clang-22", "cc": "clang++-22"}}
LEVELS = ["-O0", "-O2"]
SEEDED = [f"seed_{seed}.c" for seed in range(1, 9) if IS_WIDE]


def trace_all(workshop, source):
    """Returns a verdict for each compiler and level, from one boot."""
    runs, snippets = {}, {}
    for family, commands in COMPILERS.items():
        builds = [Build(workshop, f"{commands[source.rpartition('.')[2]]} {level}", source)
                  for level in LEVELS]
        for level, build in zip(LEVELS, builds):
            offered = json_lines(dverg("lines", "--json", build.path, source))
            lines = sorted({row["line"] for row in offered})
            runs[family, level] = builds[0], build, lines
            program = f"./{build.path.name}"
            snippets[family, level] = shlex.join(
                ["dverg", "trace", "--json", program, *map(builds[0].spec, lines), "--", program])
    outcomes = run_in_guest(workshop / "guest", snippets, [run[1].path for run in runs.values()])
    for outcome in outcomes.values():
        assert outcome.returncode == 0, outcome.stderr
    return {key: Verdict(*run, outcomes[key].hits) for key, run in runs.items()}


@pytest.mark.parametrize("source", ["every_line.c", "every_line.cc", *SEEDED])
def test_values_at_every_line(workshop, source):
    if source.startswith("seed_"):
        (workshop / source).write_text(random_programs.named_values(int(source[5:-2])))
    faults = []
    for (family, level), verdict in trace_all(workshop, source).items():
        print(f"{source} {family} {level}: {verdict.right} right, {len(verdict.wrong)} wrong, "
              f"{verdict.share:.1%} of gdb's {verdict.printable}")
        assert verdict.printable > 200
        found = [*verdict.wrong]
        # An optimizer may merge the passes of a loop, but makes no more of one.
        found += [f"{place} ran {runs} times, and hit {hits} times"
                  for place, runs, hits in verdict.miscounted if level == "-O0" or runs == 1]
        if verdict.share < (1 if level == "-O0" else 0.95):
            found += [f"{place} was not read {count} times"
                      for place, count in verdict.unread.items()]
        faults += [f"{family} {level}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
