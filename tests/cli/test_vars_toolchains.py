"""dverg vars on each form of debug info, and on locations that only some code has."""

import re

import pytest
from support import elf
from support.command import dverg, json_lines


def locations(binary, point, *arguments):
    return [{row["name"]: row["location"] for row in rows if row["address"] == address}
            for rows in [json_lines(dverg("vars", "--json", binary, point, *arguments))]
            for address in dict.fromkeys(row["address"] for row in rows)]


def assert_arguments_follow_the_convention(binary):
    assert locations(binary, "many")[0].items() >= {
        "a": "rdi", "b": "rsi", "c": "rdx", "d": "rcx", "e": "r8", "f": "r9", "g": "[rsp+8]",
        "h": "[rsp+16]"}.items()
    assert locations(binary, "walk", "first->next->key") == [{"first->next->key": "[[rdi+8]]"}]
    assert [set(copy) for copy in locations(binary, "twice")] == 2 * [{"once", "doubled"}]


@pytest.mark.parametrize("build", ["gcc -flto -rdynamic", "gcc -gsplit-dwarf",
                                   "gcc -gsplit-dwarf -gdwarf-4", "clang-22 -gsplit-dwarf",
                                   "clang-22 -flto -rdynamic -fuse-ld=lld -B/usr/lib/llvm-22/bin"])
def test_lto_and_split_dwarf(workshop, build):
    binary = workshop.compile_units(f"{build} -O2 -g", ["every_line.c"])
    assert_arguments_follow_the_convention(binary)


def test_dwz(workshop):
    binaries = [workshop.compile("gcc -O2 -g -Wl,--build-id every_line.c", name) for name in "ab"]
    workshop.run("dwz -m common a b")
    assert ".gnu_debugaltlink" in elf.sections(binaries[0])
    assert_arguments_follow_the_convention(binaries[0])


def test_a_debug_file_alone(workshop):
    binary = workshop.compile("gcc -O2 -g every_line.c")
    _, debug_file = workshop.split_debug_file(binary)
    assert locations(debug_file, "in_registers", "both", "packed") == [
        {"both": "{8 bytes: rdi, 8 bytes: rsi}", "packed": "rdx"}]


def test_a_clone_has_its_own_convention(workshop):
    (workshop / "clone.c").write_text("""
        volatile long sink;
        static __attribute__((noinline)) void cloned(int fixed, long given) {
          sink = fixed * given;
        }
        int main(int count, char **words) { cloned(19, count); cloned(19, **words); }""")
    binary = workshop.compile("gcc -O3 -g clone.c")
    assert "cloned.constprop.0" in elf.symbols(binary)
    assert locations(binary, "cloned") == [{"fixed": "= 19", "given": "rdi"}]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_vector_registers_and_thread_locals(workshop, compiler):
    (workshop / "kinds.c").write_text("""
        __thread long first = 1, second = 2;
        double scale(double by, float extra) { return by * first++ * second++ + extra; }""")
    binary = workshop.compile(f"{compiler} -O2 -g -shared -fPIC kinds.c")
    offsets = {name: elf.symbols(binary)[name].address for name in ("first", "second")}
    assert locations(binary, "scale", "by", "extra", *offsets) == [{
        "by": "xmm0", "extra": "xmm1",
        **{name: f"[tls+{offset}]" for name, offset in offsets.items()}}]


@pytest.mark.parametrize("compiler", ["aarch64-linux-gnu-gcc",
                                      "clang-22 -target aarch64-linux-gnu"])
def test_aarch64_frames(workshop, compiler):
    """The prologue stores each argument where it is then said to be."""
    (workshop / "frame.c").write_text(
        "long g(void);\nlong f(long a, long b) {\nreturn g() + a + b; }")
    binary = workshop.compile(f"{compiler} -O0 -g -shared -nostdlib frame.c")
    code = workshop.run("llvm-objdump-22 -d --no-print-imm-hex --disassemble-symbols=f",
                        binary).stdout
    # The frame pointer lies this far above the stack pointer.
    linked = re.search(r"(?:mov|add)\s+x29, sp(?:, #(\d+))?", code)[1] or 0

    def from_stack_pointer(base, offset):
        return int(offset or 0) + (int(linked) if base == "x29" else 0)

    [found] = locations(binary, "f")
    for name, register in {"a": "x0", "b": "x1"}.items():
        stored = re.search(rf"stu?r\s+{register}, \[(\w+)(?:, #(-?\d+))?\]", code)
        said = re.fullmatch(r"\[(\w+)([+-]\d+)?\]", found[name])
        assert from_stack_pointer(*said.groups()) == from_stack_pointer(*stored.groups())


def test_both_halves_of_a_register_at_the_entry(workshop):
    (workshop / "halves.c").write_text("""
        struct halves { unsigned low, high; };
        long add(long first, struct halves both) { return first + both.high + both.low; }""")
    binary = workshop.compile("clang-22 -O2 -g -shared halves.c")
    assert locations(binary, "add", "both") == [{"both": "rsi"}]
