"""An index changes no answer, and is ignored unless it was written for the very files at hand."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import elf, marks, perf_data
from support.command import BUILD, address_lines, dverg, json_lines, only_line, run
from support.workshop import LINKERS, place


@pytest.fixture(autouse=True)
def folder(isolated_environment, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/dverg"


def index(*arguments):
    return Path(json_lines(dverg("index", "--json", *arguments))[0]["path"])


def verdict(binary, *flags):
    """Returns "taken", or why `dverg info` says that the index was refused."""
    [info] = json_lines(dverg("info", "--json", *flags, binary))
    [attempt] = [each for each in info["debug_files"] if each["method"] == "index"]
    return "taken" if attempt["taken"] else attempt["reason"]


def assert_index_agrees(binary, *prefix_map):
    """Compares the two at every byte of code, where the index alone must answer."""
    index(binary)
    counts = json.loads(run(BUILD / "bin/dverg_index_checker", binary, *prefix_map).stdout)
    assert counts["addresses"] > 100 and not counts["read_dwarf"]
    return counts


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -g", "gcc -O2 -gdwarf-4 -gsplit-dwarf", "gcc -O2 -g -flto", "gcc -O2 -g -gz",
    "clang-22 -O2 -g -gsplit-dwarf -fdebug-info-for-profiling", "powerpc-linux-gnu-gcc -O2 -g",
    "clang-22 -O2 -g -flto=thin -fbasic-block-sections=all -fuse-ld=lld",
    "gcc -O2 -g -ffunction-sections -nostdlib -r",
])
def test_c(workshop, compiler):
    binary = workshop.scales(compiler)
    assert_index_agrees(binary, workshop.folder, "/elsewhere")


@pytest.mark.parametrize("command", [
    "g++ -O2 -g shapes.cc", "clang++-22 -O2 -g -fdebug-types-section throws.cc",
    "g++ -O2 -g -c shapes.cc", "gcc -O2 -g hot_cold.c -Wl,--build-id=none",
    "gcc -O2 -g -ffunction-sections -Wl,--gc-sections discarded.c",
    f"clang-22 -O2 -g -ffunction-sections {LINKERS['lld']} -Wl,--icf=all twins.c",
    f"gcc -O2 -g -ffunction-sections {LINKERS['gold']} -Wl,--icf=all twins.c",
    "/usr/bin/rustc -g -O -Cpanic=abort -Clink-arg=-lc kettle.rs",
])
def test_other_programs(workshop, command):
    assert_index_agrees(workshop.compile(command))


def test_go(workshop):
    workshop.run("/usr/bin/go build -o program kettle.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    binary = workshop / "program"
    assert_index_agrees(binary)
    assert index("--threads=1", binary).read_bytes() == index("--threads=5", binary).read_bytes()


def test_variables(workshop):
    assert assert_index_agrees(workshop.compile("gcc -O2 -g ledger.c"))["variables"] > 0


def test_every_command_answers_from_it(workshop):
    binary = workshop.scales("gcc -O2 -g -no-pie")
    addresses = elf.function_addresses(binary)
    perf_data.write(workshop / "perf.data", binary, elf.sections(binary)[".text"], addresses)
    deepest = marks.deepest_address(binary)
    log = f"    #0 {deepest:#x} ({binary}+{deepest:#x}) (BuildId: {elf.build_id(binary)})\n"
    questions = [(["symbolize", "--json", binary], address_lines(addresses)),
                 (["addr2line", "-afiC", "-e", binary], address_lines(addresses)),
                 (["llvm-symbolizer", "--verbose", f"--obj={binary}"], address_lines(addresses)),
                 (["symbolize", "--log"], log),
                 (["stacks", "--json", workshop / "perf.data"], "")]
    expected = [dverg(*arguments, stdin=stdin).stdout for arguments, stdin in questions]
    assert [answer for answer in expected if "clamp" not in answer] == []

    written = index(binary)
    assert [dverg(*arguments, stdin=stdin).stdout for arguments, stdin in questions] == expected
    # Only an answer that comes from the index can have a name that the binary lacks.
    rename_in_index(written, b"clamp", b"cramp")
    for (arguments, stdin), answer in zip(questions, expected):
        assert dverg(*arguments, stdin=stdin).stdout == answer.replace("clamp", "cramp")
        assert dverg(*arguments, "--no-index", stdin=stdin).stdout == answer


def rename_in_index(path, old, new):
    """Edits an index of one page, as docs/index.md describes it."""
    data = path.read_bytes()
    header, body = data[:40], data[40:-4].replace(old, new)
    assert len(body) <= 4096
    crc = 0xffffffff
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82f63b78 * (crc & 1)
    path.write_bytes(header + body + crc.to_bytes(4, "little"))


def test_nothing_is_written_unless_asked(scales, folder):
    marks.chains(scales, marks.SCALES)
    assert "(index)" not in dverg("info", scales).stdout
    assert dverg("index", "--list").stdout == dverg("index", "--clear").stdout == ""
    assert not folder.parent.exists()


def test_list_and_clear(workshop, scales, folder):
    other = workshop.compile("gcc -g hot_cold.c", "two\nlines")
    written = json_lines(dverg("index", "--json", scales, other))
    assert [each["dwarf_file"] for each in written] == [str(scales), str(other)]
    assert written[0]["build_id"] == elf.build_id(scales)
    assert {Path(each["path"]): each["size"] for each in written} == {
        path: path.stat().st_size for path in folder.iterdir()}
    assert json_lines(dverg("index", "--list", "--json")) == written

    other.unlink()
    first, second = dverg("index", "--list").stdout.splitlines()
    assert first == f"{written[0]['path']}  {written[0]['size']} bytes  of {scales}"
    assert second.endswith("(ignored: the debug file is gone)")
    assert written[1]["path"] in only_line(dverg("index", "--clear", other).stdout)
    assert written[0]["path"] in only_line(dverg("index", "--clear").stdout)
    assert list(folder.iterdir()) == []


def test_clear_removes_damaged_and_unfinished_indexes_and_nothing_else(scales, folder):
    damaged = index(scales)
    damaged.write_bytes(b"")
    (folder / ".dverg-123-0").touch()
    others = {folder / name for name in ("notes", "notes.index", "notes-2027.index", ".dverg-rc")}
    for other in others:
        other.write_text("kept")
    (folder / "a.index").mkdir()
    assert str(damaged) in only_line(dverg("index", "--list").stdout)
    dverg("index", "--clear")
    assert set(folder.iterdir()) == {*others, folder / "a.index"}


def test_one_index_serves_a_binary_and_its_debug_file(workshop, scales):
    stripped, debug_file = workshop.split_debug_file(scales)
    written = index("--debug-file", debug_file, "--prefix-map", f"{workshop.folder}=/x", stripped)
    assert verdict(debug_file) == verdict(stripped, "--debug-file", debug_file) == "taken"
    assert run(BUILD / "bin/dverg_index_checker", debug_file).stdout
    dverg("index", "--clear", "--debug-file", debug_file, stripped)
    assert not written.exists()


def test_clear_finds_both_indexes_of_a_binary_that_was_stripped(workshop, scales, folder):
    index(scales)
    workshop.run("objcopy --only-keep-debug scales scales.debug")
    workshop.run("objcopy --strip-debug --add-gnu-debuglink=scales.debug scales")
    index(scales)
    assert len(dverg("index", "--clear", scales).stdout.splitlines()) == 2
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("build_id", ["none", "0x12345678"])
def test_a_changed_file_makes_it_stale(workshop, folder, build_id):
    binary = workshop.compile(f"gcc -O2 -g scales.c balance.c -Wl,--build-id={build_id}")
    address = hex(marks.deepest_address(binary))
    index(binary)
    before = binary.stat()
    elf.overwrite(binary, binary.read_bytes().index(b"clamp\0"), b"cramp")
    os.utime(binary, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "cramp" in dverg("symbolize", binary, address).stdout
    assert verdict(binary) == "the debug file has changed since it was written"
    assert [index(binary)] == list(folder.iterdir())
    assert verdict(binary) == "taken"


def test_split_files_that_come_go_or_change(workshop):
    binary = workshop.scales("clang-22 -O2 -g -gsplit-dwarf")
    hidden = place(workshop / "scales.dwo", workshop / "store/scales.dwo")
    warning = only_line(dverg("index", binary).stderr)
    assert "scales.dwo" in warning
    assert only_line(dverg("symbolize", binary, "weigh").stderr) == warning
    assert verdict(binary) == "taken"
    assert "split DWARF" in verdict(binary, "--debug-dir", hidden.parent)

    for change in (lambda: shutil.copy(hidden, workshop.folder), (workshop / "balance.dwo").touch,
                   lambda: workshop.run("llvm-dwp-22 -o scales.dwp scales.dwo balance.dwo"),
                   (workshop / "scales.dwp").unlink):
        change()
        assert "split DWARF" in verdict(binary)
        assert marks.chains(binary, marks.SCALES) == marks.SCALES
        assert_index_agrees(binary)


def test_an_alt_file_that_goes_and_comes(workshop, scales):
    shutil.copy(scales, workshop / "sibling")
    workshop.run("dwz -m common.debug -M common.debug scales sibling")
    assert_index_agrees(scales)
    hidden = place(workshop / "common.debug", workshop / "store/common.debug")
    assert "alt file" in verdict(scales)
    assert_index_agrees(scales)
    hidden.rename(workshop / "common.debug")
    assert "alt file" in verdict(scales)
    assert marks.chains(scales, marks.SCALES) == marks.SCALES


@pytest.mark.parametrize("offset, reason", [
    (0, "it is not an index"), (8, "its format, 127, is unknown"), (100, "it is damaged")])
def test_damage_is_named(scales, offset, reason):
    elf.overwrite(index(scales), offset, b"\x7f")
    assert verdict(scales) == reason
    assert marks.chains(scales, marks.SCALES) == marks.SCALES


def test_an_index_that_others_may_write_is_not_trusted(scales, folder):
    written = index(scales)
    assert (written.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)
    rename_in_index(written, b"clamp", b"cramp")
    written.chmod(0o620)
    assert "another user" in verdict(scales)
    assert marks.chains(scales, marks.SCALES) == marks.SCALES
    index(scales)
    assert verdict(scales) == "taken"
    folder.chmod(0o777)
    assert "another user" in only_line(dverg("index", scales, status=2).stderr)


@pytest.mark.parametrize("make", [os.symlink, os.link, lambda _, path: os.mkfifo(path)])
def test_nothing_is_read_or_written_through_its_name(workshop, scales, make):
    written = index(scales)
    written.unlink()
    precious = workshop / "precious"
    precious.write_text("kept")
    make(precious, written)
    assert verdict(scales) != "taken"
    index(scales)
    assert (precious.read_text(), verdict(scales)) == ("kept", "taken")


def test_the_default_folder(scales, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert index(scales).parent == Path.home() / ".cache/dverg"
    monkeypatch.delenv("HOME")
    assert "XDG_CACHE_HOME" in only_line(dverg("index", scales, status=2).stderr)


def test_a_bad_file_does_not_stop_the_others(workshop, scales):
    bare = workshop.compile("gcc hot_cold.c")
    result = dverg("index", bare, workshop / "scales.c", scales, status=2)
    assert "no debug info" in result.stderr and len(result.stderr.splitlines()) == 2
    assert str(scales) in only_line(result.stdout)


@pytest.mark.parametrize("arguments", [[], ["--list", "a"], ["--list", "--clear"],
                                       ["--debug-file=a", "b", "c"]])
def test_bad_usage(arguments):
    assert "--help" in dverg("index", *arguments, status=2).stderr
