"""`dverg dump FILE frames` shows the rows that readelf computes from the same file."""

import re
from pathlib import Path

import pytest

from support import elf
from support.command import dverg, json_lines, only_line, run
from support.workshop import LINKERS

NO_UNWIND_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
# readelf's names for the registers that dverg numbers.
VECTOR_REGISTERS = {"v": 64, "xmm": 17, "r": 0}


def our_register(name):
    match = re.fullmatch(r"(v|xmm)(\d+)|(r)(1[6-9]|[2-9]\d|\d{3})", name)
    if not match:
        return name
    prefix, number = filter(None, match.groups())
    return f"reg{VECTOR_REGISTERS[prefix] + int(number)}"


def readelf_rows(lines):
    """Returns the rules by address. readelf cannot tell an undefined register from one without."""
    if not lines:
        return {}
    names = [our_register(name) for name in lines[0].split()[1:]]
    rows = {}
    for line in lines[1:]:
        address, *rules = re.sub(r"r\d+ \((\w+)\)", r"\1", line).split()
        rows[int(address, 16)] = {name: rule for name, rule in zip(names, rules, strict=True)
                                  if rule != "u"}
    return rows


def readelf_entries(binary):
    entries, initial_rows = {}, {}
    listing = run("readelf", "-wNF", binary).stdout
    for section, body in re.findall(r"(?s)Contents of the (\S+) section:(.*?)(?=Contents|\Z)",
                                    listing):
        section = section.replace(".zdebug", ".debug")
        for block in filter(str.strip, body.split("\n\n")):
            head, *lines = block.strip("\n").split("\n")
            offset = int(head.split()[0], 16)
            if " CIE " in head:
                initial_rows[offset] = readelf_rows(lines).get(0, {"CFA": "undefined"})
            elif match := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
                common, begin, end = (int(number, 16) for number in match.groups())
                rows = readelf_rows(lines) or {begin: initial_rows[common]}
                if begin < end:
                    entries[section, offset] = (
                        begin, end, {at: rules for at, rules in rows.items() if at < end})
    return entries


def as_readelf(rule):
    if rule.startswith("[cfa"):
        return f"c{rule[4:-1]}"
    if rule.startswith("cfa"):
        return f"v{rule[3:]}"
    return {"[": "exp", "(": "vexp"}.get(rule[0], "s" if rule == "same" else rule)


def row_as_readelf(entry, row):
    return {"CFA": "exp" if row["cfa"].startswith("(") else row["cfa"],
            **{"ra" if name == entry["return_address_register"] else name: as_readelf(rule)
               for name, rule in row["rules"].items() if rule != "undefined"}}


def dump(binary, *flags):
    result = dverg("dump", "--json", *flags, binary, "frames")
    assert result.stderr == ""
    return json_lines(result)


def assert_agrees(binary, least=3):
    entries = dump(binary)
    ours = {(entry["section"], int(entry["offset"], 16)):
            (int(entry["begin"], 16), int(entry["end"], 16),
             {int(row["address"], 16): row_as_readelf(entry, row) for row in entry["rows"]})
            for entry in entries}
    expected = readelf_entries(binary)
    assert len(entries) == len(expected) >= least
    for key, entry in expected.items():
        assert ours[key] == entry
    return entries


def entry_of(entries, binary, function):
    begin = hex(elf.symbols(binary)[function].address)
    [entry] = [entry for entry in entries if entry["begin"] == begin]
    return entry


def library(compiler, name):
    return Path(run(compiler, f"-print-file-name={name}").stdout.strip())


def without_section_headers(workshop, binary):
    workshop.run("llvm-objcopy-22 --strip-sections", binary, "bare")
    return workshop / "bare"


@pytest.mark.parametrize("compiler, name", [
    ("gcc", "libc.so.6"),
    ("gcc", "libstdc++.so.6"),
    ("aarch64-linux-gnu-gcc", "libc.so.6"),
    ("aarch64-linux-gnu-gcc", "libstdc++.so.6"),
    ("i686-linux-gnu-gcc", "libc.so.6"),
])
def test_every_row_of_a_system_library(compiler, name):
    assert_agrees(library(compiler, name), least=3000)


@pytest.mark.parametrize("linker", LINKERS)
def test_linkers_with_and_without_section_headers(workshop, linker):
    binary = workshop.compile(f"g++ -O2 {LINKERS[linker]} shapes.cc")
    assert dump(without_section_headers(workshop, binary)) == assert_agrees(binary)


@pytest.mark.parametrize("compiler", [
    "gcc", "gcc -gz", "gcc -gdwarf64 -fno-dwarf2-cfi-asm", "gcc -Wa,--gdwarf-cie-version=3",
    "clang-22", "clang-22 -gdwarf64", "aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc",
])
def test_debug_frame(workshop, compiler):
    binary = workshop.scales(f"{compiler} -O2 -g {NO_UNWIND_TABLES}")
    assert entry_of(assert_agrees(binary), binary, "balance")["section"] == ".debug_frame"


def test_debug_frame_comes_from_the_debug_file_and_eh_frame_from_the_binary(workshop):
    binary = workshop.scales(f"gcc -O2 -g -gz {NO_UNWIND_TABLES}")
    stripped, debug_file = workshop.split_debug_file(binary)
    entries = dump(binary)
    assert dump(stripped, "--debug-file", debug_file) == entries
    for file, section in (stripped, ".eh_frame"), (debug_file, ".debug_frame"):
        assert dump(file) == [entry for entry in entries if entry["section"] == section] != []


def test_go(workshop):
    workshop.run("/usr/bin/go build -o program kettle.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    entries = assert_agrees(workshop / "program", least=500)
    assert {entry["section"] for entry in entries} == {".debug_frame"}


@pytest.mark.parametrize("compiler", ["gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc"])
@pytest.mark.parametrize("flags", ["", f"-g {NO_UNWIND_TABLES}"])
def test_relocatable_file(workshop, compiler, flags):
    assert_agrees(workshop.compile(f"{compiler} -fno-pic {flags} -c discarded.c"))


@pytest.mark.parametrize("linker", LINKERS)
def test_a_discarded_function_has_no_entry(workshop, linker):
    binary = workshop.compile(f"gcc -O2 -g {NO_UNWIND_TABLES} -ffunction-sections "
                              f"-Wl,--gc-sections {LINKERS[linker]} discarded.c")
    symbols = elf.symbols(binary)
    assert {entry["begin"] for entry in dump(binary) if entry["section"] == ".debug_frame"} == {
        hex(symbols[name].address) for name in ("main", "survivor")}


@pytest.mark.parametrize("protection", ["standard", "pac-ret+b-key"])
def test_return_addresses_are_signed_between_the_instructions_that_do_it(workshop, protection):
    binary = workshop.compile(
        f"aarch64-linux-gnu-gcc -mbranch-protection={protection} discarded.c")
    rows = entry_of(assert_agrees(binary), binary, "main")["rows"]
    code = workshop.run("aarch64-linux-gnu-objdump --disassemble=main", binary).stdout
    signs, checks = (int(re.search(rf"(\w+):.*\t{name}[ab]sp", code)[1], 16)
                     for name in ("paci", "auti"))
    assert [row["signed"] for row in rows] == [signs < int(row["address"], 16) <= checks
                                               for row in rows]
    assert " signed\n" in dverg("dump", binary, "frames").stdout


def test_a_missing_header(workshop):
    binary = workshop.scales("gcc -O2 -Wl,--no-eh-frame-hdr")
    assert ".eh_frame_hdr" not in elf.sections(binary)
    assert_agrees(binary)


@pytest.mark.parametrize("offset, damage", [(0, b"\7"), (3, b"\x0f"), (8, b"\xff\xff\xff\x7f")])
def test_a_corrupted_header_is_reported_and_costs_nothing(scales, offset, damage):
    entries = dump(scales)
    elf.overwrite(scales, elf.sections(scales)[".eh_frame_hdr"].offset + offset, damage)
    result = dverg("dump", "--json", scales, "frames")
    assert json_lines(result) == entries
    assert ".eh_frame_hdr" in only_line(result.stderr)


@pytest.mark.parametrize("offset, damage", [(0, b"\xf0\xff\xff\x7f"), (4, b"\xff\xff"),
                                            (17, b"\x3f")], ids=["length", "common", "instruction"])
def test_a_damaged_entry_costs_only_itself(scales, offset, damage):
    entries = dump(scales)
    victim = entry_of(entries, scales, "_start")
    start = elf.sections(scales)[".eh_frame"].offset + int(victim["offset"], 16)
    elf.overwrite(scales, start + offset, damage)
    result = dverg("dump", "--json", scales, "frames")
    assert json_lines(result) == [entry for entry in entries if entry != victim]
    assert ".eh_frame+" in only_line(result.stderr)


def test_text_spells_rules_and_expressions():
    libc = library("gcc", "libc.so.6")
    text = dverg("dump", libc, "frames").stdout
    assert text == dverg("dump", "--threads", "1", libc, "frames").stdout
    assert " cfa=rsp+16 rbx=[cfa-16] rip=[cfa-8]\n" in text
    assert " cfa=(rsp+8; rip+0; 15; and; 11; ge; 3; shl; plus) rip=[cfa-8]\n" in text
    assert re.search(r", return address in rip, signal frame\)\n"
                     r"  0x\w+ cfa=\(rsp\+160; deref\) rax=\[rsp\+144\] ", text)


def test_a_file_without_tables_says_so(workshop):
    binary = workshop.compile(f"gcc {NO_UNWIND_TABLES} -c balance.c")
    result = dverg("dump", binary, "frames")
    assert result.stdout == ""
    assert "no entries" in only_line(result.stderr)


def test_frames_have_no_units(scales):
    assert "--unit" in dverg("dump", scales, "frames", "--unit", "scales.c", status=2).stderr
