"""Modules and symbolizing, against the marks in the code and against the command."""

import ctypes
import dataclasses
import gc
import os
import pickle
import shutil
from array import array

import pytest
from support import elf, marks
from support.command import symbolize

import dverg


def chain(location):
    return marks.chain(dataclasses.asdict(location))


@pytest.fixture
def symbolizer(scales):
    return dverg.Symbolizer(dverg.Module(scales))


@pytest.fixture
def code(scales):
    text = elf.sections(scales)[".text"]
    return range(text.address, text.address + text.size)


@pytest.mark.parametrize("mark", marks.SCALES)
def test_chains(scales, symbolizer, mark):
    locations = symbolizer.symbolize(marks.addresses(scales, mark))
    assert set(map(chain, locations)) == marks.SCALES[mark]


def test_every_byte_equals_the_command(scales, symbolizer, code):
    keys = ("function", "file", "line", "column", "inlined")
    found = [(each.address, [[getattr(frame, key) for key in keys] for frame in each.frames])
             for each in symbolizer.symbolize(code)]
    assert found == [(int(each["address"], 16), [[frame[key] for key in keys]
                                                 for frame in each["frames"]])
                     for each in symbolize(scales, code)]


def test_options(scales, symbolizer):
    address = marks.deepest_address(scales)
    [flat] = symbolizer.symbolize([address], inlines=False, lines=False)
    [frame] = flat.frames
    assert (frame.function, frame.file, frame.line) == ("weigh", None, None)
    [full] = symbolizer.symbolize([address + 1], return_addresses=True, declarations=True)
    assert full.function_address == symbolizer.module.symbols_named("weigh")[0].address
    assert full.frames[-1].declaration_file.endswith("scales.c")
    assert full.frames[-1].declaration_line == full.frames[-1].line - 2


def test_data_and_the_unknown(symbolizer):
    [readings] = symbolizer.module.symbols_named("readings")
    data, nothing = symbolizer.symbolize([readings.address + 4, 2**64 - 1])
    assert (data.frames, data.symbol, readings.size) == ((), readings, 64)
    assert symbolizer.symbol_at(readings.address) == readings
    assert repr(nothing) == "Location(address=0xffffffffffffffff)"


@pytest.mark.parametrize("make", [
    tuple, iter, lambda code: array("Q", code), lambda code: array("I", code),
    lambda code: array("q", code), lambda code: memoryview(array("Q", code[::-1]))[::-1],
    lambda code: (ctypes.c_uint64.__ctype_be__ * len(code))(*code)])
def test_any_iterable(symbolizer, code, make):
    assert list(symbolizer.symbolize(make(code))) == list(symbolizer.symbolize(list(code)))


@pytest.mark.parametrize("addresses, error", [
    ([-1], OverflowError), ([2**64], OverflowError), (array("q", [-1]), OverflowError),
    ([1.0], TypeError), (array("d", [1]), TypeError), (["1"], TypeError), (bytes(8), TypeError),
    (7, TypeError), (None, TypeError), ((1 // each for each in [1, 0]), ZeroDivisionError)])
def test_bad_addresses(symbolizer, addresses, error):
    with pytest.raises(error):
        symbolizer.symbolize(addresses)


def test_bad_options(scales, symbolizer):
    with pytest.raises(ValueError, match="'short' is not one of: qualified linkage bare"):
        symbolizer.symbolize([], names="short")
    with pytest.raises(TypeError):
        dverg.Module(scales, debug_dirs="/one/folder")
    with pytest.raises(ValueError):
        dverg.Module(f"{scales}\0.other")


def test_locations_are_a_sequence(symbolizer, code):
    for size in (0, 1, 64, 65, 128, len(code)):
        assert [each.address for each in symbolizer.symbolize(code[:size])] == list(code[:size])
    locations = symbolizer.symbolize(code)
    every = list(locations)
    for index in (0, -1, -len(code), slice(3, 90, 7), slice(None, None, -1), slice(9, 2)):
        assert locations[index] == every[index]
    for index in (len(code), -len(code) - 1):
        with pytest.raises(IndexError):
            locations[index]
    assert pickle.loads(pickle.dumps(every)) == every


def test_results_outlive_their_module(scales):
    locations = dverg.Symbolizer(dverg.Module(scales)).symbolize(marks.addresses(scales, 2))
    gc.collect()
    [location] = locations
    del locations
    assert chain(location) == "weigh@mark"


def test_names_that_are_not_utf8(scales, workshop):
    renamed = os.fsdecode(b"caf\xe9")
    copy = workshop.objcopy(scales, f"--strip-debug --redefine-sym weigh={renamed}", renamed)
    module = dverg.Module(os.fsencode(copy))
    [symbol] = module.symbols_named(renamed)
    assert dverg.Symbolizer(module).symbolize([symbol.address])[0].frames[0].function == renamed
    assert module.path == str(copy)


def test_debug_file_and_warnings(scales, workshop):
    stripped, debug_file = workshop.split_debug_file(scales)
    bare = dverg.Module(stripped)
    assert dverg.Symbolizer(bare).symbolize(marks.addresses(scales, 2))[0].frames == ()
    assert bare.info().dwarf_file is None
    assert [each.code for each in bare.take_warnings()] == ["missing_file"]
    assert bare.take_warnings() == []

    module = dverg.Module(stripped, debug_file=debug_file, prefix_map={workshop.folder: "/src"})
    [location] = dverg.Symbolizer(module).symbolize(marks.addresses(scales, 2))
    assert location.frames[0].file == "/src/scales.c"
    assert [each.path for each in module.debug_files() if each.taken] == [str(debug_file)]
    assert (module.info().machine, module.info().address_size) == ("x86-64", 8)


def test_errors(tmp_path):
    (tmp_path / "text").write_text(100 * "text")
    for name, code in (("absent", "missing_file"), ("text", "wrong_format")):
        with pytest.raises(dverg.Error, match=name) as raised:
            dverg.Module(tmp_path / name)
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.code, error.file) == (code, str(tmp_path / name))


def test_cache(scales, tmp_path, code):
    cache = dverg.ModuleCache(memory_budget=0)
    module = cache.open(scales)
    assert cache.open(scales, build_id=module.info().build_id) == module
    assert cache.open(shutil.copy(scales, tmp_path)) != module
    with pytest.raises(dverg.Error) as raised:
        cache.open(scales, build_id="00")
    assert raised.value.code == "mismatch"
    locations = dverg.Symbolizer(module).symbolize(code)
    size = module.memory_use()
    del module, raised
    assert (cache.usage().pinned_modules, cache.usage().pinned_bytes) == (1, size)
    del locations
    assert cache.usage().modules == 0


def test_index(scales, symbolizer, code):
    index = dverg.write_index(scales)
    assert (index.size, index.dwarf_file) == (os.path.getsize(index.path), str(scales))
    module = dverg.Module(scales)
    assert list(dverg.Symbolizer(module).symbolize(code)) == list(symbolizer.symbolize(code))
    assert index.path in [each.path for each in module.debug_files() if each.taken]
    assert dverg.list_indexes() == dverg.clear_index(scales) == (index,)
    assert dverg.list_indexes() == ()


def test_thread_limit():
    before = dverg.thread_limit()
    dverg.set_thread_limit(1)
    assert dverg.thread_limit() == 1
    dverg.set_thread_limit(0)
    assert dverg.thread_limit() == before
