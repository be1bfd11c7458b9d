"""The inputs, options and output of `dverg symbolize`."""

import random
import stat

import pytest

from support import elf, marks
from support.command import (DVERG, address_lines, dverg, functions, json_lines, only_line,
                             symbolize)
from support.dialogue import Dialogue


def test_text_has_a_line_for_each_frame(scales):
    address = marks.deepest_address(scales)
    [answer] = symbolize(scales, [address])
    places = [f"{frame['file']}:{frame['line']}:{frame['column']}" for frame in answer["frames"]]
    result = dverg("symbolize", scales, hex(address), "0")
    assert result.stdout.splitlines() == [
        f"{address:#x} clamp at {places[0]} (inlined)",
        f"{address:#x} scale at {places[1]} (inlined)",
        f"{address:#x} weigh at {places[2]}",
        "0x0 ??",
    ]
    assert result.stderr == ""


def test_an_unknown_address_is_a_result(scales):
    assert symbolize(scales, [0, 2**64 - 1]) == [
        {"address": "0x0", "frames": []}, {"address": "0xffffffffffffffff", "frames": []}]


def test_a_data_address_gives_symbol_and_offset(scales):
    address = elf.symbols(scales)["readings"].address + 12
    assert symbolize(scales, [address]) == [
        {"address": hex(address), "frames": [], "symbol": "readings", "offset": 12,
         "variable": "readings[3]", "type": "int"}]


def test_every_spelling_of_an_address(scales):
    weigh = elf.symbols(scales)["weigh"]
    address = weigh.address + 16
    in_text = address - elf.sections(scales)[".text"].address
    spellings = [f"{address:x}", f"0X{address:X}", f"{address:016x}", "weigh+16", "weigh+0x10",
                 f"weigh+0x10/{weigh.size:#x}", f".text+{in_text:#x}"]
    expected = symbolize(scales, [address]) * len(spellings)
    assert symbolize(scales, spellings) == expected
    assert json_lines(dverg("symbolize", "--json", scales, *spellings)) == expected


def test_a_cxx_function_is_found_by_its_source_name(workshop):
    binary = workshop.compile("g++ -O2 -g shapes.cc")
    address = elf.symbols(binary)["_ZN3geo9perimeterERKNS_3BoxIiEE"].address
    assert symbolize(binary, ["geo::perimeter"])[0]["address"] == hex(address)


def test_an_unknown_name_exits_1_with_a_suggestion_and_the_other_answers(scales):
    result = dverg("symbolize", "--json", scales, "weight+4", "main", status=1)
    assert "weigh" in only_line(result.stderr).replace("weight", "")
    assert functions(json_lines(result)[-1]) == ["main"]


@pytest.mark.parametrize("layout", [
    "{0}\r\n{1}\r\n", "\ufeff{0}\n{1}\n", "\n\n{0}\n  \n{1}\n\n", "{0}\n{1}", "\t{0}, {1} \n",
], ids=["crlf", "bom", "blank lines", "no final newline", "one line"])
def test_address_lists_from_other_tools(scales, layout):
    addresses = [hex(marks.addresses(scales, mark)[0]) for mark in (2, 3)]
    result = dverg("symbolize", "--json", scales, stdin=layout.format(*addresses))
    assert [marks.chain(answer) for answer in json_lines(result)] == ["weigh@mark", "main@mark"]


def test_no_input_gives_no_output(scales):
    result = dverg("symbolize", scales)
    assert (result.stdout, result.stderr) == ("", "")


def test_each_answer_is_flushed_before_the_next_address_is_read(scales):
    with Dialogue(DVERG, "symbolize", scales) as dialogue:
        for mark, function in ((2, "weigh"), (3, "main")):
            [line] = dialogue.ask(address_lines(marks.addresses(scales, mark)), 1)
            assert f" {function} at " in line


def test_return_addresses_describe_the_call(workshop):
    binary = workshop.compile("gcc -O1 -g last_call.c")
    after_call = elf.symbols(binary)["quit"].addresses.stop
    assert functions(symbolize(binary, [after_call])[0]) != ["quit"]
    [answer] = symbolize(binary, [after_call], "--return-addresses")
    assert (answer["address"], marks.chain(answer)) == (hex(after_call), "quit@abort")


@pytest.mark.parametrize("compiler", ["gcc -O2 -g -no-pie", "clang-22 -O2 -g -fuse-ld=lld"])
def test_file_offsets(workshop, compiler):
    binary = workshop.scales(compiler)
    text = elf.sections(binary)[".text"]
    assert text.address != text.offset
    [address] = marks.addresses(binary, 2)
    offsets = [address - text.address + text.offset, elf.sections(binary)[".debug_line"].offset]
    loaded, unloaded = symbolize(binary, offsets, "--file-offsets")
    assert (loaded["address"], marks.chain(loaded)) == (hex(address), "weigh@mark")
    assert (unloaded["address"], unloaded["frames"]) == (None, [])


def test_no_inlines(scales):
    [answer] = symbolize(scales, [marks.deepest_address(scales)], "--no-inlines")
    assert marks.chain(answer) == "weigh@mark"


def test_no_demangle(workshop):
    binary = workshop.compile("g++ -O2 -g shapes.cc")
    assert marks.chains(binary, [1], "--no-demangle") == {
        1: {"_ZNK3geo3BoxIiE4areaEv@mark < _ZNK3geo3BoxIiE6volumeEi@area"}}


def test_prefix_map_finds_sources_that_were_built_elsewhere(workshop):
    binary = workshop.scales(f"gcc -O2 -g -fdebug-prefix-map={workshop.folder}=/build/pkg")
    assert symbolize(binary, ["main"])[0]["frames"][0]["file"] == "/build/pkg/scales.c"
    assert marks.chains(binary, marks.SCALES, "--prefix-map",
                        f"/build/pkg={workshop.folder}") == marks.SCALES


def test_awkward_file_names_stay_within_their_line(workshop):
    (workshop / "odd.c").write_text('#line 7 "/a \\"b\\"\\n\\303\\251\\377.c"\nint main() {}\n')
    binary = workshop.compile("gcc -g odd.c")
    assert symbolize(binary, ["main"])[0]["frames"][0]["file"] == '/a "b"\n\u00e9\ufffd.c'
    assert "\\x0a" in only_line(dverg("symbolize", binary, "main").stdout)


def test_output_file_is_replaced_keeping_its_mode_and_link(workshop, scales):
    target, link = workshop / "answers", workshop / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    assert dverg("symbolize", "-o", link, scales, "main").stdout == ""
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert target.read_text() == dverg("symbolize", scales, "main").stdout


@pytest.mark.parametrize("command", ["symbolize", "symbolize --json"])
def test_output_is_the_same_for_any_thread_count_and_any_order(workshop, command):
    # Many units and addresses, so that the work is worth spreading over threads.
    workshop.run("gcc -O2 -g -fPIC -c balance.c")
    library = workshop.compile("gcc -shared -Wl,-z,muldefs" + " balance.o" * 200)
    text = elf.sections(library)[".text"]
    addresses = random.Random(1).choices(range(text.address, text.address + text.size), k=30_000)

    def answers(asked, threads):
        return dverg(*command.split(), library, "--threads", threads,
                     stdin=address_lines(asked)).stdout.splitlines()

    expected = answers(addresses, 1)
    assert sum("clamp" in line for line in expected) > 1000
    for threads in (2, 3, 16):
        assert answers(addresses, threads) == expected
    first = answers(addresses[:3], 1)
    assert first == expected[:len(first)]
    assert sorted(answers(sorted(addresses), 2)) == sorted(expected)
