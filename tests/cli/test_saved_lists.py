"""Lists of addresses and specs as people save them give the answers of clean ones."""

import subprocess

import pytest

from support.every_command import Stage
from support.workshop import Workshop

LAYOUTS = {"crlf": "{0}\r\n{1}\r\n", "cr": "{0}\r{1}\r", "bom": "\ufeff{0}\n{1}\n",
           "spaces": " {0}\t\n\t{1}  \n", "no final line end": "{0}\r\n{1}",
           "joined files": "\ufeff{0}\r\n\ufeff{1}\r\n", "blank lines": "\r\n{0}\n \n\r{1}\n\n"}
SPELLINGS = ["0x{:X}", "0X{:X}", "{:#018x}", "{:x}", "{:016X}"]
NATIVE = ["symbolize program", "accesses program"]
# Their clients count on one reply for each line, blank or not.
STAND_INS = ["addr2line -af -e program", "llvm-symbolizer -e program"]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(Workshop(tmp_path_factory.mktemp("lists") / "work"))


def answers(stage, command, text):
    result = stage.run(command, input=text.encode())
    assert result.returncode == 0 and result.stdout, result.stderr
    return result.stdout, result.stderr


@pytest.mark.parametrize("command", [*NATIVE, "probe program", *STAND_INS])
def test_layouts(stage, command):
    lines = ["work* $params", "main count"] if "probe" in command else [hex(stage.store)] * 2
    clean = answers(stage, command, "{}\n{}\n".format(*lines))
    for name, layout in LAYOUTS.items():
        if name != "blank lines" or command not in STAND_INS:
            assert answers(stage, command, layout.format(*lines)) == clean, name


@pytest.mark.parametrize("command", NATIVE + STAND_INS)
def test_spellings(stage, command):
    clean = answers(stage, command, hex(stage.store))
    # To LLVM, a number without 0x is decimal.
    for spelling in SPELLINGS[:3] if "llvm" in command else SPELLINGS:
        assert answers(stage, command, spelling.format(stage.store)) == clean, spelling


def test_a_line_end_in_two_writes_is_one(stage):
    with subprocess.Popen(stage.words("addr2line -e program"), cwd=stage.folder, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"%x\r" % stage.store)
        first = process.stdout.readline()
        assert process.communicate(b"\n%x\r\n" % stage.store)[0] == first
