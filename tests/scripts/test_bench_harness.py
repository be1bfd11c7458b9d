"""The benchmark's rule for a lead, and which programs count as peers."""

import pytest

from bench import harness
from bench.harness import Command, Contender, Cost, Result, Row, Target


@pytest.mark.parametrize("ours, theirs, met", [
    (0.050, 0.101, True), (0.051, 0.100, False), (0.011, 0.021, False),
    (0.0199, 0.019, True), (0.0201, 0.019, False),
])
def test_a_lead_is_double_or_level(ours, theirs, met):
    row = Row("row", Target(lead=True), list)
    assert Result(row, Cost(ours, 1), {"slow": Cost(9, 1), "quick": Cost(theirs, 1)}).met == met


def test_a_failing_peer_is_none_and_an_endless_one_is_stopped(monkeypatch):
    monkeypatch.setattr(harness, "CAP_SECONDS", 1)  # time to fail, on a busy machine
    contenders = [Contender("dverg", [Command(["/bin/sh", "-c", "exit 1"], exit_code=1)]),
                  Contender("failing", [Command(["/bin/false"])]),
                  Contender("endless", [Command(["/bin/sleep", "infinity"])])]
    result = harness.run(Row("row", Target(lead=True), lambda: contenders, caps_peers=True), runs=1)
    assert "failing" not in result.peers
    assert result.peers["endless"].is_capped
