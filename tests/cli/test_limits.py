"""Inputs past the limits, in 2 GB of address space. Their times are in the benchmark."""

import os

import pytest

from bench import extremes
from bench.extremes import bombs, captures, shapes, writer
from support.command import DVERG, functions, json_lines, run, symbolize
from support.library import sanitizers
from support.stepper import IS_WIDE

# Those that take a second or more.
SLOW = {bombs.gzip_stream, bombs.rust_names, bombs.cpp_names, bombs.names_of_200_kb,
        shapes.many_sections, shapes.many_relocated_sections, shapes.symbols_at_one_address,
        shapes.nested_symbols, shapes.overlapping_units, shapes.functions_at_one_address,
        shapes.deep_functions, shapes.units_of_one_line_table, shapes.types_of_one_long_name,
        shapes.many_definitions, shapes.import_chain, shapes.units_of_one_range_list,
        shapes.units_of_one_file_table,
        captures.compressed_records, captures.many_mappings,
        captures.many_forks, captures.many_threads}


def cases(chosen):
    return pytest.mark.parametrize("extreme", chosen, ids=lambda extreme: extreme.name)


def confined(folder, command, stack_kb=8192, **options):
    """Workers get the same stack. Sanitizers need more of both."""
    bounds = [] if sanitizers() else ["prlimit", f"--as={2 << 30}", f"--stack={stack_kb << 10}",
                                      "taskset", "--cpu-list", two_cores()]
    result = run(*bounds, DVERG, *command.split(), cwd=folder,
                 stdin=(folder / "addresses").read_text(), **options)
    assert "out of memory" not in result.stderr, command
    return result


def two_cores():
    """Each thread reserves address space."""
    return ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))


@cases([each for each in extremes.ALL if IS_WIDE or each.make not in SLOW])
def test_says_why(tmp_path, extreme):
    extreme.write(tmp_path)
    assert extreme.message in confined(tmp_path, extreme.command, status=extreme.status).stderr


@cases([each for each in extremes.ALL if IS_WIDE or each.make is bombs.deep_names])
def test_no_command_fails_on_a_small_stack(tmp_path, extreme):
    extreme.write(tmp_path)
    for command in extreme.all_commands:
        assert confined(tmp_path, command, stack_kb=256, status=None).returncode in (0, 1, 2)


def names_as_shown(tmp_path, names):
    (tmp_path / "input").write_bytes(bombs.named(names))
    addresses = [writer.TEXT + writer.FUNCTION_SIZE * index for index in range(len(names))]
    return [functions(answer)[0] for answer in symbolize(tmp_path / "input", addresses)]


def test_names_within_the_limits_are_as_binutils_spells_them(tmp_path):
    names = [bombs.cpp_name(levels=8), bombs.cpp_name(levels=9), "_Z20000" + "x" * 20_000 + "v",
             bombs.cpp_name(levels=7) + "Dp1b", "_RNvC1a14CFGSimplify_it"]
    spelled = run("c++filt", "--no-recurse-limit", "--no-verbose", *names).stdout.splitlines()
    assert not set(names) & set(spelled)
    assert names_as_shown(tmp_path, names) == spelled


def test_names_past_the_limits_stay_mangled(tmp_path):
    names = [bombs.cpp_name(), bombs.rust_name(), bombs.cpp_name(levels=12)]
    assert names_as_shown(tmp_path, names) == names


def test_the_innermost_of_a_thousand_blocks_is_seen(tmp_path):
    dwarf = writer.Dwarf()
    dwarf.open_function()
    for level in range(1000):
        dwarf.open("block", low=writer.TEXT, length=writer.FUNCTION_SIZE)
        dwarf.add("variable", name=f"v{level}", type=dwarf.integer, location=b"\x55")
    (tmp_path / "input").write_bytes(dwarf.program())
    found = json_lines(run(DVERG, "vars", "--json", tmp_path / "input", "f"))
    assert {each["name"] for each in found} == {"p", *(f"v{level}" for level in range(1000))}
