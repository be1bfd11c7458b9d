"""Inputs past the limits, for the tests and the benchmark, and the commands that meet them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.extremes import bombs, captures, shapes
from bench.extremes.writer import FUNCTION_SIZE, TEXT, TEXT_SIZE

# They run in the folder that `Extreme.write` fills, with `addresses` on stdin.
SYMBOLIZE, TYPES, VARS, STACKS = "symbolize input", "types input", "vars input f", "stacks input"
LAYOUT = "layout input s --expand"
ON_BINARIES = (
    SYMBOLIZE, "addr2line -Cfie input", "llvm-symbolizer --obj=input", "symbolize --log log",
    "info input", *(f"dump input {table}" for table in ("units", "entries", "lines", "frames")),
    TYPES, *(f"types input --to {form} -o output" for form in ("ctf", "btf", "c")),
    "pahole --btf_encode_detached=output input", "layout input", LAYOUT, "lines input f", VARS,
    "probe input f", "accesses input --all", "stacks recording", "fields recording",
    "profile -o output recording", "index input")
ON_CAPTURES = (STACKS, "stacks --format folded input", "info input", "profile -o output input")
ON_TYPES = (TYPES, LAYOUT)


class Extreme(NamedTuple):
    """With the command that it is hardest on, its exit status, and a part of its messages."""

    make: Callable[[], bytes]
    command: str
    status: int = 0
    message: str = ""

    @property
    def name(self) -> str:
        return self.make.__name__

    @property
    def all_commands(self) -> tuple[str, ...]:
        if self.make.__module__ == captures.__name__:
            return ON_CAPTURES
        if self.make is bombs.gzip_stream:
            return (*ON_TYPES, "profile -o output --baseline input recording")
        return ON_TYPES if self.name.startswith("ctf") else ON_BINARIES

    def write(self, folder: Path) -> None:
        binary, functions = folder / "input", range(TEXT, TEXT + TEXT_SIZE, FUNCTION_SIZE)
        binary.write_bytes(self.make())
        (folder / "addresses").write_text("".join(f"{each:#x}\n" for each in functions))
        (folder / "log").write_text(f"{binary}[{TEXT + 2:#x}]\n")
        (folder / "recording").write_bytes(captures.recording_of(str(binary)))


_PAST, _INFLATES = "which is past the limit", "the compressed data inflates to more than"
_SHARED, _CYCLE = "too many entries share these bytes", "the entry's origins form a cycle"
_SCOPES, _TYPES, _MEMBERS = "scopes nest too deeply", "types nest too deeply", "too many members"
_CTF = "types input --to ctf -o output"

ALL = [
    Extreme(bombs.zlib_section, SYMBOLIZE, 0, _PAST),
    Extreme(bombs.zstd_section, SYMBOLIZE, 0, _PAST),
    Extreme(bombs.sections_of_one_stream, SYMBOLIZE, 2, _PAST),
    Extreme(bombs.sections_of_the_same_bytes, SYMBOLIZE, 2, _PAST),
    Extreme(bombs.relocations_of_the_same_bytes, VARS, 2, _PAST),
    Extreme(bombs.mini_debug_info, SYMBOLIZE, 0, _INFLATES),
    Extreme(bombs.gzip_stream, TYPES, 2, _INFLATES),
    Extreme(bombs.ctf_dictionary, TYPES, 2, _PAST),
    Extreme(bombs.ctf_archive, TYPES, 2, _PAST),
    Extreme(bombs.cpp_names, SYMBOLIZE),
    Extreme(bombs.rust_names, SYMBOLIZE),
    Extreme(bombs.names_of_200_kb, SYMBOLIZE),
    Extreme(bombs.silent_name, SYMBOLIZE),
    Extreme(bombs.silent_rust_name, SYMBOLIZE),
    Extreme(bombs.deep_names, SYMBOLIZE),
    Extreme(shapes.origin_cycle, SYMBOLIZE, 0, _CYCLE),
    Extreme(shapes.specification_cycle, SYMBOLIZE, 0, _CYCLE),
    Extreme(shapes.sibling_cycle, SYMBOLIZE, 0, "the data ends in the middle of a record"),
    Extreme(shapes.typedef_cycle, _CTF),
    Extreme(shapes.pointer_cycle, _CTF),
    Extreme(shapes.member_cycle, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.base_cycle, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.import_cycle, VARS),
    Extreme(shapes.import_chain, TYPES),
    Extreme(shapes.links_to_itself, SYMBOLIZE, 0, "is missing or of another build"),
    Extreme(shapes.deep_blocks, VARS, 2, "blocks nest too deeply"),
    Extreme(shapes.deep_inlines, SYMBOLIZE, 0, "inlined calls nest too deeply"),
    Extreme(shapes.deep_functions, _CTF, 0, _SCOPES),
    Extreme(shapes.deep_namespaces, SYMBOLIZE, 0, _SCOPES),
    Extreme(shapes.deep_classes, TYPES, 0, _SCOPES),
    Extreme(shapes.deep_pointers, TYPES, 0, _TYPES),
    Extreme(shapes.deep_typedefs, LAYOUT, 2, _TYPES),
    Extreme(shapes.deep_members, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.deep_unnamed_members, LAYOUT, 2, _TYPES),
    Extreme(shapes.doubling_members, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.doubling_unnamed_members, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.doubling_bases, LAYOUT, 2, _MEMBERS),
    Extreme(shapes.doubling_prototypes, LAYOUT),
    Extreme(shapes.deep_expressions, VARS, 0, "the expression takes too many steps"),
    Extreme(shapes.many_sections, SYMBOLIZE),
    Extreme(shapes.many_relocated_sections, SYMBOLIZE, 0, "too many sections have this name"),
    Extreme(shapes.symbols_at_one_address, "addr2line -Cfie input"),
    Extreme(shapes.nested_symbols, SYMBOLIZE),
    Extreme(shapes.overlapping_units, SYMBOLIZE, 0, "too many units claim one address"),
    Extreme(shapes.units_of_one_range_list, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.units_of_one_line_table, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.units_of_one_file_table, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.overlapping_abbreviations, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.functions_of_one_range_list, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.inlines_of_one_range_list, SYMBOLIZE, 0, _SHARED),
    Extreme(shapes.blocks_of_one_range_list, VARS),
    Extreme(shapes.variables_of_one_location_list, VARS, 0, _SHARED),
    Extreme(shapes.types_of_one_long_name, TYPES, 0, _SHARED),
    Extreme(shapes.many_variables, VARS, 0, "too many variables to list"),
    Extreme(shapes.many_inlines, SYMBOLIZE),
    Extreme(shapes.functions_at_one_address, VARS, 0, "have one address"),
    Extreme(shapes.rows_at_one_address, VARS),
    Extreme(shapes.many_members, LAYOUT),
    Extreme(shapes.many_definitions, TYPES),
    Extreme(captures.compressed_records, STACKS, 0, "the compressed records inflate past"),
    Extreme(captures.many_mappings, STACKS),
    Extreme(captures.many_forks, STACKS, 0, "processes have too many mappings"),
    Extreme(captures.fork_cycle, STACKS),
    Extreme(captures.many_threads, STACKS),
    Extreme(captures.notes_of_the_same_bytes, STACKS),
]
