"""DWARF with cycles, nesting 100,000 deep, huge counts, and parts that many entries share."""

import struct
from collections.abc import Callable

from bench.extremes.writer import (CODE, CPP, FUNCTION_SIZE, RELA, RELOCATABLE, TEXT, TEXT_SIZE,
                                   Dwarf, Section, Symbol, Value, line_table, program, uleb)

MANY = 100_000


def _with_type(make: Callable[[Dwarf], int], language: int = CPP) -> bytes:
    """`make` gives the type of the member of `struct s`, to which the parameter of `f` points."""
    dwarf = Dwarf(language)
    dwarf.open_function(dwarf.record("s", make(dwarf)))
    return dwarf.program()


def _chain(levels: int, link: Callable[[Dwarf, int, int], int]) -> bytes:
    def make(dwarf: Dwarf) -> int:
        last = dwarf.integer
        for level in range(levels):
            last = link(dwarf, level, last)
        return last
    return _with_type(make)


def _in_function(tag: str, nested: bool, sections: dict[str, bytes] | None = None,
                 count: int = MANY, /, **attributes: Value) -> bytes:
    dwarf = Dwarf()
    callee = dwarf.add("function", name="g")
    dwarf.open_function()
    if tag in ("inlined", "variable"):
        attributes |= {"origin": callee} if tag == "inlined" else {"type": dwarf.integer}
    for _ in range(count):
        dwarf.add(tag, nested, **attributes)
    dwarf.close(count if nested else 0)
    return program(dwarf.sections(sections))


def _range_list() -> bytes:
    return b"".join(struct.pack("<QQ", at, at + 1) for at in range(MANY)) + bytes(16)


def _linked_to_itself(link: str) -> bytes:
    dwarf = Dwarf(CPP)
    dwarf.add("function", low=TEXT, length=FUNCTION_SIZE, **{link: dwarf.here})
    dwarf.open("struct", name="s", size=4, **{link: dwarf.here})
    return dwarf.program()


def origin_cycle() -> bytes:
    return _linked_to_itself("origin")


def specification_cycle() -> bytes:
    return _linked_to_itself("specification")


def sibling_cycle() -> bytes:
    dwarf = Dwarf()
    dwarf.open("struct", name="t", size=4, sibling=dwarf.here)
    dwarf.close()
    dwarf.open_function()
    return dwarf.program()


def typedef_cycle() -> bytes:
    return _with_type(lambda dwarf: dwarf.add("typedef", name="t", type=dwarf.here))


def pointer_cycle() -> bytes:
    return _with_type(lambda dwarf: dwarf.add("pointer", size=8, type=dwarf.here))


def member_cycle() -> bytes:
    return _with_type(lambda dwarf: dwarf.record("t", dwarf.here, dwarf.here))


def _derived(dwarf: Dwarf, level: int, base: int) -> int:
    offset = dwarf.open("struct", name=f"t{level}", size=4)
    for _ in range(2):
        dwarf.add("base_class", type=base, offset=0)
    dwarf.close()
    return offset


def base_cycle() -> bytes:
    return _with_type(lambda dwarf: _derived(dwarf, 0, dwarf.here))


def import_cycle() -> bytes:
    dwarf = Dwarf(CPP)
    for _ in range(2):
        dwarf.add("imported_unit", imports=11)
    namespace = dwarf.open("namespace", name="n")
    dwarf.add("using", imports=namespace)
    dwarf.close()
    dwarf.add("using", imports=namespace)
    dwarf.open_function()
    return dwarf.program()


def import_chain() -> bytes:
    dwarf = Dwarf()
    dwarf.open_function()
    last = 11
    for _ in range(MANY):
        dwarf.start_unit("partial_unit")
        root = len(dwarf.info) - 1
        for _ in range(2):
            dwarf.add("imported_unit", imports=last)
        last = root
    dwarf.start_unit(name="b.c")
    dwarf.add("imported_unit", imports=last)
    return dwarf.program()


def links_to_itself() -> bytes:
    """As its debug file, its alt file and its split file, if it is saved as `input`."""
    dwarf = Dwarf(split_name="input", split_id=1)
    dwarf.open_function()
    note = struct.pack("<III4s", 4, 20, 3, b"GNU") + b"i" * 20
    return program([*dwarf.sections(), Section(".note.gnu.build-id", note, kind=7),
                    Section(".gnu_debuglink", b"input".ljust(12, b"\0")),
                    Section(".gnu_debugaltlink", b"input\0" + b"i" * 20)])


def deep_blocks() -> bytes:
    return _in_function("block", True, low=TEXT, length=FUNCTION_SIZE)


def deep_inlines() -> bytes:
    return _in_function("inlined", True, low=TEXT, length=FUNCTION_SIZE)


def deep_functions() -> bytes:
    return _in_function("function", True, name="g", low=TEXT, length=FUNCTION_SIZE)


def _deep_scopes(tag: str, **attributes: Value) -> bytes:
    dwarf = Dwarf(CPP)
    for _ in range(MANY):
        dwarf.open(tag, **attributes)
    dwarf.open_function()
    return dwarf.program()


def deep_namespaces() -> bytes:
    return _deep_scopes("namespace", name="n")


def deep_classes() -> bytes:
    return _deep_scopes("struct", name="c", size=1)


def deep_pointers() -> bytes:
    return _chain(MANY, lambda dwarf, _, last: dwarf.add("pointer", size=8, type=last))


def deep_typedefs() -> bytes:
    return _chain(MANY, lambda dwarf, n, last: dwarf.add("typedef", name=f"t{n}", type=last))


def deep_members() -> bytes:
    return _chain(MANY, lambda dwarf, level, last: dwarf.record(f"t{level}", last))


def deep_unnamed_members() -> bytes:
    return _chain(MANY, lambda dwarf, _, last: dwarf.record("", last))


def doubling_members() -> bytes:
    return _chain(100, lambda dwarf, level, last: dwarf.record(f"t{level}", last, last))


def doubling_unnamed_members() -> bytes:
    return _chain(100, lambda dwarf, _, last: dwarf.record("", last, last))


def doubling_bases() -> bytes:
    return _chain(100, _derived)


def doubling_prototypes() -> bytes:
    def link(dwarf: Dwarf, _: int, last: int) -> int:
        prototype = dwarf.open("prototype", type=last)
        dwarf.add("parameter", type=last)
        dwarf.close()
        return dwarf.add("pointer", size=8, type=prototype)
    return _chain(100, link)


def _located(*expressions: bytes) -> bytes:
    dwarf = Dwarf()
    dwarf.open_function()
    for index, expression in enumerate(expressions):
        dwarf.add("variable", name=f"v{index}", type=dwarf.integer, location=expression)
    return dwarf.program()


def deep_expressions() -> bytes:
    """Entry values within each other, loads of loads, doubling sums, a loop, and pieces."""
    heads, size = [], 1
    for _ in range(MANY):
        heads.append(b"\xa3" + uleb(size))
        size += len(heads[-1])
    return _located(b"".join(reversed(heads)) + b"\x55\x9f", b"\x75\0" + b"\x06" * MANY,
                    b"\x75\0" + b"\x12\x1e" * 100, b"\x2f\xfd\xff", b"\x55\x93\x01" * MANY)


def many_sections() -> bytes:
    code = b"\xc3"
    return program([Section(f".text.{index}", code, flags=CODE, address=2 * TEXT + index)
                    for index in range(2 * MANY)])


def many_relocated_sections() -> bytes:
    info, *others = Dwarf().sections()
    nothing = bytes(24)
    return program([*(info._replace(data=bytes(bytearray(info.data))) for _ in range(MANY)),
                    *(Section(".rela", bytes(bytearray(nothing)), RELA, link=2, info=4 + index)
                      for index in range(MANY)), *others], kind=RELOCATABLE)


def symbols_at_one_address() -> bytes:
    return program(symbols=[Symbol("f", TEXT, TEXT_SIZE),
                            *(Symbol(f"f{index}", TEXT, TEXT_SIZE) for index in range(MANY))])


def nested_symbols() -> bytes:
    return program(symbols=[Symbol("f"), *(Symbol(f"f{at}", TEXT + at, TEXT_SIZE - at)
                                           for at in range(1, MANY))])


def _many_units(sections: dict[str, bytes] | None = None, **root: Value) -> bytes:
    dwarf = Dwarf()
    dwarf.open_function()
    for _ in range(MANY):
        dwarf.start_unit("unit", 0, **root)
    return program(dwarf.sections(sections))


def overlapping_units() -> bytes:
    return _many_units(low=TEXT, length=TEXT_SIZE)


def units_of_one_range_list() -> bytes:
    return _many_units({"ranges": _range_list()}, low=TEXT, ranges=0)


def units_of_one_line_table() -> bytes:
    return _many_units({"line": line_table(b"\x21" * MANY)}, lines=0)


def units_of_one_file_table() -> bytes:
    return _many_units({"line": line_table(files=MANY)}, lines=0)


def overlapping_abbreviations() -> bytes:
    """Each unit's table starts one abbreviation later, and all end with those that are used."""
    dwarf = Dwarf()
    dwarf.open_function()
    for index in range(MANY):
        dwarf.start_unit("unit", 7 * index)
    unused = b"".join(uleb(20_000 + index) + b"\x24\0\0\0" for index in range(MANY))
    return dwarf.program(abbrev=unused + dwarf.abbreviations() + b"\0")


def functions_of_one_range_list() -> bytes:
    return _in_function("function", False, {"ranges": _range_list()}, name="g", ranges=0)


def inlines_of_one_range_list() -> bytes:
    return _in_function("inlined", False, {"ranges": _range_list()}, ranges=0)


def blocks_of_one_range_list() -> bytes:
    return _in_function("block", False, {"ranges": _range_list()}, ranges=0)


def variables_of_one_location_list() -> bytes:
    locations = b"".join(struct.pack("<QQHB", at, at + 1, 1, 0x50 + at % 2) for at in range(MANY))
    return _in_function("variable", False, {"loc": locations + bytes(16)}, 8000, name="v",
                        locations=0)


def many_variables() -> bytes:
    return _located(*[b"\x55"] * MANY)


def many_inlines() -> bytes:
    return _in_function("inlined", False, low=TEXT, length=FUNCTION_SIZE)


def functions_at_one_address() -> bytes:
    return _in_function("function", False, name="f", low=TEXT, length=TEXT_SIZE)


def rows_at_one_address() -> bytes:
    dwarf = Dwarf()
    dwarf.open_function()
    return dwarf.program(line=line_table(b"\x13" * (10 * MANY)))


def many_members() -> bytes:
    dwarf = Dwarf()
    record = dwarf.open("struct", name="s", size=8 * MANY)
    for index in range(MANY):
        dwarf.add("member", name=f"m{index}", type=dwarf.integer, offset=8 * index)
    dwarf.close()
    dwarf.open_function(record)
    return dwarf.program()


def many_definitions() -> bytes:
    """Each unit has its own `struct s`, and a struct that points to it."""
    dwarf = Dwarf()
    dwarf.open_function()
    for index in range(MANY // 2):
        dwarf.start_unit(name="b.c")
        record = dwarf.record("s", dwarf.add("base", name=f"i{index}", size=4, encoding=5))
        dwarf.record("t", dwarf.add("pointer", size=8, type=record))
    return dwarf.program()


def types_of_one_long_name() -> bytes:
    """Each name is the one before without its first letter."""
    dwarf = Dwarf()
    for index in range(MANY):
        dwarf.add("typedef", shared_name=index, type=dwarf.integer)
    dwarf.open_function()
    return dwarf.program(str=b"n" * 1_000_000 + b"\0")
