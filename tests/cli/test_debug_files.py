"""Every way to find a separate debug file, and the refusal of one from another build."""

from pathlib import Path

import pytest

from support import elf, marks
from support.command import DVERG, dverg, json_lines, only_line, run, symbolize
from support.debuginfod import Debuginfod
from support.workshop import place

NOTHING = {mark: {""} for mark in marks.SCALES}


def build_id_path(binary):
    build_id = elf.build_id(binary)
    return f".build-id/{build_id[:2]}/{build_id[2:]}"


def link(workshop, stripped, debug_file):
    workshop.run("objcopy", f"--add-gnu-debuglink={debug_file}", stripped)


def hiding_place(way, workshop, stripped):
    """Returns where that way of searching looks for the debug file, and the flags it needs."""
    store, by_id = workshop / "store", build_id_path(stripped)
    own_folder = stripped.parent.relative_to("/")
    return {
        "link, beside": (workshop / "scales.debug", []),
        "link, .debug": (workshop / ".debug/scales.debug", []),
        "link, debug dir": (store / own_folder / "scales.debug", ["--debug-dir", store]),
        "build id, debug dir": (store / f"{by_id}.debug", ["--debug-dir", store]),
        "build id, second debug dir": (
            store / f"{by_id}.debug", ["--debug-dir", workshop / "include", "--debug-dir", store]),
        "build id, sysroot": (store / f"usr/lib/debug/{by_id}.debug", ["--sysroot", store]),
        "name, debug dir": (store / f"{stripped.name}.debug", ["--debug-dir", store]),
        "perf cache, debug": (Path.home() / f".debug/{by_id}/debug", []),
        "perf cache, elf": (Path.home() / f".debug/{by_id}/elf", []),
    }[way]


WAYS = ["link, beside", "link, .debug", "link, debug dir", "build id, debug dir",
        "build id, second debug dir", "build id, sysroot", "perf cache, debug", "perf cache, elf",
        "name, debug dir"]


@pytest.fixture
def other_debug_file(workshop):
    """The debug file of a build that differs in nothing but its build id."""
    workshop.scales()
    other = workshop.compile("gcc scales.o balance.o -Wl,--build-id=0x" + "ab" * 20, "other")
    return workshop.split_debug_file(other)[1]


@pytest.mark.parametrize("way", WAYS)
def test_found(workshop, scales, way):
    stripped, debug_file = workshop.split_debug_file(scales)
    if way.startswith("link"):
        link(workshop, stripped, debug_file)
    destination, flags = hiding_place(way, workshop, stripped)
    destination.parent.mkdir(parents=True, exist_ok=True)
    assert marks.chains(stripped, marks.SCALES, *flags) == NOTHING
    place(debug_file, destination)
    assert marks.chains(stripped, marks.SCALES, *flags) == marks.SCALES
    assert str(destination) in dverg("info", *flags, stripped).stdout


@pytest.mark.parametrize("way", WAYS)
def test_another_build_is_refused(workshop, scales, other_debug_file, way):
    stripped, _ = workshop.split_debug_file(scales)
    destination, flags = hiding_place(way, workshop, stripped)
    place(other_debug_file, destination)
    if way.startswith("link"):
        link(workshop, stripped, destination)
    assert marks.chains(stripped, marks.SCALES, *flags) == NOTHING
    [report] = json_lines(dverg("info", "--json", *flags, stripped))
    [attempt] = [each for each in report["debug_files"] if each["path"] == str(destination)]
    assert not attempt["taken"]
    assert "build id" in attempt["reason"]


def test_the_search_goes_on_after_a_refusal(workshop, scales, other_debug_file):
    stripped, debug_file = workshop.split_debug_file(scales)
    link(workshop, stripped, debug_file)
    place(other_debug_file, workshop / "scales.debug")
    place(debug_file, workshop / ".debug/scales.debug")
    assert marks.chains(stripped, marks.SCALES) == marks.SCALES


def test_a_link_that_names_the_stripped_file_itself(workshop, scales):
    stripped, debug_file = workshop.split_debug_file(scales)
    link(workshop, stripped, place(debug_file, workshop / ".debug" / stripped.name))
    assert marks.chains(stripped, marks.SCALES) == marks.SCALES


def test_a_link_is_followed_from_the_target_of_a_symlink(workshop, scales, tmp_path):
    stripped, debug_file = workshop.split_debug_file(scales)
    link(workshop, stripped, place(debug_file, workshop / "scales.debug"))
    (tmp_path / "shortcut").symlink_to(stripped)
    assert marks.chains(tmp_path / "shortcut", marks.SCALES) == marks.SCALES


def test_without_a_build_id_the_checksum_decides(workshop):
    binary = workshop.compile("gcc -O2 -g -Wl,--build-id=none scales.c balance.c")
    stripped, debug_file = workshop.split_debug_file(binary)
    debug_file = place(debug_file, workshop / "program.debug")
    link(workshop, stripped, debug_file)
    assert marks.chains(stripped, marks.SCALES) == marks.SCALES
    debug_file.write_bytes(debug_file.read_bytes() + b"\0")
    assert marks.chains(stripped, marks.SCALES) == NOTHING


def test_debug_file_option(workshop, scales):
    stripped, debug_file = workshop.split_debug_file(scales)
    assert marks.chains(stripped, marks.SCALES, "--debug-file", debug_file) == marks.SCALES


def test_debug_file_option_refuses_another_build(workshop, scales, other_debug_file):
    stripped, _ = workshop.split_debug_file(scales)
    result = dverg("symbolize", "--debug-file", other_debug_file, stripped, "0x1000", status=2)
    assert result.stdout == ""
    assert str(other_debug_file) in only_line(result.stderr)
    assert "build id" in result.stderr


def test_a_debug_file_can_be_asked_directly(workshop, scales):
    _, debug_file = workshop.split_debug_file(scales)
    addresses = elf.function_addresses(scales)
    assert symbolize(debug_file, addresses) == symbolize(scales, addresses)


def test_the_systems_libc_is_found_in_usr_lib_debug():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    [answer] = symbolize(libc, ["malloc"])
    assert Path(answer["frames"][-1]["file"]).name == "malloc.c"


@pytest.mark.parametrize("dwz", [False, True])
def test_debuginfod_is_asked_only_on_request(workshop, scales, tmp_path, dwz):
    stripped, debug_file = workshop.split_debug_file(scales)
    served = [place(debug_file, workshop / "served/scales.debug")]
    if dwz:
        workshop.run("cp served/scales.debug sibling")
        workshop.run("dwz -m served/common.debug -M /absent/common served/scales.debug sibling")
        served.append(workshop / "served/common.debug")
    ask = [DVERG, "symbolize", "--json", stripped, hex(marks.deepest_address(scales))]

    with Debuginfod(workshop / "served", tmp_path) as server:
        for file in served:
            server.wait_until_serving(elf.build_id(file))
        server.forget_requests()
        [unasked] = json_lines(server.run_client(*ask))
        assert unasked["frames"] == []
        assert server.requests() == []

        [asked] = json_lines(server.run_client(*ask, "--debuginfod"))
        assert marks.chain(asked) == "clamp@mark < scale@clamp < weigh@scale"
        assert server.requests() == [f"/buildid/{elf.build_id(file)}/debuginfo" for file in served]


def test_debuginfod_without_the_file_leaves_the_symbols(workshop, scales, tmp_path):
    served = place(workshop.compile("g++ -g shapes.cc"), workshop / "served/shapes")
    binary = workshop.objcopy(scales, "--strip-debug", "symbols-only")
    with Debuginfod(served.parent, tmp_path) as server:
        server.wait_until_serving(elf.build_id(served))
        result = server.run_client(DVERG, "symbolize", "--json", "--debuginfod", binary, "weigh")
    assert marks.chain(json_lines(result)[0]) == "weigh@?"
    assert "no debug info" in result.stderr
    assert "(debuginfod: " in result.stderr
