"""Files that are cut short under a host, and a host that changes its working directory."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import elf, marks, perf_data, scenes
from support.command import run
from support.workshop import Workshop

import dverg

KINDS = ["plain", "debug file", "dwo", "alt", "index"]


@pytest.fixture
def copying():
    assert not dverg.copies_files()
    dverg.set_copies_files(True)
    yield
    dverg.set_copies_files(False)


def build(folder, kind):
    """Returns a binary, and an address in an inlined function. Moving it breaks absolute links."""
    workshop = Workshop(folder / "first")
    binary = workshop.scales("gcc -O2 -g" + " -gsplit-dwarf" * (kind == "dwo"))
    address = marks.deepest_address(binary)
    if kind == "alt":
        workshop.run("dwz -m shared", binary, workshop.scales(name="twin"))
    if kind == "debug file":
        workshop.objcopy(binary, "--only-keep-debug", "scales.debug")
        workshop.objcopy(binary, "--strip-all --add-gnu-debuglink=scales.debug", "scales")
    binary = workshop.folder.rename(folder / "moved") / "scales"
    if kind == "index":
        dverg.write_index(binary)
    return binary, address


def answers(module, address):
    return (list(dverg.Symbolizer(module).symbolize([address])),
            dverg.Probes(module).define("weigh $params"))


def resident_bytes():
    return int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_keeps_its_answers_and_is_counted(tmp_path, copying, kind):
    binary, address = build(tmp_path, kind)
    copied = dverg.Module(binary)
    dverg.Symbolizer(copied).symbolize([address])
    dverg.Probes(copied).define("weigh $params")
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    dverg.set_copies_files(False)
    mapped = dverg.Module(binary)
    expected = answers(mapped, address)
    files = {binary, *(Path(each.path) for each in mapped.debug_files() if each.taken)}
    assert len(files) > 1 or kind == "plain"
    assert copied.memory_use() - mapped.memory_use() >= sum(
        file.stat().st_size for file in files) - 512
    for file in files:
        os.truncate(file, 0)
    assert answers(copied, address) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_relative_path_outlasts_a_change_of_directory(tmp_path, monkeypatch, kind):
    binary, address = build(tmp_path, kind)
    monkeypatch.chdir(binary.parent)
    module = dverg.Module("scales")
    monkeypatch.chdir("/")
    assert answers(module, address) == answers(dverg.Module(binary), address)
    assert module.take_warnings() == []
    assert any(each.method == "index" and each.taken for each in module.debug_files()) == (
        kind == "index")


def test_a_recording_is_copied_piece_by_piece(tmp_path, scales, copying):
    path = perf_data.write(tmp_path / "perf.data", scales, elf.sections(scales)[".text"],
                           marks.addresses(scales, 2) * 20_000)
    copied = dverg.Stacks(path).render("folded")
    dverg.set_copies_files(False)
    assert dverg.Stacks(path).render("folded") == copied
    dverg.set_copies_files(True)
    stacks = dverg.Stacks(path)
    os.truncate(path, path.stat().st_size - 100_000)
    with pytest.raises(dverg.Error, match="cut short while it was read"):
        stacks.render("folded")


def test_the_holes_of_a_core_cost_nothing(tmp_path, scenery, copying):
    program, core = shutil.copy(scenery, tmp_path), tmp_path / "core"
    with scenes.playing(program, "threads") as process:
        run("gdb", "-nx", "-batch", "--readnever", "-p", process.pid, "-ex", f"gcore {core}")
    expected = dverg.Stacks(core).render("text")
    os.truncate(core, 8 << 30)
    before = resident_bytes()
    stacks = dverg.Stacks(core)
    assert resident_bytes() - before < 1 << 30
    os.truncate(core, 0)
    assert stacks.render("text") == expected and b"worker" in expected


@pytest.mark.parametrize("call", ["map", "map_anonymous", "unmap"])
def test_a_range_that_ends_before_it_begins(scales, call):
    rest = (0, dverg.Module(scales)) if call == "map" else ()
    with pytest.raises(dverg.Error, match="before it begins"):
        getattr(dverg.AddressSpaceBuilder(), call)(0x2000, 0x1000, *rest)
