"""Under a real kernel, `trace` prints the values that the programs know, or says why it cannot."""

import json
import shlex

import pytest
from support import guest, probes
from support.command import DVERG
from support.workshop import Workshop

NULL, UNREADABLE = "behind a null pointer", "in unreadable memory"
C_BUILDS = ["gcc -O2", "clang-22 -O0 -gdwarf-4 -no-pie"]
CPP_BUILDS = ["g++ -O2", "clang++-22 -O0"]
ALL = {"huge": -2**100, "largest": 2**64 - 1, "yes": True, "letter": ord("q"), "byte": 200,
       "color": "BLUE", "below": "BELOW", "unnamed": 9, "mode": "READ|RUN", "single": 0.1,
       "real": -2.5e300, "wide": 1.25, "minus": -7, "full": "full", "none": None,
       "corners": [{"x": 1, "y": 2}, {"x": 3, "y": -4}], "number": 258, "bytes": [2, 1, 0, 0]}

# For each source: its builds, and each event's spec with the values of its hits.
CASES = {
    "traced_values.c": (C_BUILDS, {
        "all": ("show *all", [{"all": ALL}]),
        "many": ("show many", [{"many": [0] * 64}]),
        "links": ("follow link->value next=link->next->value link->name", [
            {"value": 6, "next": 7, "name": "good"}, {"value": 7, "next": None, "name": "last"},
            {"value": 5, "next": None, "name": None}, {"value": None, "next": None, "name": None},
            {"value": 0, "next": None, "name": None}, {"value": 9, "next": None, "name": None}]),
        "edge": ("straddle *point", [{"point": {"x": 0, "y": 0}}]),
        "say": ("say first second", None),
        "unwound": ("{unwound} depth", [{"depth": 0}, {"depth": 1}, {"depth": 2}]),
        "spun": ("{spun} start", None),
        "bounced": ("{bounced} turn", [{"turn": 5}, {"turn": 10}, {"turn": 20}]),
    }),
    "probed.c": (C_BUILDS, {
        "walk": ("walk node->next->id depth *count node->label node->next->tag node->next->small",
                 [{"id": 2, "depth": -3, "count": 6, "label": "head", "tag": "end", "small": -4}]),
        "typed": ("walk depth:u hex=node->id:x8 bytes=node->tag:u8[2] who=$comm five=\\5:u8",
                  [{"depth": 253, "hex": "0x1", "bytes": [115, 116], "who": "program", "five": 5}]),
        "raw": ("next_of%return id=+0($retval):s64 text=+0(+16($retval)):string $retval->label",
                [{"id": 2, "text": "tail", "label": "tail"}]),
        "globals": ("walk counter greeting row=grid[1] last=grid[2][3] per_thread",
                    [{"counter": 41, "greeting": "hello", "row": [10, 11, 12, 13], "last": -23,
                      "per_thread": None}]),
        "bits": ("bits *flags",
                 [{"flags": {"low": 5, "middle": 99, "high": 70000, "negative": -1}}]),
        "pieces": ("by_value $params", [{"pair": {"first": 100, "second": -200},
                                         "halves": {"low": 3, "high": 4000000000}}]),
        "mixed": ("mixed $params", None),
        "computed": ("{computed} i j t id=(*pp)->id pp at=&n->next", None),
        "third": ("computed:3", None), "second": ("computed:2", None),
        "first": ("computed:1", None),
        "inner": ("{inner} $vars", [{"v": 42}]),
        "spent": ("{spent} early", [{"early": 77}]),
        "scale": ("scale factor", None),
        "cloned": ("cloned first=*pointer", [{"first": 10}] * 2),
        "words": ("count_words words:string[2]", [{"words": ["one", "two"]}]),
        "pair": ("make_pair%return $retval", [{"retval": {"first": -7, "second": 8}}]),
        "sale": ("%shop:sale arg1 arg2:string arg3 arg4",
                 [{"arg1": -12, "arg2": "tea", "arg3": -3, "arg4": 41}]),
    }),
    "traced_values.cc": (CPP_BUILDS, {
        "label": ("shop::label text view", [
            {"text": "a\0b", "view": "part"}, {"text": "x" * 300, "view": "end"},
            {"text": "y" * 2000, "view": ""}, {"text": "\0" + "z" * 511, "view": "\0\0"},
            {"text": "", "view": None}]),
        "stock": ("shop::stock item", [
            {"item": {"shop::Named": {"name": "tea"}, "size": "large"}},
            {"item": {"shop::Named": {"name": "salt"}, "size": "small"}}]),
    }),
    "probed.cc": (CPP_BUILDS[:1], {
        "get": ("ns::Derived::get this->own inherited index key",
                [{"own": -22, "inherited": 11, "index": 3, "key": None},
                 {"own": -22, "inherited": 11, "index": None, "key": "key"}]),
        "twice": ("twice value", [{"value": -5}, {"value": 6}]),
    }),
    "traced_values.rs": (["rustc"], {
        "greet": ("greet $params", [
            {"word": "héllo", "owned": "a\0b", "count": {"Some": {"__0": 3}}},
            {"word": "", "owned": "", "count": {"None": {}}}]),
    }),
}
TAGS = {"traced_values.c": ("unwound", "bounced", "spun"),
        "probed.c": ("computed", "inner", "spent")}

# The options and specs of further runs of the first program.
RUNS = {
    "text": ["show all->letter all->corners all->mode all->none", "say second"],
    "if": ["--json", "--if", 'name == "odd" && (color != GREEN || index * 2 < LIMIT)',
           "paint index"],
    "undecided": ["--json", "--if", "link->next->value > 0", "follow link->value"],
    "count": ["--count-by", "name", "--if", "index > 0", "paint"],
    "exact": ["--json", "--if",
              "all->huge < -(1 << 99) && all->largest != -1 && all->real < -1e300 && !all->none "
              "&& all->mode & RUN == RUN && all->minus / 2 == -3 && all->letter == 'q' "
              "&& (*all->none || ~all->byte % 7 == -5) && size + 0.5 == 3.5",
              "show size=all->corners[1].x"],
    "sums": ["--json", "--count-by", "index / 4 + (color == BLUE)", "paint"],
    "mismatch": ["--if", 'color == "RED"', "paint"],
    "mistake": ["--if", "color == GREN", "paint"],
}


class Outputs:
    def __init__(self, folder):
        self.folder = folder

    def text(self, name, stream="out"):
        return (self.folder / f"{name}.{stream}").read_text()

    def rows(self, name):
        rows = [json.loads(line) for line in self.text(name).split("\n")[:-1]]
        assert rows, self.text(name, "err")
        return rows

    def hits(self, name, event=None):
        return [hit for hit in self.rows(name) if event in (None, hit["event"])]


def name_of(source, build):
    return f"{source}-{build.split()[0]}"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    workshop = Workshop(folder / "workshop")
    files, script = [DVERG], "mount -t tracefs tracefs /sys/kernel/tracing\n"

    def trace(name, program, arguments):
        return (f"ln -f {program.name} program\n./dverg trace {shlex.join(arguments)} -- ./program "
                f">/out/{name}.out 2>/out/{name}.err || true\n")

    for source, (builds, cases) in CASES.items():
        places = {tag: probes.line_of(workshop, source, tag) for tag in TAGS.get(source, ())}
        specs = [f"{event}={spec.format(**places)}" for event, (spec, _) in cases.items()]
        for build in builds:
            flags = "-g" if build == "rustc" else "-g -D_SDT_HAS_SEMAPHORES"
            files.append(workshop.compile(f"{build} {flags} {source}", name_of(source, build)))
            script += trace(files[-1].name, files[-1], ["--json", *specs])
    for name, arguments in RUNS.items():
        script += trace(name, files[1], arguments)
    return Outputs(guest.run_script(folder / "guest", script, files).out)


def test_values_are_those_that_the_programs_know(outputs):
    got, wanted = {}, {}
    for source, (builds, cases) in CASES.items():
        for build in builds:
            for event, (_, values) in cases.items():
                if values is not None:
                    name = name_of(source, build)
                    got[name, event] = [hit["values"] for hit in outputs.hits(name, event)]
                    wanted[name, event] = values
    assert got == wanted


@pytest.mark.parametrize("build", C_BUILDS)
def test_a_null_says_why_and_a_cut_is_named(outputs, build):
    name = name_of("traced_values.c", build)
    assert [hit.get("unavailable") for hit in outputs.hits(name, "links")] == [
        None, {"next": NULL}, {"next": UNREADABLE, "name": UNREADABLE},
        {"value": NULL, "next": NULL, "name": NULL}, {"next": NULL, "name": NULL},
        {"next": UNREADABLE, "name": UNREADABLE}]
    assert outputs.hits(name, "many")[0]["cut"] == ["many"]

    whole, cut = outputs.hits(name, "say")
    assert whole["values"] == {"first": "a" * 1000, "second": 'tab\t"\ufffdé'}
    assert "cut" not in whole
    assert cut["values"]["first"] == "short" and set(cut["values"]["second"]) == {"a"}
    assert cut["cut"] == ["second"]


@pytest.mark.parametrize("build", C_BUILDS)
def test_computed_values_and_floats(outputs, build):
    name = name_of("probed.c", build)
    (values,) = [hit["values"] for hit in outputs.hits(name, "computed")]
    assert values.pop("pp") == values.pop("at") is not None
    assert values == {"i": 1000, "j": 1016, "t": 3000, "id": 2}

    # gcc keeps nothing of the last.
    factors = [hit["values"]["factor"] for hit in outputs.hits(name, "scale")]
    assert factors in ([12, -9, 144], [12, -9, None])

    (mixed,) = outputs.hits(name, "mixed")
    is_optimized = "-O2" in build
    assert mixed["values"] == {"before": -1, "real": None if is_optimized else 1.5, "after": 65535}
    assert mixed.get("unavailable") == ({"real": "in xmm0"} if is_optimized else None)


@pytest.mark.parametrize("build", C_BUILDS)
def test_lines_that_share_an_address_come_in_the_order_of_the_source(outputs, build):
    lines = ["first", "second", "third", "computed"]
    events = [hit["event"] for hit in outputs.hits(name_of("probed.c", build))]
    assert [event for event in events if event in lines] == lines


def test_a_loop_back_to_the_entry_gives_no_wrong_entry_value(outputs):
    optimized, plain = (outputs.hits(name_of("traced_values.c", build), "spun")[0]
                        for build in C_BUILDS)
    assert "loop back" in optimized["unavailable"]["start"]
    assert plain["values"] == {"start": 40}


def test_text(outputs):
    shown, escaped, cut = outputs.text("text").splitlines()
    assert shown.endswith(" letter='q' corners=[{x=1, y=2}, {x=3, y=-4}] mode=READ|RUN "
                          f"none=<{NULL}>")
    assert escaped.endswith(r' second="tab\t\"\xffé"')
    assert cut.endswith('a"...')


def test_conditions_and_counts(outputs):
    assert [hit["values"]["index"] for hit in outputs.hits("if")] == [1, 3, 5]
    assert [hit["values"]["value"] for hit in outputs.hits("undecided")] == [6]
    for reason in (NULL, UNREADABLE):
        assert f"'link->next->value' is {reason}" in outputs.text("undecided", "err")
    assert outputs.text("count") == '3  "odd"\n2  "even"\n'
    assert [hit["values"] for hit in outputs.hits("exact")] == [{"size": 3}]
    sums = [(row["value"], row["count"]) for row in outputs.rows("sums")]
    assert sums == [(0, 3), (1, 2), (2, 1)]
    assert "an enumerator without quotes" in outputs.text("mismatch", "err")
    assert "did you mean 'GREEN'" in outputs.text("mistake", "err")
    assert "  color == GREN\n           ^~~~" in outputs.text("mistake", "err")
