"""Runs tests/unwind/stepper, which checks the unwinder at every instruction of a program."""

import os
import re
from collections import Counter, defaultdict

import pytest

from support.command import BUILD

IS_WIDE = os.environ.get("DVERG_TEST_MATRIX") == "wide"
# Where glibc's own unwind info is false. Its i386 assembly borrows registers without saying so, and
# two instructions that are called lie within _start.
GLIBC_FAULTS = {
    "i386": r"wrong register: (libc|ld-linux)\.so.*: e(bx|si|di)|.* _start: it is not the root",
    "aarch64": r".* _start: it is not the root",
}


def matrix(always, wide=()):
    """Runs a test with each `build`. Stepping is slow, so scripts/test-full adds the wide ones."""
    return pytest.mark.parametrize("build", [*always, *(wide if IS_WIDE else ())])


class Verdict:
    def __init__(self, output):
        self.counts = defaultdict(Counter)
        for line in output.splitlines():
            group, name, count = line.split("\t")
            self.counts[group][name] = int(count)

    def __getitem__(self, group):
        return self.counts[group]

    def complete(self, source):
        """The share of the walks, of "sample" or of "memory", that reached the root."""
        return self[source]["root"] / self[source].total()

    def assert_right(self, complete, samples=None):
        """No frame or register was wrong, and at least this share of the stacks was whole."""
        wrong = [f"{group}: {place}" for group in ("wrong", "wrong guess", "wrong register")
                 for place in self[group]]
        for machine in GLIBC_FAULTS.keys() & self["machine"].keys():
            wrong = [fault for fault in wrong if not re.fullmatch(GLIBC_FAULTS[machine], fault)]
        assert not wrong, "\n".join(wrong[:5])
        assert self["steps"].total() > 200
        cut_short = self["cut short"].most_common(10)
        assert self.complete("memory") >= complete, cut_short
        assert self.complete("sample") >= (complete if samples is None else samples), cut_short


def step(workshop, *arguments):
    return Verdict(workshop.run(str(BUILD / "bin/dverg_stepper"), *arguments).stdout)
