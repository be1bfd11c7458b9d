"""The decoder and the flow graph, against what a processor really does."""

import pytest

from support.command import BUILD


@pytest.mark.parametrize("compiler", [
    "g++ -O0", "g++ -O2", "g++ -O2 -fno-pie -no-pie -fno-plt", "g++ -Os -gdwarf-4",
    "clang++-22 -O0", "clang++-22 -O2", "clang++-22 -O2 -fno-pie -no-pie",
    "clang++-22 -O2 -fbasic-block-sections=all",
])
def test_every_step_follows_an_edge_and_does_what_is_described(workshop, compiler):
    program = workshop.compile(f"{compiler} -g -Wl,-z,now control_flow.cc")
    result = workshop.run(str(BUILD / "bin/dverg_flow_checker"), program)
    assert result.stderr == ""
    counts = {name: int(count) for name, count in map(str.split, result.stdout.splitlines())}
    assert counts["landings"] == 2
    assert counts["values"] > 100
    assert counts["tables"] >= 22
    assert counts.get("guessed", 0) <= 8  # the computed gotos, where they share one jump
