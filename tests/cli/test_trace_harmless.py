"""A trace harms neither the program nor the kernel, and no mishap makes a value wrong."""

import pytest
from support import probes, tracing
from support.command import BUILD
from support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("trace_harmless")  # or each worker would boot

TRACING = "/sys/kernel/tracing"
UNSEEN = "known only from the start of the call, which was not seen"


def snippets(held):
    return {
        # The kernel warns, once, of a record that would overrun the buffer of an older one.
        "texts": """
            echo 1 >/proc/sys/kernel/panic_on_warn
            dverg trace --json 'look *pair text who=$comm' -- unharmed texts
            echo 0 >/proc/sys/kernel/panic_on_warn""",
        **{program: f"dverg trace --json 'passer%return $retval global' "
                    f"'second_relay%return $retval' -- {program} leave"
           for program in ("unharmed", "plain")},
        "tail calls": "dverg trace --json 'importer%return $retval global' "
                      "'dispatch%return $retval' -- unharmed leave",
        "attach": f"""
            rm -f up go; unharmed attach & pid=$!
            until [ -e up ]; do usleep 10000; done
            dverg trace --json '{held} turn' -p $pid 2>attach & started attach
            touch go; wait $!""",
        "flood": f"""
            rm -f up go; taskset 1 dverg trace --json --stack '{held} turn' tick \\
              -- unharmed flood >hits &
            until [ -e up ] && grep -qs turn hits; do usleep 10000; done
            kill -STOP $!; touch go; until [ -e flooded ]; do usleep 10000; done; kill -CONT $!
            until grep -qs tick hits; do usleep 20000; done
            touch again; wait $!; grep -v '"event":"tick"' hits""",
        "foreign": f"""
            dverg probe ./unharmed 'look text' 'passer+0'
            dverg probe ./unharmed look passer | cut -d' ' -f1,2 >>{TRACING}/uprobe_events
            echo 1 >{TRACING}/events/probe_unharmed/enable
            dverg probe ./unharmed 'look text' 'passer+0'
            dverg trace --json 'passer number' -- unharmed leave
            echo 0 >{TRACING}/events/probe_unharmed/enable""",
        "library": "sum_values 'passer number' unharmed leave",
    }


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("harmless") / "work")
    files = [workshop.compile("g++ -O2 -g unharmed.cc", "unharmed"),
             workshop.compile("g++ -O0 -g unharmed.cc", "plain"), BUILD / "bin/sum_values"]
    held = probes.line_of(workshop, "unharmed.cc", "held")
    outcomes = tracing.run_in_guest(workshop.folder.parent / "guest", snippets(held), files)
    assert {name: one.stderr for name, one in outcomes.items() if one.returncode != 0} == {}
    return outcomes


@pytest.mark.parametrize("program", ["unharmed", "plain"])
def test_exceptions_and_longjmp_pass_through_a_traced_return(seen, program):
    assert [(hit["event"], *hit["values"].values()) for hit in seen[program].hits] == [
        ("passer__return", 1, 41), ("second_relay__return", 0),
        ("passer__return", 31, 41), ("second_relay__return", 30),
        ("passer__return", 41, 41), ("second_relay__return", -4)]


def test_a_tail_call_that_cannot_be_followed_has_no_result(seen):
    hits = {hit["event"]: hit for hit in seen["tail calls"].hits}
    assert hits["importer__return"]["values"] == {"retval": None, "global": 41}
    assert hits["importer__return"]["unavailable"] == {"retval": "left to a tail call of strtol"}
    assert hits["dispatch__return"]["unavailable"] == {"retval": "left to a tail call"}


def test_a_fragile_kernel_gets_no_record_of_unbounded_length(seen):
    long, zeros, unmapped, blank, null = seen["texts"].hits
    word = int.from_bytes(b"a" * 8, "little")
    assert long["values"] == {"pair": {"first": word, "second": word}, "text": "a" * 512,
                              "who": "unharmed"}
    assert long["cut"] == ["text"]
    assert zeros["values"] == {"pair": {"first": 0, "second": 0}, "text": "short",
                               "who": "unharmed"}
    unproven = "zero, or in unreadable memory"
    assert unmapped["unavailable"] == {"pair": unproven, "text": unproven}
    assert (blank["unavailable"], blank["values"]["text"]) == ({"pair": unproven}, "")
    assert set(null["unavailable"].values()) == {"behind a null pointer"}


def test_a_call_that_began_before_the_trace_has_no_entry_values(seen):
    assert seen["attach"].values("turn") == [None, 3]
    assert seen["attach"].hits[0]["unavailable"] == {"turn": UNSEEN}


def test_lost_events_leave_no_stale_entry_values(seen):
    assert "lost" in seen["flood"].stderr
    assert seen["flood"].values("turn")[:2] == [1, None]
    assert seen["flood"].hits[1]["unavailable"] == {"turn": UNSEEN}


def test_the_breakpoints_of_another_tool_are_not_taken_for_code(seen):
    lines = seen["foreign"].stdout.splitlines()
    assert lines[:2] == lines[2:4]
    assert seen["foreign"].values("number") == [0, 1, 2, 3, 4]


def test_the_library_gives_values_as_data(seen):
    assert seen["library"].stdout == "number 10\n"
