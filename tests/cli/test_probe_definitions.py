"""The text of definitions, and what is refused. test_probes_in_guest.py checks their values."""

import re

import pytest

from support.command import dverg, json_lines, only_line, run
from support.probes import arguments, define, fetches, line_of
from support.workshop import Workshop

KERNEL = """
__asm__(".text; .globl _text; _text: .fill 64, 1, 0x90");
struct file { long mode; char *name; };
long jiffies = 1;
static long hidden = 2;
__attribute__((section(".data..percpu"))) long runqueue = 3;
__attribute__((section(".init.data"))) long boot_flag = 4;
__attribute__((section(".init.text"))) long start_kernel(void) { return boot_flag; }
long read_file(struct file *file) { return file->mode + hidden++; }
"""
MODULE = """
__attribute__((section(".gnu.linkonce.this_module"))) char this_module[8] = {1};
__attribute__((section(".modinfo"))) const char info[] = "alias=name=x\\0name=%s";
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("probes") / "work")


@pytest.fixture(scope="module")
def program(shop):
    return shop.compile("gcc -O2 -g probed.c", "app-1.0")


def build(workshop, source, command="gcc -O2 -g -shared -fPIC -nostdlib", name="made"):
    (workshop / "made.c").write_text(source)
    return workshop.compile(f"{command} made.c", name)


def address_of(binary, name):
    return int(re.search(rf"(\w+) \w {name}\n", run("nm", binary).stdout)[1], 16)


def test_default_names(program):
    lines = define(program, "walk", "walk%return", "shadow:1", "%shop:sale", "my:own=walk", "walk")
    assert [line.split()[0] for line in lines.stdout.splitlines()] == [
        "p:probe_app/walk", "r:probe_app/walk__return", "p:probe_app/shadow_L1", "p:sdt_shop/sale",
        "p:my/own", "p:probe_app/walk_1"]


def test_json_and_specs_on_stdin(program):
    [answer] = json_lines(define(program, "--json", stdin="\ufeff# note\r\n\r\n walk depth \r\n"))
    address = address_of(program, "walk")
    assert answer == {"definition": f"p:probe_app/walk {program}:{address:#x} depth=%si:s8",
                      "file": "uprobe_events", "group": "probe_app", "event": "walk",
                      "address": hex(address), "function": "walk"}


def test_the_offset_is_that_of_the_binary_that_runs(shop):
    binary = shop.compile("gcc -O2 -g -no-pie -fno-pie probed.c", "fixed")
    stripped, debug_file = shop.split_debug_file(binary)
    offset = re.search(r"<walk> \(File Offset: (\w+)\):", run("objdump", "-dF", binary).stdout)[1]
    answer = define(stripped, "--debug-file", debug_file, "walk counter at=&counter")
    counter = address_of(binary, "counter")
    assert answer.stdout.split()[1:] == [
        f"{stripped}:{offset}", f"counter=@{counter:#x}:s32", f"at=\\{counter:#x}:x64"]
    assert "this is a debug file" in define(debug_file, "walk", status=2).stderr


@pytest.mark.parametrize("spec, reason", [
    ("{computed} j", "has to be computed"),
    ("{computed} t", "has to be computed"),
    ("{computed} pp", "has to be computed"),
    ("{spent} early", "when the function was entered"),
    ("walk &node->next", "has to be computed"),
    ("walk &counter", "depends on where the file is loaded"),
    ("cloned pointer", "left out"),
    ("walk per_thread", "is thread-local"),
    ("walk *node", "is a whole struct node; name a member"),
    ("walk grid", "name an element"),
    ("walk grid[0]:u64[3]", "has 16 bytes"),
    ("walk depth:string", "is no string"),
    ("walk straddling.wide", "has to be computed"),
    ("walk node" + "->next" * 13, "12 loads"),
    ("bits flags->negative", "cannot extend its sign"),
    ("by_value pair", "is a whole struct pair"),
    ("mixed real", "is in xmm0"),
    ("mixed%return $retval", "floating-point register"),
    ("use%return $retval", "is void"),
    ("cloned%return $retval", "may not return it"),
    ("walk%return counter", "does not know where the file is loaded"),
])
def test_what_the_kernel_cannot_express_is_refused(shop, program, spec, reason):
    places = {tag: line_of(shop, "probed.c", tag) for tag in ("computed", "spent")}
    answer = define(program, spec.format(**places) + " kept=%sp", status=1)
    assert reason in only_line(answer.stderr)
    assert arguments(only_line(answer.stdout)) == {"kept": "%sp:x64"}


@pytest.mark.parametrize("spec, status, message, culprit", [
    ("walk node.id", 2, "use '->'", ".id"),
    ("walk x=node->labl:string", 1, "did you mean 'label'", "labl"),
    ("walk depth dpth", 1, "depth", "dpth"),
    ("walk grid[99]", 2, "99", "99"),
    ("walk depth:u12", 2, "is no type", "u12"),
    ("walk depth:b9@0/8", 2, "bWIDTH@OFFSET/CONTAINER", "b9"),
    ("walk node:u8[65]", 2, "1 to 64", "u8"),
    ("walk +8(%rax)", 2, "no register 'rax'", "%rax"),
    ("walk %di:string", 2, "write +0(%di):string", "%di"),
    ("walk @counter", 2, "no symbol", "@counter"),
    ("walk $arg1", 2, "only kprobes", "$arg1"),
    ("walk $retval", 2, "%return", "$retval"),
    ("walk%return depth", 2, "is gone", "depth"),
    ("walk%return $params", 2, "are gone", "$params"),
    ("walk common_pid=depth", 2, "keeps the name", "common_pid"),
    ("walk q=depth q=node", 2, "two arguments", "q=node"),
    (f"walk {'z' * 33}=depth", 2, "at most 32", "zz"),
])
def test_a_mistake_is_pointed_at_and_costs_one_spec(program, spec, status, message, culprit):
    answer = define(program, spec, "tick", status=status)
    assert only_line(answer.stdout).startswith("p:probe_app/tick ")
    cause, shown, mark = answer.stderr.splitlines()
    assert message in cause
    assert shown.endswith(spec) and shown[mark.index("^"):].startswith(culprit)


def test_a_site_that_lacks_a_value_gets_its_own_event(program):
    answer = define(program, "scale factor")
    events = {}
    for line in answer.stdout.splitlines():
        events.setdefault(line.split()[0], []).append(arguments(line))
    assert sum(map(len, events.values())) == 3
    assert {"factor": "\\-9:s64"} in events["p:probe_app/scale"]
    assert all(site.keys() == sites[0].keys() for sites in events.values() for site in sites)


def test_aarch64(shop):
    # The header of SDT markers serves all machines.
    headers = "-idirafter /usr/include/x86_64-linux-gnu"
    binary = shop.compile(f"aarch64-linux-gnu-gcc -O2 -g {headers} probed.c", "arm")
    distance = address_of(binary, "counter") - address_of(binary, "walk")
    assert fetches(binary, "walk node->next->id depth counter %lr") == {
        "id": "+0(+8(%x0)):s64", "depth": "%x1:s8", "counter": f"+{distance}(%pc):s32",
        "arg4": "%lr:x64"}
    assert fetches(binary, "make_pair%return $retval.second") == {"second": "%x1:s64"}
    assert fetches(binary, "%shop:sale")["arg1"] == "%x0:s32"
    assert "is in v0" in define(binary, "mixed $params").stderr
    assert "does not tell" in define(binary, "make_big%return $retval.words", status=1).stderr


def test_kernel(workshop):
    kernel = build(workshop, KERNEL, "gcc -O2 -g -nostdlib -static -fno-pie -e read_file "
                                     "-fno-toplevel-reorder -Wl,--unique=.data..percpu")
    code, data = (address_of(kernel, name) - address_of(kernel, "_text")
                  for name in ("read_file", "jiffies"))
    assert define(kernel, "read_file jiffies file->name@user $arg1 @jiffies+4:u32").stdout == (
        f"p:probe/read_file _text+{code} jiffies=@_text+{data}:s64 name=+u0(+8(%di)):string "
        "arg3=$arg1:x64 arg4=@jiffies+4:u32\n")
    assert "per-CPU" in define(kernel, "read_file runqueue", status=1).stderr
    assert "freed" in define(kernel, "read_file boot_flag", status=1).stderr
    answer = define(kernel, "start_kernel", status=1)
    assert "freed" in answer.stderr and not answer.stdout


def test_kernel_module(workshop):
    module = build(workshop, KERNEL + MODULE % "my-fs", "gcc -O2 -g -c", "renamed.ko")
    answer = define(module, "read_file file->mode jiffies hidden", status=1)
    assert answer.stdout == (
        "p:probe/read_file my_fs:read_file+0 mode=+0(%di):s64 jiffies=@jiffies+0:s64\n")
    assert "is static" in answer.stderr
    module = build(workshop, KERNEL + MODULE % "a b", "gcc -O2 -g -c", "blank.ko")
    assert "no identifier" in define(module, "read_file", status=2).stderr
    plain = build(workshop, KERNEL, "gcc -g -c", "plain.o")
    assert "give the linked program" in define(plain, "read_file", status=2).stderr


def test_limits_of_the_kernel(workshop):
    name = "f" * 70
    binary = build(workshop, f"""
        struct far {{ char gap[1000000000]; struct far *next; char more[3000000000]; int last; }};
        long {name}(struct far *p, int common_pid, int {'v' * 40}a, int {'v' * 40}b) {{ return 0; }}
        void atomic(int *p) {{ __sync_fetch_and_add(p, 2); }}""")
    line = only_line(define(binary, f"{name} $params").stdout)
    assert line.split()[0] == f"p:probe_made/{name[:63]}"
    assert list(arguments(line)) == ["p", "common_pid_1", "v" * 32, "v" * 30 + "_1"]
    for words, count, reason in [(["p"] * 129, 128, "128 arguments"),
                                 (["p:x64[64]"] * 7, 6, "record"),
                                 (["p" + "->next" * 4] * 70, 61, "line"),
                                 (["p" + "->next" * 5], 0, "allows 63"),
                                 (["p->last"], 0, "32 bits")]:
        answer = define(binary, f"e={name} {' '.join(words)}", status=1)
        assert reason in answer.stderr and len(answer.stdout) < 4095
        taken = len(arguments(answer.stdout))
        assert taken == count or (reason == "line" and 50 < taken < len(words))
    assert "lock or segment prefix" in define(binary, "atomic *p", status=1).stderr


def test_names_from_a_binary_stay_text(workshop):
    binary = build(workshop, "int function_name(int variable_name) { return variable_name; }")
    binary.write_bytes(binary.read_bytes().replace(b"function_name", b"func\n-:a/b #\xff")
                       .replace(b"variable_name", b"1 x=%ax\n-:c/d"))
    assert define(binary, "func* $params").stdout.split()[::2] == [
        "p:probe_made/func_a_b", "_1_x_ax_c_d=%di:s32"]
    for name in ("a b", "a#b", "a\nb"):
        binary = binary.rename(workshop / name)
        assert "symbolic link" in define(binary, "func*", status=2).stderr
    (workshop / "link").symlink_to(binary)
    assert f" {workshop / 'link'}:0x" in define("./link", "func*", cwd=workshop.folder).stdout


@pytest.mark.parametrize("compiler", ["g++", "clang++-22 -fstandalone-debug"])
def test_a_declared_type_is_taken_from_the_units_that_agree(workshop, compiler):
    def library(*members):
        for number, text in enumerate(members):
            (workshop / f"u{number}.cc").write_text(
                f"namespace a {{ struct S {{ {text} }} s{number}; }} "
                f"namespace b {{ struct S {{ int x; }} s{number}; }}")
        (workshop / "use.cc").write_text("namespace a { struct S; } void use(a::S *p) {}")
        units = " ".join(f"u{number}.cc" for number in range(len(members)))
        return workshop.compile(f"{compiler} -O1 -g -shared -fPIC use.cc {units}")

    assert fetches(library("long w; int x;", "long w; int x;"), "use p->x") == {"x": "+8(%di):s32"}
    for other in ("int x; long w;", "long w; unsigned x;"):
        answer = define(library("long w; int x;", other), "use p->x", status=None)
        assert answer.returncode != 0 and "x=" not in answer.stdout


def test_an_alias_works_like_the_name_in_the_source(workshop):
    (workshop / "alias.c").write_text("""\
int inner_get_impl(int key) {
  return key + 1;
}
int get(int) __attribute__((alias("inner_get_impl")));
int get64(int) __attribute__((alias("inner_get_impl")));
int main(void) { return get(-1); }
""")
    program = workshop.compile("gcc -g alias.c", "alias")
    result = dverg("probe", "--json", program, "get key", "get:1 key", "get%return")
    assert [row["event"] for row in json_lines(result)] == ["get", "get_L1", "get__return"]
    assert result.stderr == ""
    assert dverg("lines", program, "get").stdout == dverg("lines", program, "inner_get_impl").stdout
    assert "there are no casts" in dverg("probe", program, "get ((T*)key)->x", status=2).stderr


def test_events_are_named_without_parameters_and_overloads_are_numbered(workshop):
    program = workshop.compile("g++ -g probed.cc", "methods")
    rows = json_lines(dverg("probe", "--json", program, "Derived::get"))
    assert [row["event"] for row in rows] == ["ns_Derived_get", "ns_Derived_get_1"]
