"""The llvm-symbolizer stand-in prints LLVM's replies and serves the sanitizers."""

import json
import re

import pytest

from support import elf, llvm, marks
from support.command import STAND_INS, json_lines, run
from support.dialogue import Dialogue

SYMBOLIZER = STAND_INS / "llvm-symbolizer"


@pytest.fixture
def shapes(workshop):
    """From clang, which gives every function a linkage name."""
    return workshop.compile("clang++-22 -O2 -g shapes.cc")


def assert_same_as_llvm(*arguments, **options):
    ours = run(SYMBOLIZER, *arguments, **options)
    assert ours.stdout == run(llvm.SYMBOLIZER, *arguments, **options).stdout != ""


def code_addresses(shapes):
    # The unknown address is a low one, because LLVM gives every high one to the symbol _end.
    return [*marks.addresses(shapes, 1), *marks.addresses(shapes, 2), 0x10]


@pytest.mark.parametrize("flags", [
    "", "--demangle --inlines --default-arch=x86_64", "--no-demangle", "--inlining=true",
    "--no-inlines", "--inlining=false", "-demangle=false", "-a", "-p", "-ap", "-s",
    "--functions=none", "--functions=short", "--output-style=GNU", "--output-style=GNU -p",
])
def test_code_replies(shapes, flags):
    addresses = code_addresses(shapes)
    assert_same_as_llvm(*flags.split(), f"--obj={shapes}", *map(hex, addresses))
    assert_same_as_llvm(*flags.split(),
                        stdin="".join(f'CODE "{shapes}" {each:#x}\n' for each in addresses))


@pytest.mark.parametrize("line", [
    "CODE {file} {address:#x}", '"{file}" {address:#x}', "{file} {address}",
    "CODE '{file}' {address:#x}", 'CODE "{file}:x86_64" {address:#x}', "{file} {address:#x}\r",
])
def test_forms_of_a_request(shapes, line):
    assert_same_as_llvm(stdin=line.format(file=shapes, address=code_addresses(shapes)[0]) + "\n")


def test_a_quoted_path_may_hold_spaces(workshop, shapes):
    address = code_addresses(shapes)[0]
    assert_same_as_llvm(stdin=f'CODE "{shapes.rename(workshop / "two words")}" {address:#x}\n')


@pytest.mark.parametrize("style", ["LLVM", "JSON"])
def test_data_replies(shapes, style):
    inside = elf.symbols(shapes)["_ZN3geo8unit_boxE"].address + 4
    assert_same_as_llvm(f"--output-style={style}",
                        stdin=f"DATA {shapes} {inside:#x}\nDATA {shapes} 0x0\n")


def test_json_replies_as_pprof_asks_for_them(shapes):
    def replies(program):
        found = json_lines(run(
            program, "--inlining", "-demangle=false", "--output-style=JSON",
            stdin="".join(f"CODE {shapes} {each:#x}\n" for each in code_addresses(shapes))))
        for reply in found:
            for inlined in reply["Symbol"][:-1]:
                del inlined["StartAddress"]
        return found

    assert replies(SYMBOLIZER) == replies(llvm.SYMBOLIZER) != []


def test_a_dialogue_goes_on_after_a_missing_file(workshop, scales):
    with Dialogue(SYMBOLIZER) as dialogue:
        assert dialogue.ask(f'CODE "{workshop / "absent"}" 0x10\n', 3) == ["??", "??:0:0", ""]
        assert dialogue.ask(f'FRAME "{scales}" 0x10\n', 2) == ["??", ""]
        lines = dialogue.ask(f'CODE "{scales}" {marks.deepest_address(scales):#x}\n', 7)
        assert lines[::2] == ["clamp", "scale", "weigh", ""]


def test_a_missing_file_is_an_error_reply_in_json(workshop):
    with Dialogue(SYMBOLIZER, "--output-style=JSON") as dialogue:
        [reply] = dialogue.ask(f'"{workshop / "absent"}" 0x10\n', 1)
    assert "No such file" in json.loads(reply)["Error"]["Message"]


@pytest.mark.parametrize("stand_in", ["llvm-symbolizer", "addr2line"])
def test_address_sanitizer_report(workshop, stand_in):
    binary = workshop.compile("clang++-22 -O0 -g -fsanitize=address use_after_free.cc")
    report = run(binary, status=1, env={"ASAN_SYMBOLIZER_PATH": str(STAND_INS / stand_in),
                                        "ASAN_OPTIONS": "detect_leaks=0"}).stderr
    assert "WARNING" not in report
    frames = re.findall(r"#\d+ 0x\w+ in (.+) (\S+use_after_free\.cc):(\d+)", report)
    assert [f"{function}@{marks.tag(file, line)}" for function, file, line in frames] == [
        "pantry::peek(int const volatile*)@read", "pantry::taste(int*)@peek", "main@taste",
        "pantry::taste(int*)@free", "main@taste",
        "main@taste",
    ], report
