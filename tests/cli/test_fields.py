"""dverg fields, on written recordings: each sample is on an instruction that the test chose."""

import re

import pytest

from support import elf, marks
from support.call_chains import CPU_CLOCK, PAGE_FAULTS, Recording, Thread
from support.command import dverg, json_lines

MAIN, WORKER, OTHER = Thread(100, 100), Thread(100, 101), Thread(200, 201)
BASE, HEAP = 0x5555_0000_0000, 0x7000_0000


class Scene:
    def __init__(self, workshop, binary=None, **events):
        self.workshop = workshop
        self.binary = binary or workshop.compile("gcc -O2 -g stalls.c")
        self.symbols = elf.symbols(self.binary)
        self.restart(**events)

    def restart(self, **events):
        self.recording = Recording(**events)
        for thread in MAIN, OTHER:
            self.recording.map_code(thread, BASE, self.binary)
        return self

    def sample(self, label, count=1, thread=MAIN, **details):
        for _ in range(count):
            self.recording.sample(thread, [BASE + self.symbols[label].address], **details)
        return self

    def fields(self, *flags, **options):
        return dverg("fields", self.recording.write(self.workshop / "perf.data"), *flags, **options)

    def rows(self, *flags):
        return json_lines(self.fields("--json", *flags))

    def counts(self, *flags):
        return {row["field"] or row["kind"]: row["samples"] for row in self.rows(*flags)}


@pytest.fixture
def scene(workshop):
    return Scene(workshop)


def test_a_timer_sample_is_about_the_instruction_before_it(scene):
    expected = {"load_due": "id", "add_one": "due", "compare": "no_memory_access", "branch": "id",
                "not_taken": "id", "pushed": "stack", "returned": "call", "straight": "call",
                "summed": "variable", "join": "ambiguous", "repeated": "text"}
    found = {label: scene.restart().sample(label).counts() for label in expected}
    assert {label: re.sub(r"\[.*", "", *counts) for label, counts in found.items()} == expected


def test_a_join_goes_to_the_only_way_that_is_taken(scene):
    scene.sample("join", 100).sample("in_loop", 20)
    assert scene.counts() == {"next": 100, "no_memory_access": 20}
    scene.sample("in_other_way", 10)
    assert scene.counts() == {"ambiguous": 100, "no_memory_access": 30}


def test_only_precise_samples_stay(scene):
    def field(sample=None, **events):
        [name] = scene.restart(**events).sample("load_due", **(sample or {})).counts()
        return name

    assert field({"exact": True}, is_hardware=True) == "due"
    assert field(is_hardware=True, precise_ip=2) == "due"
    assert field({"event": PAGE_FAULTS}, events=(PAGE_FAULTS,)) == "due"
    assert field(is_hardware=True) == "id"
    assert field(precise_ip=3) == "id"  # what perf falls back to without counters


def test_totals_add_up(scene):
    scene.sample("load_due", 7, weight=10).sample("add_one", 5).sample("store_due", 3)
    scene.sample("summed", 2).sample("pushed", 11).sample("_start", 13)
    scene.recording.sample(MAIN, [0xFFFF_FFFF_8100_0000], kernel=True)
    scene.recording.sample(MAIN, [0x1234])
    keys = "kind", "type", "field", "offset", "samples", "weight", "reads", "writes"
    assert [tuple(row[key] for key in keys) for row in scene.rows()] == [
        ("field", "struct job", "id", 0, 7, 70, 7, 0),
        ("field", "struct job", "due", 8, 8, 8, 3, 5),
        ("variable", "long int", None, 0, 2, 2, 0, 2),
        ("stack", None, None, None, 11, 11, 0, 0),
        ("kernel", None, None, None, 1, 1, 0, 0),
        ("no_debug_info", None, None, None, 14, 14, 0, 0)]
    assert scene.counts("--top", "1")["other_types"] == 2
    text = scene.fields("--top", "1").stdout
    assert "time stalled" in text and "Aligned to 8: the cache lines hold only" in text
    ranking = [int(line.split()[0]) for line in text.split("\n\n")[1].splitlines()[1:]]
    assert ranking == [15, 2, 11, 1, 14, 43]
    assert scene.fields("--threads", "1").stdout == scene.fields("--threads", "4").stdout


def test_filters(scene):
    scene.restart(events=(CPU_CLOCK, PAGE_FAULTS)).sample("load_due").sample("summed", 2, WORKER)
    scene.sample("load_due", 3, event=PAGE_FAULTS)
    assert scene.counts() == {"id": 1, "variable": 2}
    assert "pass --event for page-faults" in scene.fields().stderr
    assert scene.counts("--event", "page-faults") == {"due": 3}
    assert scene.counts("--tid", "101") == {"variable": 2}
    assert scene.counts("--type", "struct job") == scene.counts("--type", "j*") == {"id": 1}
    assert "did you mean 'job'" in scene.fields("--type", "jab", status=1).stderr
    assert "nothing passes the filter" in scene.fields("--pid", "7", status=1).stderr
    assert "power of two" in scene.fields("--cache-line", "48", status=2).stderr
    assert scene.restart().fields().stdout == "0 samples.\n"


def test_one_type_across_units_and_modules_but_not_two_of_one_name(workshop):
    for name, member in ("a", "long x"), ("b", "long x"), ("c", "double x"), ("d", "long x"):
        (workshop / f"{name}.c").write_text(
            f"struct item {{ {member}; }}; void {name}(struct item *item) {{ item->x = 0; }}")
    scene = Scene(workshop, workshop.compile("gcc -O2 -g stalls.c a.c b.c c.c"), is_hardware=True)
    library = workshop.compile("clang-22 -O2 -g -shared d.c", "libd.so")
    scene.recording.map_code(MAIN, HEAP, library)
    scene.recording.sample(MAIN, [HEAP + elf.symbols(library)["d"].address], exact=True)
    scene.sample("a", 2, exact=True).sample("b", 4, exact=True).sample("c", 5, exact=True)
    assert [(row["type"], row["samples"]) for row in scene.rows()] == [("struct item", 7),
                                                                       ("struct item", 5)]


def test_the_compiler_lays_the_pasted_order_out_as_promised(scene):
    scene.restart(is_hardware=True, precise_ip=2)
    scene.sample("load_due", 50).sample("load_finish", 50).sample("load_kind", 40)
    order = scene.rows("--type", "job")[0]["suggested_order"]
    assert (order["lines_before"], order["lines_after"]) == (2, 1)
    assert [one["name"] for one in order["members"] if one["hot"]] == ["id", "due", "finish"]
    text = scene.fields().stdout
    pasted = re.search(r"take 1 cache line, not 2.*:\n((?:    .*\n)+)", text)[1]
    checks = [f"sizeof(struct job) == {order['size']}", "sizeof(((struct job *)0)->share) == 4",
              *(f"__builtin_offsetof(struct job, {one['name']}) == {one['bit_offset'] // 8}"
                for one in order["members"] if one["name"] not in (None, "state"))]
    (scene.workshop / "pasted.c").write_text(
        f"struct job {{\n{pasted}}};\n" + "".join(f'_Static_assert({c}, "");\n' for c in checks))
    scene.workshop.run("gcc -fsyntax-only -Werror pasted.c")
    assert "no order is suggested, as it is packed" in text


def test_no_order_where_the_hot_fields_lie_together(scene):
    assert [row["suggested_order"] for row in scene.sample("load_due", 99).rows()] == [None]


@pytest.mark.parametrize("uses, is_flagged", [
    ([(MAIN, "store_due", 8), (WORKER, "load_id", 0)], True),
    ([(MAIN, "store_due", 8), (WORKER, "store_due", 40)], True),  # two objects
    ([(MAIN, "load_due", 8), (WORKER, "load_id", 0)], False),  # no writer
    ([(MAIN, "store_due", 8), (MAIN, "load_id", 0), (WORKER, "load_id", 128)], False),
    ([(MAIN, "store_due", 8), (WORKER, "load_due", 8), (WORKER, "load_id", 0)], False),  # true
    ([(MAIN, "store_due", 8), (WORKER, "load_id", 64)], False),  # two lines
    ([(MAIN, "store_due", 8), (OTHER, "load_id", 0)], False),  # two processes
])
def test_false_sharing_by_data_addresses(scene, uses, is_flagged):
    scene.restart(is_hardware=True)
    for thread, label, offset in uses * 10:
        scene.sample(label, thread=thread, exact=True, data=HEAP + offset)
    lines = {line["address"] for row in scene.rows() for line in row["false_sharing"]}
    assert lines == ({hex(HEAP)} if is_flagged else set())
    assert ("Likely false sharing" in scene.fields().stdout) == is_flagged


def test_memory_that_passes_from_one_thread_to_another_is_not_shared(scene):
    scene.restart(is_hardware=True).sample("store_due", 10, exact=True, data=HEAP + 8)
    scene.sample("load_id", 10, WORKER, exact=True, data=HEAP)
    assert [row["false_sharing"] for row in scene.rows()] == [[], []]


def test_classes(workshop):
    (workshop / "shelf.cc").write_text("""
        #include <vector>
        struct Base { virtual void f(); long id; };
        struct Shelf : Base { long flags; std::vector<int> items; };
        void Base::f() {}
        extern "C" long inherited(Shelf* shelf) { return shelf->id; }
        extern "C" char one_byte(Shelf* shelf) { return ((char*)&shelf->flags)[3]; }
        extern "C" int element(Shelf* shelf) { return shelf->items[1]; }  // @element
        int main() { Shelf shelf; }""")
    scene = Scene(workshop, workshop.compile("g++ -O2 -g -fcf-protection=none shelf.cc"),
                  is_hardware=True, precise_ip=2)
    scene.sample("inherited", 3).sample("one_byte", 2).sample("element")
    scene.recording.sample(MAIN, [BASE + scene.symbols["element"].address + 4])
    rows = scene.rows()
    assert [(row["type"], row["field"], row["offset"], row["size"]) for row in rows] == [
        ("struct Shelf", "id", 8, 8), ("struct Shelf", "flags", 16, 8),
        ("struct Shelf", "items._M_impl._M_start", 24, 8), ("int", None, 0, 4)]
    assert rows[3]["through"] == "struct Shelf.items._M_impl._M_start"
    [line] = rows[2]["lines"]  # and not the one in <vector>
    assert marks.tag(line["file"], line["line"]) == "element"


def test_another_machine_is_labelled(workshop):
    scene = Scene(workshop, workshop.scales("aarch64-linux-gnu-gcc -O2 -g"))
    assert scene.sample("weigh", 3).counts() == {"unsupported": 3}
    assert "x86-64" in scene.fields().stderr


def test_rust_gets_no_order_in_c(workshop):
    (workshop / "wide.rs").write_text("""
        #[repr(C)] pub struct Wide { first: u64, rest: [u64; 20], last: u64 }
        #[no_mangle] #[inline(never)] pub fn ends(wide: &Wide) -> u64 { wide.first ^ wide.last }
        fn main() { println!("{}", ends as usize); }""")
    scene = Scene(workshop, workshop.compile("/usr/bin/rustc -O -g wide.rs"),
                  is_hardware=True, precise_ip=2)
    [row] = scene.sample("ends", 50).rows()
    assert (row["type"], row["suggested_order"]) == ("wide::Wide", None)
