"""`dverg layout --diff`."""

import pytest

from support.command import dverg
from support.layouts import build, changes

SOURCE = """\
enum mode { off, on, automatic };
enum { limit = 8, spare = 9 };
typedef int count_t;
struct inner { int a; short b; short c; };
typedef struct { int n; } wrapped_t;
struct outer { struct inner in; enum mode mode; union { int i; float f; } u; wrapped_t w; };
struct distant { struct outer *outer; count_t count; unsigned flag : 1; };
typedef struct inner alias_t;
"""


def place(type, offset, size):
    return {"type": type, "bit_offset": offset, "bit_size": size}


@pytest.fixture
def edit(workshop):
    """Gives the builds before and after a replacement in the source."""
    def builds(old, new):
        assert old in SOURCE
        return (build(workshop, SOURCE, name="old"),
                build(workshop, SOURCE.replace(old, new), name="new"))
    return builds


def test_a_change_inside_is_followed_by_value(edit):
    old, new = edit("short b; short c;", "short c; short b;")
    expected = {
        "struct outer": {"in": (place("struct inner", 0, 64),) * 2},
        "struct inner": {"b": (place("short int", 32, 16), place("short int", 48, 16)),
                         "c": (place("short int", 48, 16), place("short int", 32, 16))}}
    assert changes(old, new) == changes(old, new, "outer") == expected
    assert changes(old, new, "distant") == {}
    assert list(changes(old, new, "alias_t")) == ["alias_t"]


@pytest.mark.parametrize("old, new, expected", [
    ("off, on, automatic", "off, automatic, manual",
     {"enum mode": {"automatic", "manual", "on"}, "struct outer": {"mode"}}),
    ("spare = 9", "spare = 10", {"enum {limit, ...}": {"spare"}}),
    ("int i; float f;", "float i; float f;", {"struct outer": {"u.i"}}),
    ("int n;", "unsigned n;", {"wrapped_t": {"n"}, "struct outer": {"w"}}),
    ("typedef int count_t", "typedef long count_t",
     {"count_t": {"type", "size", "alignment"}, "struct distant": {"size", "count", "flag"}}),
    ("flag : 1", "flag : 2", {"struct distant": {"flag"}}),
    ("flag : 1; }", "flag : 1; } __attribute__((aligned(16)))", {"struct distant": {"alignment"}}),
    ("struct outer *outer", "struct inner *outer", {"struct distant": {"outer"}}),
    ("struct inner alias_t", "struct outer alias_t", {"alias_t": {"type"}}),
    ("count_t count", "const int count", {}),
    ("enum mode {", "\n\n#include <stdio.h>\nenum mode {", {}),
])
def test_kinds_of_change(edit, old, new, expected):
    assert {name: set(each) for name, each in changes(*edit(old, new)).items()} == expected


def test_added_and_removed_types(edit):
    old, new = edit("struct distant", "struct remote")
    assert changes(old, new) == {"struct distant": "removed", "struct remote": "added"}
    assert changes(old, new, "distant") == {"struct distant": "removed"}
    assert "no type matches 'nowhere'" in dverg("layout", "--diff", old, new, "nowhere",
                                                status=1).stderr


def test_text(edit, workshop):
    old, new = edit("int a; short b; short c;", "long a; short b; char d;")
    text = dverg("layout", "--diff", old, new, "inner", status=1).stdout
    assert text == f"""\
struct inner: changed  {workshop / "new.c"}:4
    size: 8 -> 16
    alignment: 4 -> 8
  ~ a: size 4 -> 8, type int -> long int
  ~ b: offset 4 -> 8
  + d: char, offset 10, size 1
  - c: short int, offset 6, size 2
"""


def test_compilers_spell_templates_differently(workshop):
    source = """
        template <class T, unsigned long N> struct Box { T items[N]; };
        struct Shelf : Box<short, 1> {
          virtual void dust() {}
          Box<unsigned long, 2> a;
          Box<const char *, 3> b;
          Box<Box<long long, 1>, 1> c;
        } shelf;"""
    assert changes(build(workshop, source, "g++ -g", "gcc"),
                   build(workshop, source, "clang++-22 -g", "clang")) == {}


def test_of_several_versions_only_the_changed_one_is_shown(workshop):
    (workshop / "a.c").write_text("struct twin { int a; } a;")
    (workshop / "b.c").write_text("struct twin { B b; } b;")
    old = workshop.compile("gcc -g -shared -DB=int a.c b.c", "old")
    new = workshop.compile("gcc -g -shared -DB=float b.c a.c", "new")
    assert changes(old, new) == {"struct twin": {"b": (place("int", 0, 32), place("float", 0, 32))}}
