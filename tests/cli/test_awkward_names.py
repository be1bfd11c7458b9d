"""Every command, on a program whose every name would drive a terminal or break a format."""

import json
import re
import unicodedata

import pytest

from support.command import run
from support.every_command import REPORTS, STAND_INS, TEXTS, Stage
from support.workshop import Workshop

# ESC, DEL, CSI in UTF-8 and as one byte, a right-to-left override, and a byte that is no UTF-8.
NAME = b'\x1b[2J\x7f\xc2\x9b\x9b\xe2\x80\xae\xff*/"??/\\\nLEAK\r #;</script><b>'
MISTAKES = ["symbolize program work_" + "Z" * 8, "lines program wor", "layout program recor",
            "vars program work* pointer", "probe program 'work* pointer'", "accesses program wor",
            "accesses program --field record*.tota", "stacks perf.data --thread absent",
            "stacks perf.data --sysroot include", "stacks core --sysroot include"]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(Workshop(tmp_path_factory.mktemp("awkward") / "work"), NAME)


def assert_inert(output):
    """A stray byte from 0xa0 up may stay: it is a letter of a path in Latin-1."""
    text = output.decode(errors="surrogateescape")
    for line in text.split("\n"):
        assert not line.startswith("LEAK"), line
        assert not [each for each in line if each in "\udc9b\u202e"
                    or each != "\t" and unicodedata.category(each) == "Cc"], ascii(line)


@pytest.mark.parametrize("command", REPORTS + TEXTS + STAND_INS)
def test_text(stage, command):
    result = stage.run(command)
    assert result.returncode == ("--diff" in command), result.stderr
    assert b"LEAK" in result.stdout or command.startswith(("dump program frames", "info program"))
    assert_inert(result.stdout + result.stderr)


@pytest.mark.parametrize("command", MISTAKES)
def test_messages(stage, command):
    result = stage.run(command)
    assert result.stderr
    assert_inert(result.stdout + result.stderr)


@pytest.mark.parametrize("command", [*REPORTS, "profile perf.data"])
def test_json(stage, command):
    output = stage.run(f"{command} --json").stdout
    assert_inert(output)
    assert [json.loads(line) for line in output.decode().splitlines()]


def test_json_loses_only_the_stray_bytes(stage):
    frame = json.loads(stage.run("symbolize --json program ADDRESS").stdout)["frames"][0]
    assert frame["function"].rstrip("_") == "inlined_" + NAME.decode(errors="replace")


def test_folded_stacks_keep_their_frames(stage):
    for line in stage.run("stacks perf.data -f folded").stdout.decode().splitlines():
        assert re.fullmatch(r"p[^;]*;(\[[^;]*\];)*work_[^;]*(;inlined_[^;]*)? \d+", line)


def test_the_report_gains_no_markup(stage):
    page = stage.run("profile perf.data -o -").stdout
    assert_inert(page)
    assert page.decode().count("</script>") == 2 and b"LEAK" in page and b"><b>" not in page
    assert b"\\u202E" not in page, "the browser would obey it"


@pytest.mark.parametrize("source", ["program", "types.ctf", "types.btf"])
def test_c_headers_compile(stage, source):
    header = stage.run(f"types {source} --to c").stdout.decode("ascii")
    [record] = set(re.findall(r"struct record\w+", header))
    run("gcc", "-xc", "-trigraphs", "-Wall", "-Werror", "-fsyntax-only", "-",
        stdin=f'{header}\n_Static_assert(sizeof({record}) == 40, "");')


def test_definitions_hold_only_what_tracefs_takes(stage):
    lines = stage.run("probe program 'work* $vars' 'inlined* $params' %provider*:marker*").stdout
    assert len(lines.splitlines()) == 3
    for line in lines.splitlines():
        assert re.fullmatch(rb"p:\w+/\w+ /[\w/.-]+:0x\w+( \w+=[-+%$@\\\w()/:\[\]]+)+", line)
