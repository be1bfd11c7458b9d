"""dverg types and dverg layout on DWARF that is damaged, missing or bare."""

import pytest

from support.command import dverg, json_lines, only_line

LOST = "units were damaged or missing, and lost types"


def write_units(workshop, *names):
    for name in names:
        (workshop / f"{name}.c").write_text(
            f"#include <stdio.h>\nstruct {name} {{ char c; FILE f; }} {name};"
            "__attribute__((weak)) int main(int count, char** words) { return count; }")
    return [f"{name}.c" for name in names]


def assert_fails(binary, cause):
    result = binary.with_name("result")
    for command in (["types"], ["types", "--to", "ctf", "-o", result], ["layout"],
                    ["layout", "--diff", binary]):
        assert cause in only_line(dverg(*command, binary, status=2).stderr)
    assert cause in only_line(dverg("layout", binary, "one", status=2).stderr)
    assert not result.exists()


def lost_units(binary, target):
    (summary,) = json_lines(
        dverg("types", binary, "--json", "--to", target, "-o", binary.with_name("partial")))
    return sum(each["count"] for each in summary["lowered"] if each["what"] == LOST)


def test_unsupported_relocations_fail(workshop):
    (workshop / "one.c").write_text("struct one { int a; } one;")
    assert_fails(workshop.compile("clang-22 --target=sparc64 -g -c one.c"), "relocation type")


def test_missing_alt_file_fails(workshop):
    one, two = (workshop.compile(f"gcc -g {source}", source[:-2])
                for source in write_units(workshop, "one", "two"))
    workshop.run("dwz -m shared", one, two)
    (workshop / "shared").unlink()
    assert_fails(one, "alt file shared")


def test_missing_split_files_are_counted_until_none_is_left(workshop):
    binary = workshop.compile_units("gcc -g -gsplit-dwarf", write_units(workshop, "one", "two"))
    assert lost_units(binary, "ctf") == 0
    (workshop / "two.dwo").unlink()
    assert lost_units(binary, "ctf") == 1
    (workshop / "one.dwo").unlink()
    assert_fails(binary, "split DWARF")


@pytest.mark.parametrize("offset", [4, 12], ids=["version", "root"])
def test_damaged_units_are_counted_until_none_is_left(workshop, offset):
    def damaged(*names):
        binary = workshop.compile_units("gcc -gdwarf-5", write_units(workshop, *names))
        workshop.run("objcopy --dump-section .debug_info=info", binary)
        info = bytearray((workshop / "info").read_bytes())
        info[offset] = 0x7f
        (workshop / "info").write_bytes(info)
        return workshop.objcopy(binary, "--update-section .debug_info=info", "damaged")

    binary = damaged("one", "two")
    assert [lost_units(binary, target) for target in ("ctf", "btf", "c")] == [1, 1, 1]
    assert "struct two" in dverg("layout", binary, "two").stdout
    assert_fails(damaged("one"), ".debug_info+")


def test_a_lost_type_is_neither_removed_nor_added(workshop):
    whole = workshop.compile_units("gcc -g", write_units(workshop, "one", "two"), "whole")
    (workshop / "one.c").write_text((workshop / "one.c").read_text().replace("char c;", "int c;"))
    partial = workshop.compile_units("gcc -g -gsplit-dwarf", ["one.c", "two.c"])
    (workshop / "two.dwo").unlink()
    for files in ((whole, partial), (partial, whole)):
        result = dverg("layout", "--json", "--diff", *files, status=2)
        assert [change["name"] for change in json_lines(result)] == ["struct one"]
        assert f"{partial}: units are damaged or missing" in result.stderr


def test_line_tables_alone_give_no_function_a_type(workshop):
    binary = workshop.compile_units("gcc -g1", write_units(workshop, "one"))
    result = dverg("types", binary, "--json", "--to", "ctf", "-o", workshop / "result")
    assert "describes no types" in only_line(result.stderr)
    assert "main" not in (workshop / "result").read_text("latin-1")
    assert "describes no types" in dverg("layout", binary, "one", status=1).stderr
