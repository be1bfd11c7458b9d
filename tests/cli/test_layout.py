"""What `dverg layout` says about the cases that mislead, and how it is asked."""

import pytest

from support import layouts
from support.command import dverg, json_lines, only_line
from support.layouts import ask, build, by_name, places, ranges

CPP_COMPILERS = ["g++ -g", "clang++-22 -g -fstandalone-debug"]
ORDERS = """\
#include <stdio.h>
struct point { short x; int y; };
struct order {
  char side;
  struct point at;
  unsigned urgent : 1, venue : 4;
  char note[54];
  union { long id; void *owner; };
  char state;
};
typedef struct { char a; long b; char c; } loose_t;
typedef struct point point_t;
typedef unsigned long long stamp_t;
enum mood { sad = -1, glad = 4 };
struct tight { long a; int b, c; };
struct secret *handle;
"""


@pytest.fixture
def orders(workshop):
    return build(workshop, ORDERS, f"gcc -g -fdebug-prefix-map={workshop.folder}=/src")


def test_text(orders):
    assert dverg("layout", orders, "order", "enum mood").stdout == """\
struct order: 88 bytes, natural alignment 8  /src/program.c:3
  offset    size
       0       1  side         char
       1       3  <hole>
       4       8  at           struct point
      12     0:1  urgent       unsigned int : 1
      12:1   0:4  venue        unsigned int : 4
      12:5   0:3  <hole>
      13      54  note         char[54]  // crosses a cache line
  --------------  cache line 1, from 64
      67       5  <hole>
      72       8  (anonymous)  union {...}
      72       8    id         long int
      72       8    owner      void *
      80       1  state        char
      81       7  <padding>
  7 members, 8 bytes and 3 bits in 3 holes, 7 bytes of padding, 2 cache lines

enum mood: 4 bytes, natural alignment 4  /src/program.c:14
  -1  sad
   4  glad
"""


def test_cache_line_size(orders):
    text = dverg("layout", orders, "order", "--cache-line", "32").stdout
    assert "cache line 2, from 64" in text and "3 cache lines" in text
    assert "power of two" in dverg("layout", orders, "--cache-line", "48", status=2).stderr


def test_expand_counts_from_the_outermost_type(orders):
    assert "at.y" not in places(ask(orders, "order")[0])
    [order] = ask(orders, "order", "--expand")
    assert places(order)["at.y"] == (64, 32)
    assert ranges(order["members"][1]) == [(48, 16)]


def test_names_globs_and_typedefs(orders):
    assert list(by_name(orders, " struct  order ", "p?in*")) == ["order", "point"]
    found = by_name(orders, "point_t", "loose_t", "stamp_t")
    assert [(each["typedef_of"], each["size"]) for each in found.values()] == [
        ("struct point", 8), ("struct {...}", 24), ("long long unsigned int", 8)]


@pytest.mark.parametrize("typed, meant", [("ordre", "'order'"), ("union order", "'struct order'")])
def test_a_missing_type_gets_near_names(orders, typed, meant):
    result = dverg("layout", orders, typed, "point", status=1)
    assert f"no type matches '{typed}'; did you mean {meant}" in only_line(result.stderr)
    assert result.stdout.startswith("struct point")


def test_the_list_of_waste(orders):
    def listed(*flags):
        return [(each["name"], each["wasted_bits"], each["reordered_size"])
                for each in ask(orders, *flags)]

    assert listed() == [("order", 123, 80), ("loose_t", 112, 16), ("point", 16, None)]
    assert listed("--top", "1") == listed()[:1]
    assert "_IO_FILE" in [name for name, _, _ in listed("--system")]
    assert list(by_name(orders, "--reorder")) == ["order", "loose_t"]
    assert dverg("layout", orders).stdout.splitlines()[:2] == [
        "  wasted     size  holes  padding  reordered  type",
        "      15       88      3        7         80  order  /src/program.c:3"]


def test_from_ctf(orders):
    dverg("types", orders, "--to", "ctf", "--embed")
    from_dwarf, from_ctf = (ask(orders, "order", "--from", form)[0] for form in ("dwarf", "ctf"))
    assert (from_dwarf["line"], from_ctf["line"]) == (3, None)
    assert (places(from_ctf), ranges(from_ctf)) == (places(from_dwarf), ranges(from_dwarf))
    assert list(by_name(orders, "--from", "ctf")) == ["order", "loose_t", "point"]
    assert "if it has no alignment attributes" in dverg(
        "layout", orders, "order", "--reorder", "--from", "ctf").stdout


def test_types_of_one_name_and_definitions_in_other_units(workshop):
    (workshop / "a.c").write_text("struct twin { int a; } a; typedef struct box box_t; box_t *p;\n")
    (workshop / "b.c").write_text("\nstruct twin { long b; } b; struct box { char c; } c;\n")
    binary = workshop.compile("gcc -g -shared a.c b.c")
    assert [(each["size"], each["file"][-3:], each["line"]) for each in ask(binary, "twin")] == [
        (4, "a.c", 1), (8, "b.c", 2)]
    assert [each["size"] for each in ask(binary, "box_t")] == [1]


def test_a_declared_type_is_incomplete(orders):
    [secret] = ask(orders, "secret")
    assert (secret["incomplete"], secret["size"], secret["alignment"]) == (True, None, None)
    assert "incomplete" in only_line(dverg("layout", orders, "secret").stdout)


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_an_incomplete_member_is_no_hole(workshop, compiler):
    header = "struct Far { virtual ~Far(); long data[4]; };\n"
    (workshop / "far.cc").write_text(header + "Far::~Far() {}\n")
    (workshop / "near.cc").write_text(header + """
        struct Holder { char a; Far far; char b; int c; } holder;
        struct Heir : Far { char d; } heir;""")
    alone = workshop.compile(f"{compiler} -g -shared -fPIC near.cc", "alone")
    found = by_name(alone, "Holder", "Heir", "--reorder")
    assert (places(found["Holder"])["far"], ranges(found["Holder"])) == (
        (64, None), [(392, 24)])
    assert (ranges(found["Heir"]), found["Heir"]["padding_bits"]) == ([], 0)
    assert {(each["alignment_basis"], each["reordered"]) for each in found.values()} == {
        ("guessed", None)}

    whole = workshop.compile(f"{compiler} -g -shared -fPIC near.cc far.cc", "whole")
    assert ranges(ask(whole, "Holder")[0]) == [(8, 56), (392, 24)]
    assert layouts.changes(alone, whole, "Holder", "Heir") == {}


@pytest.mark.parametrize("compiler", CPP_COMPILERS)
def test_bases(workshop, compiler):
    found = by_name(build(workshop, """
        struct Empty {};
        struct Plain { long a; char b; };
        struct Open { Open() {} long a; char b; };
        struct OnEmpty : Empty { int c; } v1;
        struct OnPlain : Plain { char c; } v2;
        struct OnOpen : Open { int c; } v3;
        struct Holds { Holds() {} long a; struct { short b; char c; } d; };
        struct OnHolds : Holds { int e; } v0;
        struct Shares { [[no_unique_address]] Empty e; int c; } v4;
        struct Owns { Empty e; int c; } v5;
        struct OnVirtual : virtual Plain { char c; int d; } v6;
        struct OnTop : OnVirtual { long e; } v7;
        struct Face { virtual void f() {} };
        struct OnFace : virtual Face { long c; } v8;
        namespace outer::inner { template <class T> struct Box { T t; }; Box<const char *> v9; }
        """, compiler), "On*", "Shares", "Owns", "Box<const char*>", "inner::Box<*>")

    def summary(name):
        layout = found.pop(name)
        return [each["bit_size"] for each in layout["members"]], ranges(layout), (
            layout["padding_bits"], ranges(layout, "opaque"))

    assert summary("OnEmpty") == ([0, 32], [], (0, []))
    assert summary("OnPlain") == ([128, 8], [], (56, []))
    assert summary("OnOpen") == ([72, 32], [(72, 24)], (0, []))
    assert summary("OnHolds") == ([96, 32], [], (0, []))
    assert summary("Shares") == ([0, 32], [], (0, []))
    assert summary("Owns") == ([8, 32], [(8, 24)], (0, []))
    assert summary("OnVirtual") == ([64, 8, 32, None], [(72, 24)], (0, [(128, 128)]))
    assert summary("OnTop") == ([128, 64], [], (0, [(192, 128)]))
    assert summary("OnFace") == ([64, None], [], (0, [(0, 64)]))
    assert [name.replace(" ", "") for name in found] in (
        ["outer::inner::Box<charconst*>"], ["outer::inner::Box<constchar*>"])


def test_classes_in_ctf(workshop):
    binary = build(workshop, """
        struct Small { char a; };
        struct OnSmall : Small { long b; char c; } v1;
        struct OnVirtual : virtual Small { char b; long c; char d; } v2;""", "g++ -g")
    dverg("types", binary, "--to", "ctf", "--embed")
    found = by_name(binary, "On*", "--from", "ctf", "--reorder")
    assert list(places(found["OnSmall"]["reordered"])) == ["(base Small)", "c", "b"]
    virtual = found["OnVirtual"]
    assert (virtual["padding_bits"], ranges(virtual, "opaque"), virtual["reordered"]) == (
        0, [(200, 56)], None)


def test_an_alignment_says_how_sure_it_is(workshop):
    found = by_name(build(workshop, """
        struct s_natural { char a; long b; };
        struct s_stated { char a; } __attribute__((aligned(32)));
        struct s_packed { char a; long b; } __attribute__((packed));
        struct s_holder { struct s_packed a; char b; };
        struct s_silent { int a, b; } __attribute__((packed));
        struct s_mixed { char a; struct s_silent b; long c; };
        """), "s_*")
    assert {name: (each["alignment"], each["alignment_basis"]) for name, each in found.items()} == {
        "s_natural": (8, "natural"), "s_stated": (32, "stated"), "s_packed": (1, "guessed"),
        "s_holder": (1, "guessed"), "s_silent": (4, "natural"), "s_mixed": (8, "guessed")}


def test_what_reordering_leaves_alone(workshop):
    found = by_name(build(workshop, """
        struct s_flexible { char a; long b; char c; long tail[]; };
        struct s_old_flexible { char a; long b; char c; long tail[1]; };
        #pragma pack(2)
        struct s_packed { char a; long b; char c; };
        #pragma pack()
        struct s_reserved { char a; long : 64; char b; long c; };
        struct s_best { long a; char b; };
        struct Tag {};
        struct Tagged : Tag { long a; };
        struct s_tagged : Tag { char a; Tagged b; char c; };
        struct s_dynamic { virtual void f() {} char a; long b; char c; } v;
        """, "g++ -g"), "s_*", "--reorder")
    assert {name: list(places(each["reordered"])) if each["reordered"] else each["reorder_obstacle"]
            for name, each in found.items()} == {
        "s_flexible": ["a", "c", "b", "tail"],
        "s_old_flexible": ["a", "c", "b", "tail"],
        "s_packed": "it is packed",
        "s_reserved": "alignment alone does not explain its offsets",
        "s_best": None,
        "s_tagged": "a field starts with one of its empty bases",
        "s_dynamic": ["_vptr.s_dynamic", "a", "c", "b"]}


def test_the_gap_before_a_flexible_array_is_a_hole(workshop):
    [layout] = ask(build(workshop, "struct packet { char kind; long words[]; };"), "packet")
    assert (ranges(layout), layout["padding_bits"]) == ([(8, 56)], 0)


def test_nesting_has_a_limit(workshop):
    source = "struct s0 { char a; };" + "".join(
        f"struct s{n + 1} {{ struct s{n} a, b; }};" for n in range(40))
    binary = build(workshop, source)
    assert ask(binary, "s40")[0]["size"] == 1 << 40
    assert "too many members" in dverg("layout", binary, "s40", "--expand", status=2).stderr


def test_rust(workshop):
    binary = workshop.compile("/usr/bin/rustc -g layouts.rs")
    found = by_name(binary, "layouts::*", "--reorder")
    for line in workshop.run(str(binary)).stdout.splitlines():
        name, size, alignment, *offsets = line.split()
        assert (found[name]["size"], found[name]["alignment"]) == (int(size), int(alignment))
        for path, offset in (each.split("=") for each in offsets):
            assert places(found[name])[path][0] == 8 * int(offset)

    def variants(name):
        tag, *rest = found[f"layouts::{name}"]["members"]
        return tag["niche"], {each["name"]: each["discriminant"] for each in rest}

    assert variants("Shape") == (False, {"Dot": "0", "Line": "1", "Box": "2"})
    assert variants("Maybe") == (True, {"Nothing": "0", "Just": None})
    assert [each["value"] for each in found["layouts::Signed"]["enumerators"]] == ["-3", "100"]
    assert [name for name, each in found.items() if each["reordered"]] == ["layouts::Fixed"]
    assert set(by_name(binary)) == {"layouts::Wide", "layouts::Fixed", "layouts::Free"}


def test_virtual_bases_are_named_only_where_they_are(workshop):
    (workshop / "bases.cc").write_text(
        "struct top { long a; }; struct middle : virtual top { long b; };"
        "struct bottom : middle { long c; } inherits;"
        "struct elsewhere { virtual void key(); long d; };"
        "struct mixed : virtual top { elsewhere e; long f; } holds;")
    binary = workshop.compile("g++ -g -c bases.cc")
    assert "<virtual bases>" in dverg("layout", binary, "bottom").stdout
    assert "<virtual bases>" not in dverg("layout", binary, "mixed").stdout


def test_nameless_types_are_not_suggested(workshop):
    (workshop / "nameless.c").write_text("struct { int a; } nameless;")
    binary = workshop.compile("gcc -g -c nameless.c")
    assert "did you mean" not in dverg("layout", binary, "", status=1).stderr


def test_sizes_known_only_at_run_time_are_not_zero(workshop):
    (workshop / "varying.c").write_text(
        "int f(int n) { struct varying { char c; int a[n]; } v; typedef int rows[2][n]; rows r;"
        "struct fixed { char c; } x; return v.c + r[0][0] + x.c; }")
    binary = workshop.compile("gcc -g -c varying.c")
    found = json_lines(dverg("layout", "--json", binary, "varying", "rows", "fixed"))
    assert [layout["size"] for layout in found] == [None, None, 1]
    listed = json_lines(dverg("types", "--json", binary))
    assert [each["size"] for each in listed if each["name"] == "rows"] == [None]
