"""Which lines `dverg lines` offers, and how often their addresses run."""

import pytest

from support.command import dverg, json_lines
from support.probes import hit_counts
from support.workshop import PROGRAMS

C_BUILDS = ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4", "gcc -O2 -flto", "gcc -O2 -gsplit-dwarf",
            "clang-22 -O0", "clang-22 -O2"]


def tags(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    return {line.split("// @")[1]: n for n, line in enumerate(lines, 1) if "// @" in line}


C, CPP = tags("sites.c"), tags("sites.cc")


def lines(binary, place, *flags):
    return {row["line"]: [int(address, 16) for address in row["addresses"]]
            for row in json_lines(dverg("lines", "--json", *flags, binary, place))}


@pytest.mark.parametrize("compiler", C_BUILDS)
def test_a_line_hits_as_often_as_it_runs(workshop, compiler):
    binary = workshop.compile(f"{compiler} -g -no-pie sites.c")
    found = lines(binary, "sites.c")
    counts = hit_counts(binary, {address for some in found.values() for address in some})
    expected = {"work": 1, "first": 1, "spare": 1, "two_statements": 1, "macro": 1, "only_call": 1,
                "return": 1, "loop_body": 4, "twice_body": 5, "unrolled": 3}
    totals = {tag: sum(counts[address] for address in found[C[tag]]) for tag in expected}
    assert totals == expected
    assert C["comment"] not in found
    assert lines(binary, "work") == {line: addresses for line, addresses in found.items()
                                     if C["work"] <= line <= C["return"] + 1}
    assert lines(binary, "twice")[C["twice_body"]] == found[C["twice_body"]]


@pytest.mark.parametrize("compiler", ["g++ -O0", "g++ -O2", "clang++-22 -O0", "clang++-22 -O2"])
def test_names_as_the_source_writes_them(workshop, compiler):
    binary = workshop.compile(f"{compiler} -g sites.cc")
    for name, expected in {
        "get": ["get_int", "get_text", "get_long"],
        "::get": ["get_long"],
        "Till::get": ["get_int", "get_text"],
        "shop::Till::get(int)": ["get_int"],
        "get(const char *, unsigned long) const": ["get_text"],
        "_ZN4shop4Till3getEi": ["get_int"],
        "Till::Till": ["constructor"],
        "Till::operator+": ["plus"],
        "operator()": ["call"],
        "shop::twin<unsigned long>": ["twin"],
        "hidden@sites.cc": ["hidden"],
        "Till::g*": ["get_int", "get_text"],
        "[ht]*n": ["twin", "hidden"],
    }.items():
        assert sorted(lines(binary, name)) == [CPP[tag] for tag in expected], name
    assert len(lines(binary, "twin")[CPP["twin"]]) == 2
    assert len(lines(binary, "twin<int>")[CPP["twin"]]) == 1


def test_origins_in_an_alt_file(workshop):
    binaries = [workshop.compile("gcc -O2 -g sites.c", name) for name in ("one", "two")]
    before = lines(binaries[0], "twice")
    workshop.run("dwz -m common.debug one two")
    assert lines(binaries[0], "twice") == before


def test_ranges(workshop):
    binary = workshop.compile("gcc -g sites.c")
    for place in ("work:1-2", "work:1+2", f"sites.c:{C['first']}-{C['spare']}"):
        assert list(lines(binary, place)) == [C["first"], C["spare"]]


def test_source_is_found_where_it_moved(workshop):
    binary = workshop.compile("gcc -g sites.c")
    shown = dverg("lines", binary, "work").stdout
    assert f"*{C['first']:6}   :1    int total = count + 1;" in shown
    assert f" {C['comment']:6}         // @comment" in shown

    (workshop / "new place").mkdir()
    text = (workshop / "sites.c").read_bytes()
    (workshop / "new place/sites.c").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    (workshop / "sites.c").unlink()
    bare = dverg("lines", binary, "work")
    assert "--source-dir" in bare.stderr and f"*{C['first']:6}   :1\n" in bare.stdout
    assert dverg("lines", "--source-dir", workshop / "new place", binary, "work").stdout == shown
    mapped = dverg("lines", f"--prefix-map={workshop.folder}={workshop / 'new place'}", binary,
                   "work")
    assert mapped.stdout.splitlines()[1:] == shown.splitlines()[1:]


def test_mistakes_point_at_the_fix(workshop):
    binary = workshop.compile("gcc -O2 -g sites.c")
    assert dverg("lines", binary, "twise", status=1).stderr == (
        "dverg: no function 'twise' has code here; did you mean 'twice'?\n  twise\n  ^~~~~\n")
    assert "did you mean 'sites.c'?" in dverg("lines", binary, "site.c", status=1).stderr
    assert "is not defined in 'a.c'" in dverg("lines", binary, "work@a.c", status=1).stderr
    assert "no statement" in dverg("lines", binary, "work:500-600", status=1).stderr
    assert "holds no line" in dverg("lines", binary, "work:5-2", status=2).stderr
