"""dverg fields, on timer samples that perf records of programs whose slow accesses are known."""

import re
from pathlib import Path

import pytest

from support import marks
from support.command import dverg, json_lines

ROOT = Path(__file__).resolve().parents[2]
RECORD = "perf record -q --no-bpf-event -N -o perf.data -e cpu-clock:u -c 250000"
COMPILERS = ["gcc", "clang-22"]


def fields(workshop, *flags):
    return json_lines(dverg("fields", "--json", workshop / "perf.data", *flags))


def hottest_line(row):
    return marks.tag(row["lines"][0]["file"], row["lines"][0]["line"])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_load_that_misses_gets_the_samples_of_a_pointer_chase(workshop, compiler):
    workshop.compile(f"{compiler} -O2 -g chase.c")
    workshop.run(f"{RECORD} ./program")
    rows = {row["field"]: row for row in fields(workshop, "--type", "node")}
    print({field: row["samples"] for field, row in rows.items()})
    assert rows["next"]["samples"] >= 0.8 * rows["next"]["type_samples"] >= 100
    assert hottest_line(rows["next"]) == "miss"
    stacks = dverg("stacks", "--json", workshop / "perf.data")
    assert sum(row["samples"] for row in fields(workshop)) == len(json_lines(stacks))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_example_is_reordered_as_suggested(workshop, compiler):
    def suggestion(flags):
        workshop.run(f"{compiler} -O2 -g {flags} -o program", ROOT / "examples/particles.c")
        workshop.run(f"{RECORD} ./program 100000 100")
        assert all(row["cache_line_certain"] for row in fields(workshop, "--type", "particle"))
        text = dverg("fields", workshop / "perf.data", "--type", "particle").stdout
        return re.findall(r"^    (\S.*);", text, re.M)

    reordered = (ROOT / "examples/particles.c").read_text().split("#else")[1].split("}")[0]
    found = [line.replace("long int", "long") for line in suggestion("")]
    assert found == re.findall(r"^  (.*);", reordered, re.M)
    assert suggestion("-DREORDERED") == []


@pytest.mark.parametrize("mode, flags", [("false", "--user-regs"),
                                         ("false", "--call-graph dwarf,512"),
                                         ("true", "--user-regs"), ("apart", "--user-regs"),
                                         ("overwritten", "--user-regs")])
def test_false_sharing_by_registers(workshop, mode, flags):
    workshop.compile("gcc -O2 -g -pthread sharing.c")
    workshop.run(f"{RECORD} {flags} ./program {mode}")
    rows = fields(workshop, "--type", "counters")
    assert sum(row["writes"] for row in rows) >= 100
    flagged = {hottest_line(row): [use["offset"] for use in line["uses"]]
               for row in rows for line in row["false_sharing"]}
    assert flagged == ({"sent": [0, 8], "received": [0, 8]} if mode == "false" else {})
