"""The comparison with LLVM overlooks spelling, and nothing else."""

import pytest

from bench.compare import difference, parse_answers

CHAIN = "0x10\ninner\n/src/a.h:3\nouter\n/src/a.c:9\n"
NO_LINE = "0x10\n_start\n??:?\n"


@pytest.mark.parametrize("ours, old, new, kind", [
    (CHAIN, "outer", "outer.cold", None),
    (CHAIN, "/src/a.h:3", "/src/x/../a.h:3 (discriminator 2)", None),
    (NO_LINE, "??:?", "crtstuff.c:0", None),
    (CHAIN, "inner", "other", "another name for an inlined frame"),
    (CHAIN, "a.h:3", "a.h:4", "innermost place: another line"),
    (CHAIN, "a.c:9", "b.c:9", "call site: another file"),
    (CHAIN, "a.c:9", "a.c:0", "call site: only dverg has a line"),
    (CHAIN, "inner\n/src/a.h:3\n", "", "dverg has more inlined frames"),
    (NO_LINE, "??:?", "/src/a.c:1", "innermost place: only LLVM has a line"),
    (NO_LINE, "??:?", "/src/a.c:0", "innermost place: no line, and another file"),
])
def test_kinds_of_difference(ours, old, new, kind):
    our_frames, their_frames = parse_answers(ours + ours.replace(old, new))
    assert difference(our_frames, their_frames) == kind
