"""`dverg types --to c` writes a header that compiles cleanly, with the original's layouts."""

import re

import pytest

from bench import compare_headers
from support import random_structs
from support.command import dverg

# The compiler of the original, and clang's name for its target.
TARGETS = {"gcc": "x86_64", "i686-linux-gnu-gcc": "i686", "powerpc-linux-gnu-gcc": "powerpc",
           "aarch64-linux-gnu-gcc": "aarch64"}
ALL_TYPES = "-g -fno-eliminate-unused-debug-types -w"
STRICT = "-Wall -Wextra -Werror"


def compilers(gcc="gcc"):
    return gcc, f"clang-22 --target={TARGETS[gcc]}-linux-gnu"


def through(route, binary):
    if route == "dwarf":
        return binary
    dverg("types", binary, "--to", "ctf", "-o", f"{binary}.ctf")
    return binary.with_name(f"{binary.name}.ctf")


def header_of(binary):
    header = binary.with_name("types.h")
    dverg("types", binary, "--to", "c", "-o", header)
    return header


def assert_layouts_are_kept(source, gcc="gcc"):
    header = header_of(source)
    original = list(compare_headers.shapes(source))
    assert len(original) > 10
    for compiler in compilers(gcc):
        assert compare_headers.differing(original, header, compiler) == []
    return header.read_text()


def assert_holds(workshop, *claims, users=compilers()):
    checks = "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    (workshop / "user.c").write_text(f'#include "types.h"\n#include "types.h"\n{checks}')
    for compiler in users:
        workshop.run(f"{compiler} {STRICT} -fsyntax-only user.c")


def has_type(member, text):
    return f"__builtin_types_compatible_p(__typeof__(((struct node *)0)->{member}), {text})"


def from_text(workshop, text, compiler="gcc"):
    (workshop / "text.c").write_text(text)
    return header_of(workshop.compile(f"{compiler} {ALL_TYPES} -c text.c", "text.o")).read_text()


@pytest.mark.parametrize("route", ["dwarf", "ctf"])
@pytest.mark.parametrize("seed, gcc", enumerate(TARGETS))
def test_random_structs(workshop, seed, gcc, route):
    records = random_structs.generate(seed, 60)
    truth = random_structs.measure_c(workshop, gcc, random_structs.declarations(records), records)
    (workshop / "random.c").write_text(random_structs.program(records))
    header = header_of(through(route, workshop.compile(f"{gcc} -g -w -c random.c", "random.o")))
    assert_holds(workshop, users=compilers(gcc))
    for compiler in compilers(gcc):
        found = random_structs.measure_c(workshop, compiler, header.read_text(), records)
        for record in records:
            ours, theirs = found[record.name], truth[record.name]
            assert (ours.size, ours.places) == (theirs.size, theirs.places), record.text
            if route == "dwarf" and not record.hides_something:
                assert ours.alignment == theirs.alignment, record.text


@pytest.mark.parametrize("route", ["dwarf", "ctf"])
@pytest.mark.parametrize("compiler", ["g++", "clang++-22 -fstandalone-debug"])
def test_random_classes(workshop, compiler, route):
    (workshop / "random.cc").write_text(
        random_structs.program(random_structs.generate(5, 80, cpp=True)))
    built = workshop.compile(f"{compiler} -std=c++20 -g -w -c random.cc", "random.o")
    assert_layouts_are_kept(through(route, built))


def test_natural_layouts_get_no_padding_or_attributes(workshop):
    text = from_text(workshop, random_structs.program(random_structs.generate(9, 60, plain=True)))
    structs = re.findall(r"^(?:struct|union) s\d+ \{.*?^\}.*?;", text, re.DOTALL | re.MULTILINE)
    assert len(structs) == 60
    assert not re.findall(r"__attribute__|__padding|\w: \d", "".join(structs))


@pytest.mark.parametrize("route", ["dwarf", "ctf"])
@pytest.mark.parametrize("gcc, by_clang", [*((gcc, False) for gcc in TARGETS), ("gcc", True)])
def test_c_program(workshop, gcc, by_clang, route):
    built = workshop.compile(f"{compilers(gcc)[by_clang]} {ALL_TYPES} -c declarators.c", "c.o")
    assert_layouts_are_kept(through(route, built), gcc)
    assert_holds(
        workshop, "never_used == 7", "right == 1", "only == 0", "roomy_low == -1",
        "sizeof(enum roomier) == 8", "(enum byte)-1 > 0", "(enum half)-1 < 0",
        has_type("table", "int (*(*)[3])(struct declared *, const char *, ...)"),
        has_type("signal", "void (*(*)(int, void (*)(int)))(int)"),
        has_type("grid", "const volatile short *const[2][3]"),
        has_type("corner", "point_t *"), has_type("next", "struct node *"),
        has_type("behind", "__typeof__(((struct node *)0)->beside) *"),
        *(["wide_top == ~0ULL", "word_top == ~0U", "deep_low == -0x7fffffffffffffff - 1"]
          if route == "dwarf" else []), users=compilers(gcc))


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_cpp_program(workshop, compiler):
    built = workshop.compile(f"{compiler} -g -w classes.cc")
    size, last, reused, bottom = workshop.run(str(built)).stdout.split()
    for route in "ctf", "dwarf":
        text = assert_layouts_are_kept(through(route, built))
        assert_holds(workshop, f"sizeof(struct Everything) == {size}",
                     f"__builtin_offsetof(struct Everything, last) == {last}",
                     f"__builtin_offsetof(struct Everything, reuses.c) == {reused}",
                     f"__builtin_offsetof(struct Everything, diamond.bottom) == {bottom}")
    assert_holds(workshop, "Small__low == -1", "Other__low == 0", "sizeof(Bare) == 2")
    assert "\tint restrict___2;\n" in text
    report = dverg("types", built, "--to", "c").stderr
    for loss in "references became", "virtual base", "cycles that C cannot declare":
        assert loss in report


@pytest.mark.parametrize("route", ["dwarf", "ctf"])
def test_rust_program(workshop, route):
    built = workshop.compile("/usr/bin/rustc -g --crate-type=lib --emit=obj variants.rs", "rust.o")
    assert_layouts_are_kept(through(route, built))
    assert_holds(workshop, "sizeof(struct variants__Tight) == 9",
                 "sizeof(struct variants__Line) == 0",
                 "__builtin_offsetof(struct variants__Shape, Box.high) == 8")


def test_types_of_one_name_get_suffixes(workshop):
    for name, scalar in ("one", "char"), ("two", "long"):
        (workshop / f"{name}.c").write_text(
            f"typedef struct item {{ {scalar} a; }} item_t; enum {{ width = sizeof({scalar}) }};")
    (workshop / "three.c").write_text("struct item___2 { short a; }; int main(void) {}")
    header_of(workshop.compile(f"gcc {ALL_TYPES} one.c two.c three.c"))
    assert_holds(workshop, "sizeof(struct item) == 1", "sizeof(struct item___2) == 2",
                 "sizeof(struct item___3) == 8", "sizeof(item_t___2) == 8", "width___2 == 8")


def test_a_kernels_header_serves_bpf_programs(workshop):
    text = from_text(workshop, """
        typedef _Bool bool;
        enum { false, true };
        typedef __builtin_va_list va_list;
        struct pt_regs { long ip; };
        struct task_struct { va_list list; long double wide; int pid; bool idle; };""")
    assert text.startswith("#ifndef __VMLINUX_H__\n#define __VMLINUX_H__\n")
    assert_holds(workshop, "__builtin_offsetof(struct task_struct, pid) == 48", "(bool)2 == true",
                 users=["clang-22 -target bpf", "clang-22 -target bpf -std=c23", "gcc"])
    (workshop / "probe.c").write_text(
        '#include "types.h"\nint pid(struct task_struct *task) { return task->pid; }')
    command = f"clang-22 -target bpf {STRICT} -O2 -g -S -emit-llvm -o - probe.c"
    relocation = "llvm.task_struct:0:48$0:2"
    assert relocation in workshop.run(command).stdout
    assert relocation not in workshop.run(command, "-DBPF_NO_PRESERVE_ACCESS_INDEX").stdout


def test_a_header_refuses_another_pointer_size(workshop):
    assert "VMLINUX" not in from_text(workshop, "struct s { void *p; };", "i686-linux-gnu-gcc")
    assert "for pointers of 4 bytes" in workshop.run("gcc -fsyntax-only types.h", status=1).stderr


@pytest.mark.parametrize("old, new", [("int b : 3", "int b : 4"), ("char a;", "char a, z;"),
                                      ("x = 1", "x = 2"), ("struct s ", "struct t ")])
def test_the_comparison_sees_a_difference(workshop, old, new):
    text = from_text(workshop, "struct s { char a; int b : 3; }; enum e { x = 1 };")
    original = list(compare_headers.shapes(workshop / "text.o"))
    (workshop / "types.h").write_text(text.replace(old, new))
    assert len(compare_headers.differing(original, workshop / "types.h", "gcc")) == 1
