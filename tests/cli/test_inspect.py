"""`dverg info` and `dverg dump` show what binutils and LLVM read from the same file."""

import re

import pytest

from support import elf
from support.command import dverg, json_lines, only_line

COMPILERS = ["gcc -O2 -gdwarf-4", "gcc -O2 -gdwarf-5", "clang-22 -O2 -gdwarf-5",
             "gcc -O2 -g -gdwarf64", "powerpc-linux-gnu-gcc -O2 -g"]


def dump(binary, table, *flags):
    return json_lines(dverg("dump", "--json", *flags, binary, table))


@pytest.mark.parametrize("compiler, machine, address_size, byte_order", [
    ("gcc", "x86-64", 8, "little"),
    ("aarch64-linux-gnu-gcc", "aarch64", 8, "little"),
    ("i686-linux-gnu-gcc", "i386", 4, "little"),
    ("powerpc-linux-gnu-gcc", "p(ower)?pc", 4, "big"),
])
def test_info(workshop, compiler, machine, address_size, byte_order):
    binary = workshop.scales(f"{compiler} -g -no-pie")
    [report] = json_lines(dverg("info", "--json", binary))
    assert re.fullmatch(machine, report["machine"], re.IGNORECASE)
    expected = {"kind": "executable", "address_size": address_size, "byte_order": byte_order,
                "build_id": elf.build_id(binary), "dwarf_file": str(binary), "units": 2}
    assert {key: report[key] for key in expected} == expected
    assert elf.build_id(binary) in dverg("info", binary).stdout


def test_units(workshop):
    binary = workshop.scales("gcc -O2 -gdwarf-5")
    units = dump(binary, "units")
    assert [(unit["name"], unit["directory"], unit["version"], unit["language"].lower())
            for unit in units] == [(name, str(workshop.folder), 5, "c11")
                                   for name in ("scales.c", "balance.c")]
    assert all(unit["producer"].startswith("GNU C") for unit in units)
    assert sum(unit["size"] for unit in units) == elf.sections(binary)[".debug_info"].size


@pytest.mark.parametrize("compiler", COMPILERS)
def test_entries_are_those_of_llvm_dwarfdump(workshop, compiler):
    binary = workshop.scales(compiler)
    listing = workshop.run("llvm-dwarfdump-22 --debug-info --show-form", binary).stdout
    expected = [(int(offset, 16), len(indent) // 2, tag,
                 re.findall(r"(?m)^ +DW_AT_(\w+) \[DW_FORM_(\w+)\]", body))
                for offset, indent, tag, body
                in re.findall(r"(?ms)^0x(\w+): ( *)DW_TAG_(\w+)(.*?)\n\n", listing + "\n")]
    assert len(expected) > 20
    assert [(int(entry["offset"], 16), entry["depth"], entry["tag"],
             [(attribute["name"], attribute["form"]) for attribute in entry["attributes"]])
            for entry in dump(binary, "entries")] == expected


def test_attribute_values(scales):
    entries = {entry["offset"]: {each["name"]: each["value"] for each in entry["attributes"]}
               for entry in dump(scales, "entries", "--unit", "balance.c")}
    [balance] = [entry for entry in entries.values() if entry.get("name") == "balance"]
    symbol = elf.symbols(scales)["balance"]
    assert (balance["low_pc"], balance["high_pc"]) == (hex(symbol.address), symbol.size)
    assert balance["external"] is True
    assert entries[balance["type"]]["name"] == "int"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_line_rows_are_those_of_llvm_dwarfdump(workshop, compiler):
    binary = workshop.scales(compiler)
    listing = workshop.run("llvm-dwarfdump-22 --debug-line", binary).stdout
    expected = [(int(address, 16), int(line), int(column), "is_stmt" in rest, "end_seq" in rest)
                for address, line, column, rest
                in re.findall(r"(?m)^0x([0-9a-f]{16}) +(\d+) +(\d+)(.*)", listing)]
    assert len(expected) > 20
    assert [(int(row["address"], 16), row["line"] or 0, row["column"] or 0, row["statement"],
             row["end_sequence"]) for row in dump(binary, "lines")] == expected


@pytest.mark.parametrize("table", ["units", "entries", "lines"])
def test_text_is_narrowed_to_a_unit(scales, table):
    text = dverg("dump", scales, table, "--unit", "balance.c").stdout
    assert "balance.c" in text
    assert "scales.c" not in text


def test_an_unknown_unit_exits_1(scales):
    result = dverg("dump", scales, "lines", "--unit", "absent.c", status=1)
    assert "absent.c" in only_line(result.stderr)
