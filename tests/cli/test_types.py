"""dverg types: CTF as libctf, objdump and the linkers see it."""

import gzip
import os
import pty
import subprocess

import pytest

from support.command import DVERG, dverg, json_lines, only_line, run
from support.libctf import Dictionary
from support.workshop import LINKERS

UNITS = {
    "one.c": "struct shared { long id; }; struct state { int a; };"
             "struct holder { struct state* state; struct shared s; } holder_one;"
             "short exported_count; char first_function(long x) { return x; }"
             "int main(void) { return 0; }",
    "two.c": "struct shared { long id; }; struct state { char a[3]; unsigned bits : 7; };"
             "struct holder { struct state* state; struct shared s; } holder_two;"
             "struct shared second_function(void) { return holder_two.s; }",
}


def convert(*arguments, **options):
    (summary,) = json_lines(dverg("types", "--json", *arguments, **options))
    return {**summary, "lowered": {each["what"]: each["count"] for each in summary["lowered"]}}


def listed(path, *flags):
    result = dverg("types", "--json", path, *flags)
    assert result.stderr == ""
    return sorted((each["type"], each["size"] or 0) for each in json_lines(result))


def build_units(workshop, flags):
    for name, text in UNITS.items():
        (workshop / name).write_text(text)
    workshop.run(f"gcc -fPIC -c {flags}", *UNITS)


def embed_and_check_layout(workshop, compiler):
    """The program, which must still run, states the truth."""
    program = workshop.compile(compiler)
    summary = convert(program, "--embed")
    ctf = Dictionary(program)
    truths = [line.split("|") for line in run(program).stdout.splitlines()]
    assert len(truths) >= 5
    for name, member, number in truths:
        found = ctf.find(name)
        assert (ctf.offsets(found)[member] if member else ctf.size(found)) == int(number), name
    dump = workshop.run("objdump --ctf", program)
    assert dump.stderr == "" and truths[0][0] in dump.stdout
    return ctf, summary["lowered"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_c(workshop, compiler):
    ctf, lowered = embed_and_check_layout(workshop, f"{compiler} -g cargo_hold.c")
    members = ctf.members(ctf.find("struct crate"))
    assert (members["floor"][0], ctf.width(members["floor"][1])) == (9, 5)
    assert ctf.spelling(ctf.target(members["weigh"][1])) == "int (*) (const char *, ...)"
    assert ctf.size(ctf.members(ctf.find("struct ocean"))["water"][1]) == 2**32 + 5
    assert ctf.enumerators(ctf.find("enum mask")) == {"low": 1, "top": 0x80000001 - 2**32}
    assert ctf.enumerators(ctf.find("enum wide")) == {"small": -2}
    for name in ("crate", "tight"):
        assert ctf.search_symbol(name) == ctf.find(f"struct {name}")
    assert lowered.items() >= {
        "_Atomic qualifiers were dropped": 1,
        "arrays of 2^32 or more elements were split": 1,
        "enumerators beyond 32 signed bits were left out": 1,
        "unsigned enumerators became negative, with the same bits": 1,
        "vectors became arrays": 1,
    }.items()


def test_cxx(workshop):
    ctf, lowered = embed_and_check_layout(workshop, "g++ -g cargo_hold.cc")
    members = ctf.members(ctf.find("struct port::Ship"))
    assert [ctf.size(members[name][1]) for name in ("crew", "measure", "steer")] == [8, 8, 16]
    assert lowered.items() >= {
        "base classes became members": 2,
        "virtual bases were left out": 1,
        "pointers to data members became integers": 1,
        "pointers to methods became structs": 1,
    }.items()
    assert lowered["references became pointers"] >= 1


def test_rust(workshop):
    ctf, lowered = embed_and_check_layout(workshop, "/usr/bin/rustc -g cargo_hold.rs")
    assert ctf.offsets(ctf.find("struct cargo_hold::Load")) == {
        "Empty": 0, "Bulk": 0, "Boxes": 0, "__discriminant": 0}
    assert lowered["sets of variants became unions"] >= 1


@pytest.mark.parametrize("order", ["little", "big"])
def test_every_encoding_holds_the_same(workshop, order):
    program = workshop.compile("gcc -g -c cargo_hold.c")
    files = {how: workshop / f"{how}.ctf" for how in ("none", "zlib", "gzip", "100", "1000000")}
    for how, path in files.items():
        convert(program, "--to", "ctf", "--compress", how, "--byte-order", order, "-o", path)
        assert listed(path) == listed(files["none"])
        if how != "gzip":
            ctf = Dictionary(path)
            offset, bits = ctf.members(ctf.find("struct crate"))["floor"]
            assert (offset, ctf.width(bits)) == (9, 5)
    data = {how: path.read_bytes() for how, path in files.items()}
    assert data["none"][:2] == (0xdff2).to_bytes(2, order)
    assert data["none"] == data["1000000"] == gzip.decompress(data["gzip"])
    assert data["none"] != data["zlib"] == data["100"]
    assert set(listed(files["none"])) >= set(listed(program))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_what_linkers_leave(workshop, linker):
    build_units(workshop, "-gctf")
    library = workshop.compile(f"gcc -shared {LINKERS[linker]} one.o two.o")
    assert {("struct state", 4), ("struct shared", 8)} <= set(listed(library))
    assert listed(library).count(("struct state", 4)) == 2
    assert listed(library).count(("struct shared", 8)) == 1
    convert(library, "--to", "ctf", "-o", workshop / "again.ctf")
    ctf = Dictionary(workshop / "again.ctf")
    assert ctf.spelling(ctf.symbol("exported_count")) == "short int"
    assert ctf.spelling(ctf.symbol("second_function")) == "struct shared (*) ()"


def test_unindexed_symbols_and_external_names(workshop):
    (workshop / "many.c").write_text("".join(
        f"struct item{n} {{ char c[{n}]; }} item{n};"
        f"struct item{n} get{n}(void) {{ return item{n}; }}"
        for n in range(1, 200)))
    library = workshop.compile("gcc -gctf -shared -fPIC -fuse-ld=bfd many.c")
    dump = workshop.run("objdump --ctf", library).stdout
    assert "Data object section" in dump and "index section" not in dump
    convert(library, "--to", "ctf", "-o", workshop / "again.ctf")
    ctf = Dictionary(workshop / "again.ctf")
    for n in range(1, 200):
        assert ctf.spelling(ctf.symbol(f"item{n}")) == f"struct item{n}"
        assert ctf.spelling(ctf.symbol(f"get{n}")).startswith(f"struct item{n} ")
    workshop.run("objcopy --dump-section .ctf=alone.ctf", library)
    assert "string table of an ELF" in dverg("types", workshop / "alone.ctf", status=2).stderr


def test_conflicts_go_to_children(workshop):
    build_units(workshop, "-g")
    summary = convert("one.o", "two.o", "--to", "ctf", "-o", "all.ctf", cwd=workshop.folder)
    assert summary["dictionaries"] == 3 and summary["lowered"] == {}
    parent = Dictionary(workshop / "all.ctf")
    assert parent.find("struct shared") and parent.symbol("second_function")
    assert not parent.find("struct state") and not parent.find("struct holder")
    for unit, fields in (("one", {"a"}), ("two", {"a", "bits"})):
        child = Dictionary(workshop / "all.ctf", f"{unit}.o")
        members = child.members(child.symbol(f"holder_{unit}"))
        assert set(child.members(child.target(members["state"][1]))) == fields
        assert members["s"][1] == parent.find("struct shared")
    assert listed(workshop / "all.ctf").count(("struct holder", 16)) == 2
    twice = convert("one.o", "one.o", "--to", "ctf", "-o", "all.ctf", cwd=workshop.folder)
    assert twice["dictionaries"] == 1


def test_ld_links_what_was_embedded(workshop):
    build_units(workshop, "-g")
    for unit in ("one.o", "two.o"):
        convert(workshop / unit, "--embed")
    program = workshop.compile("gcc -fuse-ld=bfd one.o two.o")
    assert listed(program, "--from", "ctf").count(("struct state", 4)) == 2
    assert convert(program, "--embed")["lowered"] == {
        "types were hidden behind another of their name": 2}


@pytest.mark.parametrize("tools, compiler", [
    ("", "gcc"), ("", "gcc -gctf"), ("", "clang-22 -c"), ("i686-linux-gnu-", "i686-linux-gnu-gcc"),
    ("powerpc-linux-gnu-", "powerpc-linux-gnu-gcc"),
    ("aarch64-linux-gnu-", "aarch64-linux-gnu-gcc -mbig-endian -c")])
def test_embedding(workshop, tools, compiler):
    (workshop / "one.c").write_text(UNITS["one.c"])
    binary = workshop.compile(f"{compiler} -g one.c")
    binary.chmod(0o751)
    before = listed(binary)
    convert(binary, "--embed")
    once = binary.read_bytes()
    convert(binary, "--embed")
    assert binary.read_bytes() == once
    assert binary.stat().st_mode & 0o7777 == 0o751
    assert listed(binary) == before
    assert workshop.run(f"{tools}strip", binary).stderr == ""
    assert set(listed(binary)) >= set(before)
    assert "struct holder" in workshop.run(f"{tools}objdump --ctf", binary).stdout


def test_embedding_past_the_headers_count_of_sections(workshop):
    (workshop / "one.c").write_text(UNITS["one.c"])
    assembly = workshop.compile("gcc -g -S one.c", "one.s").read_text()

    def build(extra):
        sections = "".join(f".section .s{n}\n" for n in range(extra))
        (workshop / "many.s").write_text(assembly + sections)
        return workshop.compile("as many.s", "many.o")

    def count(binary):
        header = workshop.run("readelf -h", binary).stdout
        return header.partition("Number of section headers:")[2].splitlines()[0].strip()

    binary = build(0xfeff - int(count(build(0))))
    assert count(binary) == "65279"
    for _ in range(2):
        convert(binary, "--embed")
        assert count(binary) == "0 (65280)"
    assert ("struct holder", 16) in listed(binary, "--from", "ctf")


def test_a_failure_leaves_the_file_whole(workshop):
    program = workshop.compile("gcc -g cargo_hold.c")
    before = program.read_bytes()
    names = set(workshop.folder.iterdir())
    run("prlimit", "--fsize=4096", DVERG, "types", program, "--embed", status=2)
    assert "overwrite" in dverg("types", program, "--to", "ctf", "-o", program, status=2).stderr
    assert program.read_bytes() == before and set(workshop.folder.iterdir()) == names
    program.write_bytes(before + b"~signature~")
    assert "signature" in only_line(dverg("types", program, "--embed", status=2).stderr)
    assert program.read_bytes() == before + b"~signature~"


def test_stdout_holds_only_the_result(workshop):
    program = workshop.compile("gcc -g -c cargo_hold.c")
    convert(program, "--to", "ctf", "-o", workshop / "file.ctf")
    command = [DVERG, "types", program, "--to", "ctf"]
    for flags in ([], ["-o", "/dev/stdout"]):
        result = subprocess.run([*command, *flags], capture_output=True, check=True)
        assert result.stdout == (workshop / "file.ctf").read_bytes()
        assert b"vectors became arrays" in result.stderr
    master, terminal = pty.openpty()
    result = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE)
    os.close(master)
    os.close(terminal)
    assert result.returncode == 2 and b"terminal" in result.stderr
    assert "9           struct tight\n" in dverg("types", program).stdout
    assert "struct tight {" in dverg("types", workshop / "file.ctf", "--to", "c").stdout


def test_unusable_input(workshop):
    bare = workshop.compile("gcc -c cargo_hold.c")
    assert "no DWARF, CTF or BTF" in only_line(dverg("types", bare, status=2).stderr)
    (workshop / "cut.ctf").write_bytes(b"\xf2\xdf\x04\x02" + bytes(10))
    assert "offset 0xe: truncated" in dverg("types", workshop / "cut.ctf", status=2).stderr
