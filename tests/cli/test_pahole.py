"""dverg pahole, on small programs that are made as a kernel is. bpftool reads the results."""

import pytest

from bench.bpftool import Btf
from support.command import STAND_INS, dverg, only_line, run

DEFAULT = "--btf_features=default"
HEADER = """
#define noinline __attribute__((noinline))
#define per_cpu __attribute__((section(".data..percpu"), used))
struct task { struct task* parent; unsigned flags : 3; char name[2][8]; double load; };
enum wide { far = 1ULL << 40 };
extern volatile long sink;
"""
KERNEL = {
    "core.c": """
        volatile long sink;
        per_cpu struct task idle;
        per_cpu static enum wide ticks;
        per_cpu static int __UNIQUE_ID_note1, empty[0];
        __attribute__((section(".discard"), used)) static long discarded;
        int plain_global = 1;
        noinline static long twin(long a) { return sink += a; }
        __attribute__((weak)) int hook(int weak_name) { return 0; }
        static inline long shadowed(char c) { return sink += c; }
        int same_one(struct task* one) { return one->parent->parent->flags * 77 + sink; }
        int same_two(struct task* two) { return two->parent->parent->flags * 77 + sink; }
        long start(struct task* task, ...) {
          per_cpu static int inside;
          return twin(sink) + shadowed(sink) + inside;
        }""",
    "arch.c": """
        noinline static long twin(long a, long b) { return sink -= a * b; }
        int hook(int strong_name) { return twin(sink, strong_name); }
        long shadowed(long real) { return real + 1; }
        void unnamed(int) {}""",
}
LINKER_SCRIPT = """SECTIONS { .data..percpu 0 : { *(.data..percpu) } . = 0x100000;
                   .text : { *(.text*) } .data : { *(.data) } /DISCARD/ : { *(.discard) } }"""
MODULE = """
    struct device { struct task* owner; long id; };
    per_cpu long first = 1, second = 2;
    __attribute__((section(".init.text"))) int probe(struct device* device) { return device->id; }
    int release(struct task* task) { return task->flags; }"""


def link(workshop, sources=KERNEL, compiler="gcc -O2"):
    for name, text in sources.items():
        (workshop / name).write_text(HEADER + text)
    (workshop / "kernel.lds").write_text(LINKER_SCRIPT)
    return workshop.compile(f"{compiler} -g -std=gnu2x -nostdlib -static -Wl,-T,kernel.lds "
                            f"-Wl,--build-id=none {' '.join(sources)}", "vmlinux")


def compile_module(workshop, text=MODULE, compiler="gcc -O2"):
    (workshop / "driver.c").write_text(HEADER + text)
    return workshop.compile(f"{compiler} -g -c driver.c", "driver.ko")


def pahole(*arguments):
    result = run(STAND_INS / "pahole", *arguments)
    assert (result.stdout, result.stderr) == ("", "")


def encode(binary, *flags):
    output = binary.with_suffix(".btf")
    pahole(*flags, f"--btf_encode_detached={output}", binary)
    return Btf(output)


def symbols(binary):
    return {line.split()[-1]: line.split()[0] for line in run("nm", binary).stdout.splitlines()}


def sections(binary):
    return [word for word in run("readelf", "-SW", binary).stdout.split() if "BTF" in word]


def test_version_is_one_that_the_kernel_can_parse():
    assert run(STAND_INS / "pahole", "--version").stdout == "v1.30\n"
    assert "consistent_func" in dverg("pahole", "--supported_btf_features").stdout.split(",")


@pytest.mark.parametrize("arguments, message", [
    ("-C task vmlinux", "unsupported option '-C'; this pahole only writes BTF, and 'dverg layout'"),
    ("-J --sizes vmlinux", "unsupported option '--sizes'; this pahole only writes BTF"),
    ("-J --lang=c11 vmlinux", "unsupported option '--lang'"),
    ("vmlinux", "'dverg layout'"),
    ("-J", "needs one FILE"),
    ("-J -jmany vmlinux", "-j needs a number"),
    ("-J --lang_exclude=rusty vmlinux", "unknown language 'rusty'"),
    ("-J --btf_features_strict=var,layout vmlinux", "unknown BTF feature 'layout'"),
    ("--btf_encode_detached=./vmlinux vmlinux", "would overwrite the input"),
    ("-J --btf_base missing vmlinux", "missing"),
])
def test_refusals_change_nothing(workshop, arguments, message):
    kernel = link(workshop)
    before = kernel.read_bytes()
    result = dverg("pahole", *arguments.split(), status=2, cwd=workshop.folder)
    assert message in only_line(result.stderr)
    assert kernel.read_bytes() == before


def test_detached_output_leaves_the_input(workshop):
    kernel = link(workshop)
    before = kernel.read_bytes()
    assert "start" in encode(kernel, "-J").definitions("FUNC")
    assert kernel.read_bytes() == before


def test_agrees_with_pahole(workshop):
    kernel = link(workshop)
    workshop.run("pahole --btf_gen_floats --btf_encode_detached=peer.btf vmlinux")
    ours, theirs = encode(kernel, "--btf_gen_floats"), Btf(workshop / "peer.btf")
    kinds = "STRUCT", "ENUM64"
    assert ours.definitions(*kinds) == theirs.definitions(*kinds)
    assert ours.definitions("FUNC").keys() == theirs.definitions("FUNC").keys()
    for name in "start", "same_one", "same_two", "twin":
        assert ours.definitions("FUNC")[name] == theirs.definitions("FUNC")[name]


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -gdwarf-4", "clang-22 -O2",
                                      "aarch64-linux-gnu-gcc -O2", "gcc -O2 -gsplit-dwarf"])
def test_functions_are_those_at_the_symbols(workshop, compiler):
    assert encode(link(workshop, compiler=compiler), DEFAULT).definitions("FUNC") == {
        "start": [f"static {long(compiler)}(struct task * task, void)"],
        "same_one": ["static int(struct task * one)"],
        "same_two": ["static int(struct task * two)"],
        "hook": ["static int(int strong_name)"],
        "shadowed": [f"static {long(compiler)}({long(compiler)} real)"],
    }


def long(compiler):
    return "long" if "clang" in compiler else "long int"


CLONES = """
    struct pair { long a, b; };
    struct __attribute__((packed)) tight { char c; long l[3]; };
    noinline static long intact(long a, long b) { return sink += a * b; }
    noinline static long lost_first(long unused, long b) { return sink += b; }
    noinline static long lost_last(long a, long unused) { return sink -= a; }
    noinline static long by_value(struct pair p, long c) { return sink += p.a * p.b * c; }
    noinline static long shifted(double d, long b) { return sink += d * b; }
    #define EIGHT long a, long b, long c, long d, long e, long f, long g, long h
    long packed_on_stack(EIGHT, struct tight t) { return t.l[0]; }
    long plain_on_stack(EIGHT, struct pair p) { return p.a; }
    long start(long x, long y) {
      return intact(x, y) + lost_first(y, x) + lost_last(x, y) + shifted(x, y) +
             by_value((struct pair){x, y}, sink);
    }"""


@pytest.mark.parametrize("compiler", ["gcc -O2", "aarch64-linux-gnu-gcc -O2", "clang-22 -O2"])
def test_functions_that_a_tracer_would_misread(workshop, compiler):
    kernel = link(workshop, {"clones.c": "volatile long sink;" + CLONES}, compiler)
    everything = encode(kernel, "--btf_features=optimized_func").definitions("FUNC").keys()
    assert len(everything) == 8
    bare = encode(kernel).definitions("FUNC").keys()
    assert bare == everything & symbols(kernel).keys()
    assert ("lost_first" in bare) == ("clang" in compiler)
    # clang says that the convention has changed.
    also = {"lost_last"} if "clang" in compiler else set()
    assert everything - encode(kernel, DEFAULT).definitions("FUNC").keys() == {
        "lost_first", "shifted", "packed_on_stack", *also}


@pytest.mark.parametrize("compiler", ["gcc -O2 -flto", "clang-22 -O2 -flto -fuse-ld=lld-22"])
def test_link_time_optimization(workshop, compiler):
    btf = encode(link(workshop, compiler=f"{compiler} -Wl,-e,start,-u,hook"), DEFAULT)
    assert btf.definitions("FUNC")["hook"] == ["static int(int strong_name)"]
    assert len(btf.definitions("STRUCT")["task"]) == 1
    assert {"idle", "ticks"} <= btf.definitions("VAR").keys()


def test_variables(workshop):
    kernel = link(workshop)
    offset = {name: int(address, 16) for name, address in symbols(kernel).items()}
    per_cpu = {"idle": [f"global struct task in .data..percpu @{offset['idle']}:40"],
               "ticks": [f"static enum wide in .data..percpu @{offset['ticks']}:8"]}
    assert encode(kernel).definitions("VAR") == per_cpu
    assert encode(kernel, "--skip_encoding_btf_vars").definitions("VAR") == {}
    assert encode(kernel, "--btf_features=+global_var").definitions("VAR") == {
        **per_cpu, "plain_global": ["global int in .data @0:4"],
        "sink": ["global long int volatile in .bss @0:8"]}


@pytest.mark.parametrize("flags, kinds", [
    ("", {"VAR", "ENUM64"}),
    ("--btf_gen_floats -j --lang_exclude=rust --skip_encoding_btf_enum64", {"VAR", "FLOAT"}),
    ("-j2 --btf_features=float,layout", {"FLOAT"}),
    ("--btf_features=float --btf_features=enum64", {"FLOAT", "ENUM64"}),
    ("--btf_features=+reproducible_build", {"VAR", "FLOAT", "ENUM64"}),
])
def test_flags_choose_the_kinds(workshop, flags, kinds):
    found = {record["kind"] for record in encode(link(workshop), *flags.split()).own}
    assert found & {"VAR", "FLOAT", "ENUM64"} == kinds


def test_languages_are_excluded(workshop):
    (workshop / "other.cc").write_text('struct other { int i; }; extern "C" void f(other&) {}')
    workshop.run("g++ -g -std=c++14 -c other.cc")
    kernel = link(workshop, compiler="gcc -O2 other.o")
    assert encode(kernel).definitions("STRUCT").keys() == {"task", "other"}
    assert encode(kernel, "--lang_exclude=rust,c++14").definitions("STRUCT").keys() == {"task"}


TAGGED = """
    #define tag(text) __attribute__((btf_decl_tag(#text)))
    struct tag(whole) record { int a; int b tag(member); };
    per_cpu struct record variable tag(on_variable);
    tag(on_function) int function(int a, int __attribute__((btf_type_tag("user")))* b tag(second)) {
      return *b;
    }"""


def test_tags(workshop):
    module = compile_module(workshop, TAGGED, "clang-22 -O2")
    btf = encode(module)
    assert btf.declaration_tags() == {
        ("record", -1, "whole"), ("record", 1, "member"), ("variable", -1, "on_variable"),
        ("function", -1, "on_function"), ("function", 1, "second")}
    assert btf.definitions("FUNC") == {"function": ["static int(int a, int tag(user) * b)"]}
    plain = encode(module, "--btf_features=var")
    assert not {record["kind"] for record in plain.own} & {"DECL_TAG", "TYPE_TAG"}


KFUNCS = r"""
    #define ID(name, size, words) asm(".pushsection .BTF_ids, \"a\"; .type __BTF_ID__" #name \
      ", @object; .size __BTF_ID__" #name ", " #size "; __BTF_ID__" #name ": .long " words \
      "; .popsection");
    ID(set8__offered, 32, "0, 1")
    ID(func__simple__1, 4, "0, 0") ID(func__fast__call__2, 4, "0, 1 << 12")
    ID(func__arena__3, 4, "0, (1 << 13) | (1 << 15)")
    ID(func__listed__4, 4, "0, 1")
    ID(set8__other, 16, "0, 0") ID(func__in_other_set__5, 4, "0, 0")
    int simple(void) { return 1; }
    int fast__call(void) { return 2; }
    int listed(void) { return 3; }
    int in_other_set(void) { return 4; }
    char* arena(char* a, char* b) { return b; }"""


def test_kfuncs(workshop):
    module = compile_module(workshop, KFUNCS)
    btf = encode(module, DEFAULT)
    assert btf.declaration_tags() == {
        ("simple", -1, "bpf_kfunc"), ("arena", -1, "bpf_kfunc"), ("fast__call", -1, "bpf_kfunc"),
        ("fast__call", -1, "bpf_fastcall")}
    assert btf.definitions("FUNC")["arena"] == ["static char *(char * a, char * b)"]
    marked = "char tag(address_space(1)) *"
    assert encode(module, DEFAULT, "--btf_features=attributes").definitions("FUNC")["arena"] == [
        f"static {marked}(char * a, {marked} b)"]
    assert encode(module).declaration_tags() == set()


def test_kernel_and_module_in_place(workshop):
    kernel, module = link(workshop), compile_module(workshop)
    for binary, *flags in [kernel], [module, "--btf_base", kernel]:
        pahole("-J", DEFAULT, *flags, binary)
        once = binary.read_bytes()
        pahole("-J", "-j1", DEFAULT, *flags, binary)
        assert binary.read_bytes() == once
    btf = Btf(module, Btf(kernel))
    assert btf.definitions("STRUCT").keys() == {"device"}
    assert btf.definitions("FUNC") == {"probe": ["static int(struct device * device)"],
                                       "release": ["static int(struct task * task)"]}
    assert btf.definitions("VAR") == {
        name: [f"global long int in .data..percpu @{int(symbols(module)[name], 16)}:8"]
        for name in ("first", "second")}


def test_distilled_base(workshop):
    kernel, module = link(workshop), compile_module(workshop)
    pahole("-J", DEFAULT, kernel)
    pahole("-J", "--btf_features=+distilled_base", "--btf_base", kernel, module)
    workshop.run("objcopy --dump-section .BTF.base=base.btf driver.ko")
    base = Btf(workshop / "base.btf")
    assert base.definitions("STRUCT") == {"task": ["struct of 40 {}"]}
    assert Btf(module, base).definitions("FUNC")["release"] == ["static int(struct task * task)"]
    assert ".BTF.base" in dverg("pahole", "-J", "--btf_base", kernel, module, status=2).stderr


def test_loaded_section_stays(workshop):
    kernel = link(workshop, {"old.c": '__attribute__((section(".BTF"))) const char old[] = "old";'
                                      "void start(struct task* task) {}"})
    image = workshop.objcopy(kernel, "-O binary", "image").read_bytes()
    pahole("-J", kernel)
    assert sections(kernel) == [".BTF.loaded", ".BTF"]
    assert "start" in Btf(kernel).definitions("FUNC")
    assert workshop.objcopy(kernel, "-O binary", "image").read_bytes() == image
