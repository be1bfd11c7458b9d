"""dverg vars, and symbolize on data. The running program confirms each location."""

import re

import pytest
from support import elf
from support.command import dverg, json_lines, symbolize
from support.workshop import Workshop

BUILDS = ["gcc -O0", "gcc -O2", "clang-22 -O0 -gdwarf-4", "clang-22 -O2 -gdwarf-4"]

C_VALUES = {
    "walk": {
        "node->key": 41, "(*node).key": 41, "node[0].key": 41, "node->weight": 0x20001,
        "node->high": 2, "node->small": 5, "node->negative": -3, "node->grid[2][3]": 23,
        "*node->next->grid[1]": 0, "node->next->grid[1][2]": 612, "node->tail[2]": 19,
        "(&node->grid[2][0])[3]": 23, "(&pairs[2])[-1].right": 4, "pairs->right": 2,
        "old->items[3]": 33, "tight.wide": -5000000000, "shadowed": 200, "own": 11,
        "elsewhere": 66, "lonely": 14, "secret->code": 88,
    },
    "inner": {"shadowed": 300, "::shadowed": 100},
    "split": {"both.left": 21, "both.right": 22},
    "varying": {"table[0][1]": 9},
    "through": {"pointer->left": 44, "pointer[0].right": 55},
}
CPP_VALUES = {
    "ring": {
        "depth": 41, "this->depth": 41, "::depth": 2, "level": 5, "::level": 1, "other::level": 3,
        "unnamed": 6, "shop::versioned": 7, "shared": 10, "covered": 21, "Root::covered": 11,
        "Left::side": 20, "this->Right::side": 30, "only_right": 31, "population": 12,
        "right.population": 12, "right.shared": 10, "right.side": 30, "moved": 51, "alias": 50,
        "limit": -40,
    },
    "count": {"population": 12, "level": 5},
    "lambda": {"copied": 60, "referred": 61, "depth": 41, "this->only_right": 31, "level": 5},
    "borrow": {"level": 3, "borrowed": 4},
}


class Program:
    def __init__(self, workshop, build, source):
        self.workshop, self.source = workshop, source
        others = ""
        if source.endswith(".c"):
            workshop.run(f"{build} -g -c reachable_other.c -DSECOND -o second.o")
            others = "second.o reachable_other.c"
        else:
            build = build.replace("gcc", "g++").replace("clang", "clang++")
        self.path = workshop.compile(f"{build} -g -no-pie {source} {others}")

    def point(self, tag):
        lines = (self.workshop / self.source).read_text().splitlines()
        return f"{self.source}:{next(n for n, l in enumerate(lines, 1) if l.endswith('@' + tag))}"

    def vars(self, point, *arguments):
        return json_lines(dverg("vars", "--json", self.path, point, *arguments))

    def by_name(self, tag, *arguments):
        return {row["name"]: row for row in self.vars(self.point(tag), *arguments)}

    def read(self, rows):
        """Has gdb stop at each row's address, and read its location, without the debug info."""
        script = ["break main", "run"]
        for address in dict.fromkeys(row["address"] for row in rows):
            script += [f"tbreak *{address}", "continue"]
            script += [f'printf "value %ld\\n", {in_gdb(row)}' for row in rows
                       if row["address"] == address]
        (self.workshop / "script").write_text("\n".join(script) + "\n")
        bare = self.workshop.objcopy(self.path, "--strip-debug", "bare")
        output = self.workshop.run("gdb -nx -batch -x script", bare).stdout
        return [int(number) for number in re.findall(r"^value (\S+)", output, re.M)]


def in_gdb(row):
    assert row["location"], row
    place, _, bits = row["location"].removeprefix("= ").partition(" bits ")
    place = re.sub(r"\b(r[a-z0-9]+)\b", r"(long)$\1", place)
    value = place.replace("[", "(*(long *)(").replace("]", "))")
    kind = row["type"].removeprefix("const ")
    if bits:
        first, last = map(int, bits.split(".."))
        sign = "unsigned " if "unsigned" in kind else ""
        value = f"({sign}long)((unsigned long){value} << {63 - last}) >> {63 - last + first}"
    return f"(long)({kind})({value})"


def built(factory, build, source):
    return Program(Workshop(factory.mktemp("vars") / "work"), build, source)


@pytest.fixture(scope="module", params=BUILDS)
def in_c(request, tmp_path_factory):
    return built(tmp_path_factory, request.param, "reachable.c")


@pytest.fixture(scope="module", params=BUILDS)
def in_cpp(request, tmp_path_factory):
    return built(tmp_path_factory, request.param, "reachable.cc")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return built(tmp_path_factory, "gcc -O0", "reachable.c")


def check_values(program, values, may_lack=()):
    found = [(tag, row) for tag, wanted in values.items()
             for row in program.by_name(tag, *wanted).values()
             if row["location"] or tag not in may_lack]
    assert (dict(zip(((tag, row["name"]) for tag, row in found),
                     program.read([row for _, row in found]), strict=True))
            == {(tag, row["name"]): values[tag][row["name"]] for tag, row in found})


def test_paths_in_c_lead_to_the_values(in_c):
    # Only gcc describes a pointer that it has optimized out, or an optimized variable-length array.
    is_clang = b"clang version" in in_c.path.read_bytes()
    check_values(in_c, C_VALUES, may_lack=["through", "varying"] if is_clang else [])


def test_names_in_cpp_lead_to_the_values(in_cpp):
    check_values(in_cpp, CPP_VALUES)


def test_a_global_of_a_library_is_read_where_the_program_copied_it(workshop):
    (workshop / "shared.c").write_text("int count; int get(void) { return count; }")
    library = workshop.compile("gcc -g -O2 -shared -fPIC shared.c", "libshared.so")
    slot = re.search(r"^(\w+) .*GLOB_DAT.* count", workshop.run("readelf -r", library).stdout, re.M)
    [row] = json_lines(dverg("vars", "--json", library, "get", "count"))
    assert row["location"] == f"[[{int(slot[1], 16):#x}]]"


def test_an_inner_variable_hides_the_outer(in_c):
    rows = in_c.vars(in_c.point("inner"))
    assert [(row["name"], row["kind"], row["type"]) for row in rows] == [
        ("node", "parameter", "node_t *"), ("old", "parameter", "struct old_style *"),
        ("shadowed", "local", "int")]
    walk = elf.symbols(in_c.path)["walk"]
    for row in rows:
        ranges = [range(int(begin, 16), int(end, 16)) for begin, end in row["ranges"]]
        assert any(int(row["address"], 16) in each for each in ranges)
        assert all(each[0] in walk.addresses and each[-1] in walk.addresses for each in ranges)


def test_an_inlined_call_does_not_see_its_callers_variables(in_c):
    assert list(in_c.by_name("through")) == ["pointer"]
    assert "no variable 'seed'" in dverg("vars", in_c.path, in_c.point("through"), "seed",
                                         status=1).stderr


def test_a_row_of_a_varying_array_is_not_guessed(in_c):
    row = in_c.by_name("varying", "table[1][1]")["table[1][1]"]
    assert row["location"] is None and "no fixed size" in row["unavailable"]


def test_a_stack_slot_counts_from_the_end_of_the_prologue(plain):
    entry = elf.symbols(plain.path)["walk"].address
    at_entry, after = plain.vars(hex(entry))[0], plain.vars("walk")[0]
    assert at_entry["location"] is None and "prologue" in at_entry["unavailable"]
    assert at_entry["ranges"] == after["ranges"]
    assert after["ranges"][0][0] == after["address"] != hex(entry)


def test_a_declared_variable_is_found_by_its_symbol(plain):
    check_values(plain, {"walk": {"from_assembly": 77}})


def test_externs_adds_the_units_globals(plain):
    rows = plain.by_name("split", "--externs")
    symbols = elf.symbols(plain.path)
    assert rows["both"]["kind"] == "parameter" and "lonely" not in rows
    for name in ("pairs", "shadowed", "from_assembly", "secret"):
        assert (rows[name]["kind"], rows[name]["location"]) == (
            "global", f"[{symbols[name].address:#x}]")


def test_the_table(plain):
    row = plain.vars("split")[0]
    head, line = dverg("vars", plain.path, "split").stdout.splitlines()
    assert re.fullmatch(rf"{row['address']} split at \S*reachable.c:\d+", head)
    assert line == f"  both  struct pair  {row['location']}  {'-'.join(row['ranges'][0])}"


@pytest.mark.parametrize("expression, marked, status, message", [
    ("node.key", ".key", 2, "'node' is a pointer: use '->'"),
    ("last->key", "->key", 2, "'last' is not a pointer: use '.'"),
    ("last.nxt", "nxt", 1, "struct node has no member 'nxt'; did you mean 'next'?"),
    ("nod->key", "nod->key", 1, "no variable 'nod' is visible here; did you mean 'node'"),
    ("node->grid[1][4]", "4]", 2, "index 4 is past the end of 'node->grid[1]': use 0 to 3"),
    ("pairs[-1]", "-1]", 2, "starts at 0"),
    ("pairs.left", ".left", 2, "use 'pairs[0].'"),
    ("pairs[own]", "own]", 2, "an index must be a number"),
    ("pairs[99999999999999999999]", "99999999999999999999]", 2, "too large"),
    ("&node->small", "&node->small", 2, "is a bit-field"),
    ("*node->opaque", "*node->opaque", 2, "points to void"),
    ("own[0]", "[0]", 2, "'own' has the type int, which is neither a pointer nor an array"),
    ("own+1", "+1", 2, "expected '.', '->' or '['"),
    ("twice", "twice", 2, "several files have a static 'twice'"),
    ("unclear->field", "field", 1, "struct twofold is only declared here"),
])
def test_a_mistake_is_pointed_at(plain, expression, marked, status, message):
    errors = dverg("vars", plain.path, "walk", expression, status=status).stderr
    assert message in errors
    spec, mark = errors.splitlines()[-2:]
    assert spec[mark.index("^"):] == marked


def test_mistakes_in_cpp(in_cpp):
    errors = dverg("vars", in_cpp.path, in_cpp.point("ring"), "side", status=2).stderr
    assert "use 'shop::Left::side' or 'shop::Right::side'" in errors
    errors = dverg("vars", in_cpp.path, in_cpp.point("ring"), "borrowed", status=1).stderr
    assert "did you mean 'other::borrowed'" in errors
    dverg("vars", in_cpp.path, in_cpp.point("lambda"), "ignored", status=1)


def test_points_that_have_no_variables(plain):
    assert "holds the address 0x1" in dverg("vars", plain.path, "0x1", status=1).stderr
    assert "hexadecimal" in dverg("vars", plain.path, "0x1g", status=2).stderr
    assert "'walk'" in dverg("vars", plain.path, "wallk", status=1).stderr
    assert "%return" in dverg("vars", plain.path, "walk%return", status=2).stderr


def test_symbolize_names_fields(in_c):
    fields = {"pairs+24": "pairs[1].right", "pairs+27": "pairs[1].right+0x3", "last+0": "last.key",
              "last+44": "last.grid[1][2]", "shadowed+1": "shadowed+0x1",
              "last+12": "last.weight+0x4",
              # Padding, a union, and two bit-fields in one byte.
              "last+4": "last+0x4", "last+8": "last+0x8", "last+16": "last+0x10"}
    lines = dverg("symbolize", in_c.path, *fields).stdout.splitlines()
    assert [line.split()[1] for line in lines] == list(fields.values())


def test_symbolize_sees_through_bases(in_cpp):
    answers = symbolize(in_cpp.path, ["shop::shelf+8", "shop::shelf+14"])
    assert [answer["variable"] for answer in answers] == [
        "shop::shelf[1].inherited", "shop::shelf[1].own[1]"]
    assert answers[0]["type"] == "int"
