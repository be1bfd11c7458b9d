"""How often the sites of lines and functions hit, as gdb counts, and which are refused."""

import re

import pytest

from support.command import dverg, json_lines, only_line, run
from support.probes import define, hit_counts
from support.workshop import LINKERS, PROGRAMS

TAGGED = {found[1]: (number, int(found[2]))
          for number, line in enumerate((PROGRAMS / "passes.c").read_text().splitlines(), 1)
          if (found := re.search(r"// @(\w+) (\d+)$", line))}

# The lines for which no set of addresses is known to be right. All others must be exact.
DOUBTED = {
    "gcc -O0": set(),
    "gcc -O2": {"head", "inner", "no_code"},
    "gcc -O3 -funroll-loops": {"head", "no_code", "do_body"},
    "g++ -x c++ -O2": {"head", "inner", "no_code"},
    "g++ -x c++ -O3 -funroll-loops": {"head", "no_code", "do_body"},
    "gcc -Os": {"head", "inner", "no_code", "loop_start"},
    "clang-22 -O0": set(),
    "clang-22 -O1": {"head"},
    "clang-22 -O2": {"head"},
}


def build(workshop, source, command="gcc -O2 -g -no-pie", name="made"):
    (workshop / "made.c").write_text(source)
    return workshop.compile(f"{command} made.c", name)


def sites(binary, spec, **options):
    answer = define(binary, "--json", spec, **options)
    return [int(row["address"], 16) for row in json_lines(answer)], answer.stderr


def symbols(binary):
    return {name: int(address, 16)
            for address, name in re.findall(r"(\w+) \w (\S+)", run("nm", binary).stdout)}


def total_hits(binary, addresses):
    return sum(hit_counts(binary, addresses).values())


@pytest.mark.parametrize("compiler", DOUBTED)
def test_a_line_hits_as_often_as_it_runs_or_says_why_not(workshop, compiler):
    binary = workshop.compile(f"{compiler} -g -no-pie passes.c")
    found = {row["line"]: row for row in json_lines(dverg("lines", "--json", binary, "passes.c"))}
    entries, warnings = sites(binary, "put")
    counts = hit_counts(binary, {int(address, 16) for row in found.values()
                                 for address in row["addresses"]} | set(entries))
    assert (sum(counts[address] for address in entries), warnings) == (TAGGED["put"][1], "")

    doubted, wrong = set(), {}
    for tag, (line, runs) in TAGGED.items():
        if line not in found:
            assert tag in ("no_code", "loop_start", "counted_return") and "-O0" not in compiler
            continue
        hits = sum(counts[int(address, 16)] for address in found[line]["addresses"])
        miscount = found[line]["miscount"] or ""
        if hits != runs:
            doubted.add(tag)
            if not miscount or ("miss" in miscount) != (hits < runs):
                wrong[tag] = (hits, runs, miscount)
    assert not wrong
    assert doubted == DOUBTED[compiler]


def test_a_loop_at_the_entry_is_noted(workshop):
    binary = workshop.compile("gcc -O2 -g -no-pie passes.c")
    for spec in ("head", "head:0", "head%return"):
        addresses, warnings = sites(binary, spec)
        assert f"{addresses[0]:#x} hits on each pass of a loop" in only_line(warnings)
    assert total_hits(binary, addresses) == 7
    line = TAGGED["head"][0]
    shown = dverg("lines", binary, "head").stdout
    assert f"?{line:6}" in shown and f"? line {line} hits on each pass" in shown
    assert not sites(binary, "before_loop")[1]
    workshop.run("strip -g", binary)
    assert "each pass" in sites(binary, "head")[1]


@pytest.mark.parametrize("compiler", ["gcc -O3", "clang-22 -O2"])
def test_a_vectorized_loop_is_noted(workshop, compiler):
    binary = build(workshop, """void add(int *restrict to, int *from, int n) {
                                  for (int i = 0; i < n; ++i)
                                    to[i] += from[i];
                                }""", f"{compiler} -g -shared")
    assert "may miss passes" in sites(binary, "add:2")[1]


def test_a_debug_file_has_lines_without_code(workshop):
    binary = workshop.compile("gcc -O2 -g -no-pie sites.c")
    _, debug_file = workshop.split_debug_file(binary)
    with_code, without = ([(row["line"], row["addresses"])
                           for row in json_lines(dverg("lines", "--json", file, "work"))]
                          for file in (binary, debug_file))
    assert with_code == without


@pytest.mark.parametrize("compiler", ["gcc -O0 -g", "gcc -O2", "aarch64-linux-gnu-gcc -O0 -g"])
def test_an_offset_must_start_an_instruction(workshop, compiler):
    binary = workshop.compile(f"{compiler} passes.c")
    listing = run("llvm-objdump-22", "--disassemble-symbols=counted", binary).stdout
    starts = [int(address, 16) for address in re.findall(r"^ +(\w+):", listing, re.M)][:8]
    offsets = [address - starts[0] for address in starts]
    answer = define(binary, "--json", *(f"counted+{n}" for n in range(offsets[-1] + 1)), status=2)
    assert [int(row["address"], 16) for row in json_lines(answer)] == starts
    for before, after in zip(offsets, offsets[1:]):
        assert answer.stderr.count(f"'counted+{before}' or 'counted+{after}'") == after - before - 1


@pytest.mark.parametrize("code", ["lock incl (%rdi)", ".byte 0x2e; incl (%rdi)",
                                  "vmovdqu (%rdi), %xmm0; incl (%rdi)"])
def test_a_refused_instruction_gives_way_to_an_equivalent_one(workshop, code):
    binary = build(workshop, f"""void quiet(int *p) {{
                                   __asm__("cmp $1, %esi");
                                   __asm__("{code}"); }}
                                 void loud(int *p) {{
                                   __asm__("incl (%rdi)");
                                   __asm__("{code}"); }}""", "gcc -O2 -g -shared")
    at = symbols(binary)
    assert sites(binary, "quiet:2 *p")[0] == [at["quiet"]]
    assert sites(binary, "loud:2")[0] == [at["loud"]]
    if "vmov" not in code:
        assert "uprobes refuse" in sites(binary, "loud:2 *p", status=1)[1]
    assert "uprobes refuse" in sites(binary, "quiet+3", status=1)[1]


def test_a_jump_that_is_not_tracked_is_refused(workshop):
    binary = build(workshop, 'void hop(void *p) { __asm__("notrack jmp *%rdi"); }',
                   "gcc -O2 -g -shared")
    assert "uprobes refuse" in sites(binary, "hop", status=1)[1]


def test_a_resolver_is_not_the_function(workshop):
    binary = build(workshop, """
        volatile int fast;
        static int sum_fast(int n) { return n + 1; }
        static int sum_plain(int n) { return n + 2; }
        static void *pick(void) { return fast ? sum_fast : sum_plain; }
        int sum(int) __attribute__((ifunc("pick")));""", "gcc -O2 -g -shared -fPIC")
    at = symbols(binary)
    for _ in ("with debug info", "without"):
        message = sites(binary, "sum", status=2)[1]
        assert "is an IFUNC" in message and "'sum_fast' or 'sum_plain'" in message
        assert sites(binary, "pick")[0] == [at["pick"]]
        assert sites(binary, "su*")[0] == sorted([at["sum_fast"], at["sum_plain"]])
        workshop.run("strip -g", binary)


def test_a_return_in_go_is_refused(workshop):
    workshop.run("/usr/bin/go build -o program kettle.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    binary = workshop / "program"
    assert sites(binary, "main.main")[0]
    assert "crash a Go program" in sites(binary, "main.main%return", status=2)[1]
    workshop.run("strip -g", binary)
    assert "crash a Go program" in sites(binary, "main.main%return", status=2)[1]


COPIES = """
#include <stdlib.h>
volatile int sink;
static inline __attribute__((always_inline)) void always(int n) { sink = n; }
inline __attribute__((always_inline)) void both(int n) { sink = n; }
extern void both(int);
void (*volatile pointer)(int) = both;
struct wide { long a, b, c; };
static __attribute__((noinline)) long member(struct wide *w) { return w->b + sink; }
static __attribute__((noinline)) long constant(int n, int k) { return sink * k + n; }
#define MUCH sink = rand(); sink = rand(); sink = rand(); sink = rand(); sink = rand();
static void split(int n) { if (__builtin_expect(n < 5, 1)) return; MUCH MUCH MUCH }
__attribute__((cold, noinline)) void fail(void) { sink = 9; }
__attribute__((noinline)) void hot(int n) {
  if (n == 77) { fail(); abort(); }
  int twice = 2 * n;
  int next = twice + 1;
  sink = next;
}
__attribute__((noinline)) void tail(int n) { hot(n); }
int main(int n, char **words) {
  struct wide *w = calloc(1, sizeof *w);
  always(n); both(n); pointer(n);
  sink = member(w); sink = member(w); sink = constant(n, 3); sink = constant(n + 1, 3);
  split(n); split(n + 1); split(n + 8);
  tail(n);
  return 0;
}
"""


@pytest.mark.parametrize("flags", ["", "-flto -fno-ipa-icf -rdynamic", "-fcf-protection"])
def test_each_call_hits_once_whatever_became_of_the_function(workshop, flags):
    binary = build(workshop, COPIES, f"gcc -O2 -g -no-pie {flags}")
    at = symbols(binary)
    assert {"member.isra.0", "constant.constprop.0", "split.part.0", "hot.cold"} <= set(at)
    calls = {"always": 1, "both": 2, "member": 2, "constant": 2, "split": 3, "hot": 1, "h?t*": 1}
    found = {name: sites(binary, name)[0] for name in calls}
    counts = hit_counts(binary, {address for some in found.values() for address in some})
    assert {name: sum(counts[address] for address in found[name]) for name in calls} == calls
    assert at["hot.cold"] < at["hot"] and found["hot"] == [at["hot"]]
    assert at["split.part.0"] not in found["split"]
    assert sites(binary, "split.part.0")[0] == [at["split.part.0"]]


def test_returns_of_inlined_functions_and_tail_calls(workshop):
    binary = build(workshop, COPIES)
    at = symbols(binary)
    assert "is always inlined" in sites(binary, "always%return", status=2)[1]
    addresses, warnings = sites(binary, "both%return")
    assert addresses == [at["both"]] and "also inlined at 1 place" in warnings
    assert sites(binary, "tail%return") == ([at["tail"]], "")


def test_lines_that_share_an_address_are_all_offered(workshop):
    binary = build(workshop, COPIES)
    assert len({tuple(sites(binary, f"hot:{line}")[0]) for line in (2, 3)}) == 1
    assert "optimized out" in sites(binary, "hot:2 twice", status=1)[1]
    assert "has to be computed" in sites(binary, "hot:3 twice", status=1)[1]


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_folded_and_discarded_functions(workshop, linker):
    binary = build(workshop, """
        volatile int sink;
        __attribute__((noinline)) void one(int n) { sink = n; }
        __attribute__((noinline)) void other(int n) { sink = n; }
        void unused(int n) { sink = n + 1; }
        int main(int n, char **words) { one(n); other(n); return 0; }""",
                   f"clang-22 -O1 -g -ffunction-sections {LINKERS[linker]} "
                   "-Wl,--icf=all,--gc-sections")
    for name in ("one", "other"):
        addresses, warnings = sites(binary, name)
        assert addresses == [symbols(binary)["one"]] and "calls of both will hit" in warnings
    assert "no function 'unused' has code" in sites(binary, "unused", status=1)[1]
    assert "no statement" in sites(binary, "made.c:5", status=1)[1]


def test_static_functions_of_one_name_are_all_found(workshop):
    for name in ("a", "b"):
        (workshop / f"{name}.c").write_text(
            f"static int same(int n) {{ return n; }} int {name}(int n) {{ return same(n); }}")
    binary = workshop.compile("gcc -g -shared a.c b.c")
    first, second = sites(binary, "same")[0]
    assert [sites(binary, f"same@{name}.c")[0] for name in "ab"] == [[first], [second]]
    assert "needs one function" in sites(binary, "same+1", status=2)[1]


def test_what_the_kernel_patches_is_avoided(workshop):
    kernel = build(workshop, r"""
        __asm__(".text; .globl _text; _text: nop; .section .init.text, \"ax\"; nop;"
                ".section .init.data, \"aw\"; .byte 0; .text");
        void traced(long n) {
          __asm__("cmp $1, %rdi");
          __asm__("1: .byte 0x66, 0x90; .pushsection .data; __start___jump_table: .long 1b - ., "
                  "1b + 2 - .; .quad 0; __stop___jump_table: .popsection");
          __asm__("ud2"); }""", "gcc -O2 -g -nostdlib -static -fno-pie -e traced")
    assert sites(kernel, "traced:2 n")[0] == [symbols(kernel)["traced"]]
    assert "jump label" in sites(kernel, "traced+4", status=1)[1]
    assert "BUG or WARN" in sites(kernel, "traced+6", status=1)[1]
