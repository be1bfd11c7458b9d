"""Each thing that the analysis of accesses follows, in a function that needs little else."""

import random

import pytest

from support.command import dverg, json_lines

COMPILERS = ["gcc", "clang-22"]
TYPES = """
#include <stddef.h>
#include <stdlib.h>
struct link { struct link *next, *prev; };
struct job { long id; struct link queue; long due; struct job *next; long runs[6]; int state; };
struct timer { int kind, flags; long period; };
void *opaque(void);
void pause(void);
"""

# Of each function: its source, and what it touches besides the stack.
C_CASES = {
    "chain": ("long chain(struct job *j) { return j->next->next->due; }",
              {"job.next", "job.due"}),
    "spill": ("""long spill(struct job **j) {
                   return ({ struct job *volatile kept = (*j)->next; pause(); kept; })->due; }""",
              {"job *", "job.next", "job.due", "kept"}),
    "stride": ("long stride(struct job *j, long i) { return j[i].due + j->runs[i]; }",
               {"job.due", "job.runs[]"}),
    "biased": ("long biased(struct job *j, long i) { return j->runs[i - 1]; }", {"job.runs[]"}),
    "direct": ("""__attribute__((noinline)) struct timer *make(void) { return opaque(); }
                  long direct(void) { return make()->period; }""", {"timer.period"}),
    "imported": ("struct job *find(int); long imported(void) { return find(1)->due; }",
                 {"job.due"}),
    "indirect": ("long indirect(struct job *(*get)(void)) { return get()->due; }", {"job.due"}),
    "container": ("""long container(struct link *at) {
                       struct job *j = (struct job *)((char *)at - offsetof(struct job, queue));
                       return j->id; }""", {"job.id"}),
    "global": ("static volatile struct timer tick; long global(void) { return tick.period; }",
               {"timer.period"}),
    "own": ("static __thread volatile struct timer mine; long own(void) { return mine.period; }",
            {"timer.period"}),
    "filled": ("struct job *filled(void) { struct job *j = malloc(sizeof *j); j->due = 1;"
               " return j; }", {"job.due"}),
    "passed": ("void arm(struct timer *); void passed(void *p) { ((int *)p)[1] = 1; arm(p); }",
               {"timer.flags"}),
    "owned": ("""static inline void bump(long *count) { pause(); ++*count; }
                 void owned(struct job *j) { bump(&j->due); }""", {"job.due"}),
    "wide": ("void wide(struct job *j, struct link *l) { j->queue = *l; }",
             {"link.next,prev", "job.queue"}),
    "narrow": ("union word { long whole; short half; char byte; };"
               "int narrow(union word *w) { return w->half; }", {"word.half"}),
    "disputed": ("long disputed(struct job *j, struct timer *t, int c) {"
                 " return *(long *)((c ? (char *)j : (char *)t) + 8) * 3; }", {"unknown"}),
    "untyped": ("long untyped(void) { return ((long *)opaque())[3]; }", {"unknown"}),
    "literal": ("double literal(double x) { return x * 1.7; }", {"constant"}),
    "cold": ("""__attribute__((cold)) void complain(void);
                long cold(struct job *j) {
                  if (j->state) { complain(); return j->next->due * j->id; }
                  return 0; }""", {"job.state", "job.next", "job.due", "job.id"}),
    "table": ("""void table(struct job *j, int c) { switch (c) {
                   case 0: j->id++; break; case 1: j->due++; break; case 2: j->state++; break;
                   case 3: j->runs[2]++; break; case 4: pause(); break; case 5: opaque(); } }""",
              {"linkage", "job.id", "job.due", "job.state", "job.runs[2]"}),
}

CPP_CASES = {
    "area": ("struct Box { long side, depth; long area(); }; long Box::area() { return depth; }",
             {"Box.depth"}),
    "by_reference": ("long by_reference(timer& t) { return t.period; }", {"timer.period"}),
    "second_base": ("struct Both : link, timer {} one;"
                    "long second_base(Both* b) { return static_cast<timer&>(*b).period; }",
                    {"Both.period"}),
    "virtual_base": ("struct Late : virtual timer { long own[4]; Late(); }; Late::Late() {}"
                     "long virtual_base(Late* l) { return l->period; }",
                     {"Late._vptr", "linkage", "timer.period"}),
    "virtual_call": ("struct Source { virtual job* take(); virtual job* peek(); };"
                     "job* Source::take() { return 0; }"
                     "long virtual_call(Source* s) { return s->peek()->due; }",
                     {"Source._vptr", "linkage", "job.due"}),
}


def label(access):
    if access["kind"] == "variable":
        return access["variable"]
    if access["kind"] != "field":
        return access["kind"]
    name = access["type"].removeprefix("struct ").removeprefix("union ")
    fields = ",".join("_vptr" if field.startswith("_vptr") else field for field in access["fields"])
    return f"{name}.{fields}" if fields else name


def accesses(binary, *arguments):
    lines = json_lines(dverg("accesses", binary, *arguments, "--json"))
    return [line for line in lines if "address" in line]


def touched(binary, function):
    return {label(access) for access in accesses(binary, function)} - {"stack"}


def build(workshop, command, name, sources):
    (workshop / name).write_text(TYPES + "\n".join(sources) + "\n")
    return workshop.compile(f"{command} -g {name}")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name, cases", [("cases.c", C_CASES), ("cases.cc", CPP_CASES)])
def test_what_is_followed(workshop, compiler, name, cases):
    binary = build(workshop, f"{compiler} -O2 -fPIC -shared", name,
                   [source for source, _ in cases.values()])
    assert ({function: touched(binary, function) for function in cases} ==
            {function: expected for function, (_, expected) in cases.items()})


@pytest.mark.parametrize("compiler", COMPILERS)
def test_sums_and_slots_without_optimization(workshop, compiler):
    binary = build(workshop, f"{compiler} -O0 -shared", "sums.c",
                   ["long sums(struct job *j) { long *due = &j->due; return *due; }"])
    assert touched(binary, "sums") == {"j", "due", "job.due"}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-fPIC -shared -ftls-model=initial-exec", "-fno-pie -no-pie"])
def test_other_models_of_thread_locals(workshop, compiler, flags):
    binary = build(workshop, f"{compiler} -O2 {flags}", "own.c",
                   [C_CASES["own"][0], "int main(void) { return 0; }"])
    assert touched(binary, "own") - {"linkage"} == {"timer.period"}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["", "-gsplit-dwarf"])
def test_bytes_in_a_thread_local(workshop, compiler, flags):
    binary = build(workshop, f"{compiler} -O2 {flags}", "named.c", ["""
        __thread struct { long size; char letters[16]; } first, second;
        int named(long i) { return first.letters[i] + second.size; }
        int main(void) { return 0; }"""])
    assert {(one["variable"], one["field"]) for one in accesses(binary, "named")
            if one["kind"] != "linkage"} == {("first", "letters[]"), ("second", "size")}


def test_a_scalar_on_one_path_says_nothing_of_the_others(workshop):
    binary = build(workshop, "gcc -O1 -shared", "either.c", ["""
        long either(struct job *j, int c) {
          void *at = c ? opaque() : &j->due;
          pause();
          return *(long *)at;
        }"""])
    assert touched(binary, "either") == {"unknown"}


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_values_in_the_nodes_of_containers(workshop, compiler):
    binary = build(workshop, f"{compiler} -O2 -fPIC -shared", "nodes.cc", ["""
        #include <map>
        #include <unordered_map>
        long hashed(std::unordered_map<long, timer>& all, long key) {
          auto found = all.find(key);
          return found == all.end() ? 0 : found->second.period;
        }
        bool sorted(std::map<int, timer>& all, int key) { return all.find(key) == all.end(); }"""])
    assert "_M_storage.first" in {one["field"] for one in accesses(binary, "sorted")}
    assert {one["field"] for one in accesses(binary, "--field", "timer.period")} == {
        "_M_storage.second.period"}


def test_elements_of_rust_slices_and_vectors(workshop):
    (workshop / "cells.rs").write_text("""
        pub struct Cell { pub mass: f64, pub id: u64, pub hits: u32 }
        #[no_mangle] #[inline(never)]
        pub fn total(all: &[Cell]) -> f64 { all.iter().map(|cell| cell.mass).sum() }
        #[no_mangle] #[inline(never)]
        pub fn bump(all: &mut Vec<Cell>) { for i in 0..all.len() { all[i].hits += 1; } }
        #[no_mangle] #[inline(never)]
        pub unsafe fn erased(at: *const u8) -> u32 { *(at.add(16) as *const u32) }""")
    binary = workshop.compile("/usr/bin/rustc -g -O --crate-type=cdylib cells.rs")
    assert touched(binary, "total") - {"constant"} == {"cells::Cell.mass"}
    assert {label(one) for one in accesses(binary, "bump") if one["write"]} == {"cells::Cell.hits"}
    assert touched(binary, "erased") == {"unknown"}


def test_the_frame_outlasts_a_call_that_never_returns(workshop):
    # As Go lays out a function: the call of a panic lies before code that runs without a frame.
    (workshop / "grow.s").write_text("""
        .type grow, @function
        grow: cmp %r14, %rsp; jbe 2f
              sub $24, %rsp; mov %rax, 8(%rsp); test %rax, %rax; jz 1f
              add $24, %rsp; ret
        1:    call panic@PLT; nop
        2:    call more@PLT; jmp grow
        .size grow, . - grow
        .section .note.GNU-stack\n""")
    binary = workshop.compile("gcc -shared -g grow.s")
    assert [label(one) for one in accesses(binary, "grow")] == ["stack"]


def test_labels_of_the_frame(workshop):
    binary = build(workshop, "gcc -O2 -fstack-protector-all -fPIC -shared", "frame.c",
                   ["extern struct timer shared; long guarded(void) { return shared.period; }"])
    assert sorted(map(label, accesses(binary, "guarded"))) == [
        "linkage", *["stack"] * 4, "timer.period"]


def test_a_temporary_is_not_the_variable_that_later_takes_its_room(workshop):
    binary = build(workshop, "gcc -O2 -fno-var-tracking-assignments -shared", "room.cc", ["""
        struct Text { char* letters; long room[7]; Text(); ~Text() { free(letters); } };
        struct Sums { long first[8]; };
        void fill(Sums*);
        long room() {
          Text();
          Sums sums;
          fill(&sums);
          return sums.first[1];
        }"""])
    assert touched(binary, "room") - {"Text.letters"} == {"Sums.first[1]"}


def test_a_variable_that_starts_with_an_array_keeps_its_other_fields(workshop):
    binary = build(workshop, "gcc -O1 -shared", "merged.c", ["""
        static struct grid { int cells[4]; long total; } fallback;
        long merged(int c) {
          void *at = c ? opaque() : &fallback;
          pause();
          return ((long *)at)[2];
        }"""])
    assert [(label(access), access["evidence"]) for access in accesses(binary, "merged")] == [
        ("grid.total", "merge")]


def test_data_of_each_processor(workshop):
    binary = build(workshop, "gcc -O2 -fno-pie -no-pie -nostdlib -Wl,-e,direct", "kernel.c", ["""
        #define PER_CPU __attribute__((section(".data..percpu")))
        __attribute__((section("__ex_table"))) int marks_a_kernel = 1;
        PER_CPU struct timer tick = {1};
        PER_CPU unsigned long this_cpu_off = 1;
        unsigned long __per_cpu_offset[8];
        long direct(void) { long n; asm("mov %%gs:%1, %0" : "=r"(n) : "m"(tick.period)); return n; }
        int by_base(void) {
          char *at;
          asm("add %%gs:%1, %0" : "=r"(at) : "m"(this_cpu_off), "0"(&tick));
          return ((int *)at)[1];
        }
        long remote(struct job *j, long cpu) {
          return *(long *)((char *)&j->due + __per_cpu_offset[cpu]);
        }"""])
    assert touched(binary, "direct") == {"timer.period"}
    assert touched(binary, "by_base") == {"this_cpu_off", "timer.flags"}
    assert touched(binary, "remote") == {"__per_cpu_offset", "job.due"}


def test_a_record_that_holds_itself(workshop):
    (workshop / "loop.c").write_text("""
        struct inner { long x; };
        struct outer { long none[0]; struct inner items[1]; };
        long loop(struct outer *o, long i) { return o->items[i].x + o->items[0].x; }""")
    workshop.run("gcc -O2 -g -dA -S loop.c")
    lines = (workshop / "loop.s").read_text().splitlines()
    inner, outer = [line.split("(DIE (")[1].split(")")[0]
                    for line in lines if "(DIE (" in line and "DW_TAG_structure_type" in line]
    place = lines.index(f"\t.long\t{inner}\t# DW_AT_type")
    lines[place] = f"\t.long\t{outer}"
    (workshop / "loop.s").write_text("\n".join(lines) + "\n")
    assert touched(workshop.compile("gcc -shared loop.s"), "loop") == {"unknown"}


@pytest.mark.parametrize("name, cases", [("cases.c", C_CASES), ("cases.cc", CPP_CASES)])
def test_damaged_debug_info_is_survived(workshop, name, cases):
    binary = build(workshop, "gcc -O2 -fPIC -shared", name, [text for text, _ in cases.values()])
    workshop.run("objcopy --dump-section .debug_info=info", binary)
    whole, info = binary.read_bytes(), (workshop / "info").read_bytes()
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[whole.index(info) + chance.randrange(len(info))] = chance.randrange(256)
        binary.write_bytes(damaged)
        assert accesses(binary, "--all")
