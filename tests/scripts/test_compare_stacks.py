"""The comparison with perf overlooks names and the stacks that perf cuts short, and no more."""

import pytest

from bench.compare_stacks import differing, parse_stacks

STACK = ("app  7/7  1.000001:  10 cpu-clock:u: \n"
         "\t    1139 boil(int)+0x9 (/bin/app)\n"
         "\t    1060 _start+0x20 (/bin/app)\n\n")


@pytest.mark.parametrize("old, new, complete, different", [
    ("boil(int)+0x9", "[unknown]", 1, 0),
    ("_start", "main", 0, 0),
    ("1139", "113a", 1, 1),
    ("0x9 (/bin/app)", "0x9 (/bin/other)", 1, 1),
    ("1.000001", "1.000002", 1, 1),
    ("\t    1139 boil(int)+0x9 (/bin/app)\n", "", 1, 1),
])
def test_what_counts(old, new, complete, different):
    count, cases = differing(parse_stacks(STACK), parse_stacks(STACK.replace(old, new)))
    assert (count, len(cases)) == (complete, different)
