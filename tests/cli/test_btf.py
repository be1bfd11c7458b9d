"""BTF as bpftool, pahole, clang and a real kernel see it."""

import re

import pytest

from support import guest, layouts, random_structs
from support.btf_files import (ARRAY, CONST, DATASEC, DECL_TAG, FLOAT, FUNC, FUNC_PROTO, INT, PTR,
                               STRUCT, TYPE_TAG, TYPEDEF, UNION, VAR, Dump, assemble, record)
from support.command import DVERG, dverg, json_lines, only_line, run

ODD_C = """
struct __attribute__((packed)) tilted { char first; double second; };
struct broad { char space[3 << 20]; unsigned low : 3, high : 9; };
enum wide { vast = 1ll << 40 };
struct odd { _Complex double z; enum wide bits : 41; __int128 big : 100; _Atomic int count; };
typedef void nothing;
struct unseen; enum later;
struct calls { nothing (*idle)(void); struct unseen (*pass)(struct unseen, enum later, ...); };
struct tilted tilted; struct broad broad; struct odd odd; struct calls calls; char empty[0];
int main(void) { return 0; }
"""
DEEP_CPP = """
#include <map>
#include <string>
template <int N> struct Nest { Nest<N - 1> inner; };
template <> struct Nest<0> { int core; };
struct Loose { char bits : 12; };
Nest<60> nest; Loose loose; std::map<std::string, int> table;
void ignore(int, char&) {}
int main() {}
"""


def to_btf(source, *flags, name=None):
    path = source.parent / (name or f"{source.name}.btf")
    (summary,) = json_lines(dverg("types", "--json", source, "--to", "btf", "-o", path, *flags))
    assert (summary["format"], summary["bytes"]) == ("btf", path.stat().st_size)
    return path, {each["what"]: each["count"] for each in summary["lowered"]}


def refusal(*arguments):
    return only_line(dverg("types", *arguments, status=2).stderr)


def by_pahole(source, *flags):
    path = source.parent / f"{source.name}.pahole"
    run("pahole", "--btf_gen_floats", f"--btf_encode_detached={path}", *flags, source)
    return path


@pytest.mark.parametrize("compiler", ["gcc", "clang-22 --target=powerpc-linux-gnu"])
def test_offsets_are_the_compilers(workshop, compiler):
    records = random_structs.generate(5, 40)
    header = random_structs.declarations(records)
    truths = random_structs.measure_c(workshop, compiler, header, records)
    path, _ = to_btf(layouts.build(workshop, random_structs.program(records), f"{compiler} -g"))
    assert path.read_bytes()[:2] == (b"\x9f\xeb" if compiler == "gcc" else b"\xeb\x9f")
    dump, ours = Dump(path), layouts.by_name(path, "--expand", *truths)
    listing = run("pahole", "-F", "btf", "--sizes", path).stdout
    sizes = dict(line.split()[:2] for line in listing.splitlines())
    for name, truth in truths.items():
        (found,) = dump.named(name)
        assert found["size"] == ours[name]["size"] == truth.size == int(sizes[name])
        direct = {member: place for member, place in truth.places.items() if "." not in member}
        assert {member: dump.places(found)[member][0] for member in direct} == {
            member: offset for member, (offset, _) in direct.items()}
        assert layouts.places(ours[name]).items() >= truth.places.items()


@pytest.mark.parametrize("target", ["bpfel", "bpfeb"])
def test_every_kind_as_clang_writes_it(workshop, target):
    built = workshop.compile(f"clang-22 --target={target} -O2 -g -c every_btf_kind.c", "every.o")
    theirs = Dump(built)
    kinds = {each["kind"] for each in theirs.own}
    assert len(kinds) == 19
    for source in ("btf", "dwarf"):
        ours = Dump(to_btf(built, "--from", source)[0])
        assert {each["kind"] for each in ours.own} == kinds
        same = kinds - {"INT", "DATASEC", "DECL_TAG"}
        assert ours.records(*same) == theirs.records(*same)
        (variable,) = ours.one("DATASEC", ".data")["vars"]
        assert variable["size"] == theirs.one("STRUCT", "probe")["size"]
        if source == "btf":
            assert ours.records("DECL_TAG") == theirs.records("DECL_TAG")
    assert layouts.changes(built, to_btf(built, "--from", "btf")[0]) == {}


def test_types_are_as_pahole_writes_them(workshop):
    built = layouts.build(
        workshop, "#include <dirent.h>\n#include <signal.h>\n#include <sys/stat.h>\n"
        "enum mood { sad = -1 }; struct grid { short cells[2][3]; enum mood m : 2; };")
    theirs, (ours, _) = by_pahole(built), to_btf(built)
    kinds = "STRUCT", "UNION", "ENUM", "TYPEDEF"
    assert Dump(ours).records(*kinds) == Dump(theirs).records(*kinds)
    assert ours.stat().st_size <= theirs.stat().st_size
    assert layouts.changes(built, theirs, "--system") == {}


def test_conversions_and_embedding(workshop):
    records = random_structs.generate(3, 10, plain=True)
    (workshop / "main.c").write_text(random_structs.program(records))
    program = workshop.compile("gcc -g -w main.c")
    wanted = Dump(to_btf(program)[0]).layouts()
    dverg("types", program, "--to", "ctf", "-o", workshop / "first.ctf")
    dverg("types", to_btf(workshop / "first.ctf", "--byte-order", "big")[0], "--to", "ctf",
          "-o", workshop / "second.ctf")
    assert wanted and Dump(to_btf(workshop / "second.ctf")[0]).layouts() == wanted
    dverg("types", program, "--to", "btf", "--embed")
    workshop.run("strip", program)
    assert Dump(program).layouts() == wanted
    assert dverg("types", program).stdout == dverg("types", f"{program}.btf").stdout
    assert "no CTF" in refusal(program, "--from", "ctf")


def test_what_lowering_makes_equal_is_written_once(workshop):
    units = []
    for number, (shape, stated) in enumerate([("[2][3]", ""), ("[6]", "_Alignas(8)")]):
        units.append(layouts.build(
            workshop, f"struct ring {{ struct link* link; {stated} long cells{shape}; }};"
            f"struct link {{ struct ring* ring; }}; struct other {{ char bytes[{number + 1}]; }};"
            "struct user { struct other* other; };", name=f"unit{number}"))
    units.append(layouts.build(workshop, "struct outside { struct ring* ring; };"))
    dump = Dump(to_btf(*units)[0])
    assert [len(dump.named(name)) for name in ("ring", "link", "other", "user")] == [1, 1, 2, 2]


def test_names_are_rewritten_the_same_way_every_time(workshop):
    built = layouts.build(
        workshop, "template <class...> struct box {}; struct a_b {}; struct a {}; struct b {};"
        f"box<a_b> one; box<a, b> two; struct {'x' * 600} {{}};", "g++ -g")
    path, lowered = to_btf(built, "--threads", "1")
    names = sorted(each["name"] for each in Dump(path).own if each["name"][:3] in ("box", "xxx"))
    assert re.fullmatch(r"box_a_b box_a_b_[0-9a-f]{8} x{502}_[0-9a-f]{8}", " ".join(names))
    assert lowered["names that BTF forbids were rewritten"] == 3
    assert path.read_bytes() == to_btf(built, "--threads", "3", name="again")[0].read_bytes()


def test_a_type_too_large_is_an_error(workshop):
    built = layouts.build(workshop, "struct ocean { char near[1 << 30]; int far; };")
    assert "struct ocean does not fit" in refusal(built, "--to", "btf", "-o", workshop / "out")
    assert not (workshop / "out").exists()


SHARED = "typedef struct task { struct task* next; struct secret* s; struct known* k; } task_t;"


@pytest.fixture
def kernel_and_module(workshop):
    kernel = layouts.build(workshop, SHARED + "struct known { int a; }; struct clash { int a; };"
                           "struct user { struct clash* clash; }; task_t* current;", name="kernel")
    module = layouts.build(workshop, SHARED + "struct secret { int key; };"
                           "struct clash { unsigned a; }; struct user { struct clash* clash; };"
                           "struct device { task_t* owner; struct secret* s; struct known* k; };",
                           name="module")
    return kernel, module


@pytest.mark.parametrize("write_base", [by_pahole, lambda source: to_btf(source)[0]])
def test_split_btf_has_only_what_the_base_lacks(kernel_and_module, write_base):
    kernel, module = kernel_and_module
    base = write_base(kernel)
    path, _ = to_btf(module, "--base", base)
    dump = Dump(path, base)
    assert {each["name"] for each in dump.own} == {
        "(anon)", "secret", "clash", "user", "device", "unsigned int"}
    members = dump.spell(dump.one("STRUCT", "device"))["members"]
    targets = [each["type_id"]["type_id"] for each in members]
    assert [each["kind"] for each in targets] == ["TYPEDEF", "STRUCT", "STRUCT"]
    for split in (path, by_pahole(module, "--btf_base", base)):
        assert layouts.by_name(split, "--base", base, "device")["device"]["size"] == 24


def test_split_btf_needs_its_own_base(workshop, kernel_and_module):
    kernel, module = kernel_and_module
    path, _ = to_btf(module, "--base", to_btf(kernel)[0])
    assert "needs its base" in refusal(path)
    for wrong in (module, workshop.scales()):
        assert "the base is not the one" in refusal(path, "--base", to_btf(wrong, name="wrong")[0])


def test_a_longer_header(tmp_path):
    (tmp_path / "long").write_bytes(assemble(record(TYPEDEF, "word", 1), extra_header=b"\1" * 9))
    assert dverg("types", tmp_path / "long").stdout.split() == ["4", "int", "4", "typedef", "word"]


@pytest.mark.parametrize("data, message", [
    (assemble()[:-1], "0x10: the strings run past the end"),
    (assemble(record(PTR, "", 9)), "0x28: type 2 refers to type 9, which does not exist"),
    (assemble(record(25)), "0x28: type 2 has the unknown kind 25"),
    (assemble(record(TYPEDEF, 99, 1)), "0x28: type 2 has a name past the end"),
    (assemble(record(ARRAY)), "0x28: type 2 is cut off"),
    (assemble(record(STRUCT, "s", 4, items=[("m", 2, 0)])), "0x28: type 2 holds itself"),
], ids=range(6))
def test_damage_is_an_error_with_its_offset(tmp_path, data, message):
    (tmp_path / "damaged").write_bytes(data)
    assert message in refusal(tmp_path / "damaged")


# The kernel refuses all of these. dverg refuses the first lot, and mends the second.
REFUSED = {
    "shifted": [record(UNION, "shifted", 8, items=[("m", 1, 32)])],
    "askew": [record(PTR, "", 1), record(STRUCT, "askew", 16, items=[("m", 2, 3)])],
    "spanning": [record(INT, "big", 16, 128),
                 record(STRUCT, "spanning", 32, items=[("m", 2, 127 << 24 | 7)], flag=True)],
    "late_tag": [record(TYPE_TAG, "user", 1), record(CONST, "", 2), record(TYPEDEF, "late_tag", 3)],
    "stray_tag": [record(STRUCT, "s", 4, items=[("m", 1, 0)]), record(DECL_TAG, "stray_tag", 2, 1)],
    "cramped": [record(VAR, "v", 1, 1), record(DATASEC, "cramped", 2, items=[(2, 0, 2)])],
}
MENDED = {
    "name": [record(TYPEDEF, "vector<int>", 1)],
    "encoding": [record(INT, "char", 1, 3 << 24 | 8)],
    "order": [record(STRUCT, "s", 8, items=[("b", 1, 32), ("a", 1, 0)])],
    "float": [record(FLOAT, "float", 4), record(STRUCT, "s", 5, items=[("f", 2, 8)])],
    "parameter": [record(FUNC_PROTO, items=[("", 1)]), record(FUNC, "f", 2)],
    "depth": [record(STRUCT, f"s{n}", 4, items=[("m", (n + 2) % 42 + 1, 0)]) for n in range(41)],
}


def test_a_real_kernel(workshop):
    (workshop / "odd.c").write_text(ODD_C)
    (workshop / "deep.cc").write_text(DEEP_CPP)
    programs = [workshop.compile(command, f"program{number}") for number, command in enumerate([
        "gcc -g odd.c", "gcc -g -O2 -flto scales.c balance.c", "clang-22 -g -c every_btf_kind.c",
        "clang-22 -g -c deep.cc", "/usr/bin/rustc -g cargo_hold.rs", "g++ -g cargo_hold.cc"])]
    workshop.run("cp program5 twin")
    workshop.run("dwz -m common.debug program5 twin")
    good, bad = [to_btf(program)[0] for program in programs], []
    for name, records in (REFUSED | MENDED).items():
        bad.append(workshop / name)
        bad[-1].write_bytes(assemble(*records))
        if name in MENDED:
            good.append(to_btf(bad[-1])[0])
        else:
            assert re.search(f"the kernel would refuse .*{name}: ",
                             refusal(bad[-1], "--to", "btf", "-o", workshop / "out"))
    odd = Dump(good[0])
    assert odd.places(odd.one("STRUCT", "broad"))["high"] == (8 * (3 << 20) + 3, 0)

    results = guest.run_script(workshop / "guest", f"""
        ./dverg types /sys/kernel/btf/vmlinux --to btf -o kernel.btf >/dev/null
        cp /sys/kernel/btf/vmlinux /out
        ./load_btf kernel.btf {' '.join(path.name for path in good + bad)}
    """, [DVERG, workshop.compile("gcc load_btf.c", "load_btf"), *good, *bad], memory_megabytes=512)
    verdicts = dict(line.split("|", 1) for line in results.output.splitlines())
    assert len(verdicts) == len(good + bad) + 1
    assert {name for name, verdict in verdicts.items() if verdict != "accepted"} == {
        path.name for path in bad}, results.output

    dverg("types", results.out / "vmlinux", "--to", "c", "-o", workshop / "vmlinux.h")
    size = layouts.by_name(results.out / "vmlinux", "task_struct")["task_struct"]["size"]
    (workshop / "user.c").write_text(
        f'#include "vmlinux.h"\n_Static_assert(sizeof(struct task_struct) == {size}, "");'
        "int pid_of(struct task_struct* task) { return task->pid; }")
    workshop.run("clang-22 --target=bpf -O2 -g -Werror -c user.c")
