"""What dverg stacks says of a crash, on cores that a real kernel wrote."""

import re
import signal
import sys
from types import SimpleNamespace

import pytest

from support import guest, python_package, scenes
from support.command import dverg, json_lines, only_line, run
from support.stepper import IS_WIDE
from support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("crashes")

BUILDS = {
    "gcc-O0": "gcc -O0", "clang-O2": "clang-22 -O2",
    "g++-O2": "g++ -O2 -x c++", "clang++-O0": "clang++-22 -O0 -x c++",
}
if IS_WIDE:
    BUILDS |= {"gcc-O2": "gcc -O2", "clang-O0": "clang-22 -O0",
               "g++-O0": "g++ -O0 -x c++", "clang++-O2": "clang++-22 -O2 -x c++"}
FLAGS = "-g -pthread -fPIE -pie -Wl,--build-id -Wl,--as-needed crashes.c"
VALUE_BUILDS = {"values-gcc": "gcc", "values-gcc-split": "gcc -gsplit-dwarf",
                "values-clang": "clang-22"}
WILD = 0x123456789000
POISON = 0x6b6b6b6b6b6b6b6b
SOME = "some address"

NULL_WRITE = "writes struct Conn.bytes through a null pointer"
OVERFLOW = r"writes \d+ bytes? past the end of the stack: a stack overflow"
FROM_CLOSE = ", taken from struct Conn.close( of good)?"
# The signal, the kernel's fault address, and a pattern for the description.
SCENES = {
    "null_write": ("SIGSEGV", 16, NULL_WRITE),
    "null_read": ("SIGSEGV", 8,
                  r"reads struct Conn.flags through a null pointer \(from struct Server.conn\)"),
    "null_in_thread": ("SIGSEGV", 16, NULL_WRITE),
    "small": ("SIGSEGV", 17, "writes struct Conn.bytes through a null or nearly null pointer"),
    "wild": ("SIGSEGV", WILD + 16, "writes struct Conn.bytes in unmapped memory"),
    "poison": ("SIGSEGV", None, "writes struct Conn.bytes through a wild, non-canonical pointer"),
    "read_only": ("SIGSEGV", SOME, "writes struct Conn.bytes in read-only memory"),
    "straddle": ("SIGSEGV", SOME, "writes struct Conn.bytes in protected memory, .*"),
    "empty_file": ("SIGBUS", SOME, "writes struct Conn.bytes past the end of a mapped file, .*"),
    "overflow": ("SIGSEGV", SOME, OVERFLOW),
    "thread_overflow": ("SIGSEGV", SOME, OVERFLOW),
    "no_room": ("SIGSEGV", None, OVERFLOW),
    "null_call": ("SIGSEGV", 0, "calls a null pointer" + FROM_CLOSE),
    "wild_call": ("SIGSEGV", WILD, "calls unmapped memory" + FROM_CLOSE),
    "poison_call": ("SIGSEGV", None, "calls a wild, non-canonical address" + FROM_CLOSE),
    "data_call": ("SIGSEGV", SOME, "calls memory that is not executable" + FROM_CLOSE),
    "null_table": ("SIGSEGV", 24, "reads struct Conn.close through a null pointer"),
    "null_jump": ("SIGSEGV", 0, "jumps or returns to a null pointer"),
    "copy_from": ("SIGSEGV", 0, "reads 8 bytes through a null pointer"),
    "copy_to": ("SIGSEGV", SOME, "writes 8 bytes in read-only memory"),
    "copy_both": ("SIGSEGV", None, None),
    "misaligned": ("SIGSEGV", None, "writes 16 bytes at an address that is not aligned .*"),
    "smashed": ("SIGSEGV", None, "jumps or returns to a wild, non-canonical address"),
    "privileged": ("SIGSEGV", None, None),
    "divide": ("SIGFPE", None, None),
    "abort": ("SIGABRT", None, None),
    "kill": ("SIGSEGV", None, None),
    "handler_aborts": ("SIGABRT", None, NULL_WRITE),
    "handler_raises": ("SIGSEGV", None, NULL_WRITE),
    "handler_without_fault": ("SIGABRT", None, None),
}
SCRIPT = f"""
ulimit -c unlimited; ulimit -s 128
echo /out/core >/proc/sys/kernel/core_pattern
crash() {{ ./$1 $2 || mv /out/core /out/$1.$2; }}
for program in {' '.join(BUILDS)}; do
  for scene in {' '.join(SCENES)}; do crash $program $scene; done
done
for program in gcc-O0-stripped no-id i386 declared; do crash $program null_write; done
for program in {' '.join(VALUE_BUILDS)}; do crash $program unhandled; crash $program handled; done
"""


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("crashes") / "work")
    programs = [workshop.compile(f"{compiler} {FLAGS}", name) for name, compiler in BUILDS.items()]
    stripped, debug_file = workshop.split_debug_file(programs[0])
    (workshop / "null.c").write_text("int main(void) { return *(volatile int*)8; }")
    programs += [stripped, workshop.compile(f"gcc {FLAGS} -Wl,--build-id=none", "no-id"),
                 workshop.compile("i686-linux-gnu-gcc -static null.c", "i386")]
    # The compiler describes a class only in the unit that has its vtable.
    pool = "struct Pool { virtual int grow(); long size; }; long size_of(Pool*);"
    (workshop / "user.cc").write_text(pool + "long size_of(Pool* pool) { return pool->size; }")
    (workshop / "pool.cc").write_text(
        pool + "int Pool::grow() { return 1; } int main() { return size_of(nullptr); }")
    programs.append(workshop.compile("clang++-22 -O2 -g user.cc pool.cc", "declared"))
    programs += [workshop.compile(f"{compiler} -O2 -g -pthread crash_values.c", name)
                 for name, compiler in VALUE_BUILDS.items()]
    results = guest.run_script(workshop / "guest", SCRIPT, programs)

    def command(name, core, *flags, **options):
        return dverg(name, "--sysroot", results.root, results.out / core, *flags, **options)

    # From here on, these two have moved.
    for name in (stripped.name, "no-id"):
        (results.root / "work" / name).unlink()
    return SimpleNamespace(
        workshop=workshop, stripped=stripped, debug_file=debug_file, command=command,
        results=results,
        stacks=lambda core, *flags: json_lines(command("stacks", core, "--json", *flags)))


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("scene", SCENES)
def test_crash_is_explained(dumps, build, scene):
    name, address, description = SCENES[scene]
    first, *others = dumps.stacks(f"{build}.{scene}")
    crash = first["crash"]
    assert not any("crash" in other for other in others)
    assert (first["tid"] != first["pid"]) == ("thread" in scene)
    assert (crash["signal_name"], crash["signal"]) == (name, signal.Signals[name])
    if address == SOME:
        assert int(crash["fault_address"], 16) > 1 << 32
    else:
        assert crash["fault_address"] == (None if address is None else hex(address))
    is_sent = scene in ("abort", "kill") or scene.startswith("handler")
    assert crash["sender"] == (first["pid"] if is_sent else None)
    if description is None:
        assert crash["fault"] is None
    else:
        assert re.fullmatch(description, crash["fault"]["description"])
        assert crash["fault"]["handled"] == scene.startswith("handler")


def test_crash_in_python(dumps):
    script = """if True:
        import dataclasses, dverg, json, sys
        [stack] = dverg.Stacks(sys.argv[1], options=dverg.ModuleOptions(sysroot=sys.argv[2]))
        print(json.dumps(dataclasses.asdict(stack.crash)))
    """
    crash, = json_lines(run(sys.executable, "-c", script, dumps.results.out / "clang-O2.poison",
                            dumps.results.root, env=python_package.environment()))
    stack, = dumps.stacks("clang-O2.poison")
    fault = crash.pop("fault")
    assert fault.pop("access")["offset"] == 16
    assert fault == {
        "description": SCENES["poison"][2], "action": "write", "cause": "non_canonical",
        "address": POISON + 16, "size": 8, "was_handled": False,
        "instruction": "mov %rsi, 0x10(%rdi)",
        "instruction_address": int(stack["frames"][0]["address"], 16)}
    assert (crash["tid"], crash["signal"], crash["signal_name"]) == (stack["tid"], 11, "SIGSEGV")


def test_parts_of_a_fault(dumps):
    stack, = dumps.stacks("clang-O2.poison")
    assert stack["crash"]["fault"] == {
        "description": SCENES["poison"][2], "action": "write", "cause": "non_canonical",
        "address": hex(POISON + 16), "size": 8, "handled": False,
        "instruction_address": stack["frames"][0]["address"], "instruction": "mov %rsi, 0x10(%rdi)",
        "access": {"type": "struct Conn", "fields": ["bytes"], "offset": 16, "variable": None,
                   "through": None, "evidence": "debug_info"}}


def test_text(dumps):
    crashed, main = dumps.stacks("gcc-O0.null_in_thread")
    lines = dumps.command("stacks", "gcc-O0.null_in_thread").stdout.splitlines()
    assert lines[:2] == [f"thread {crashed['tid']} got SIGSEGV: address not mapped, at 0x10",
                         f"  {NULL_WRITE}"]
    assert lines[3:5] == ["", f"thread {crashed['tid']}"]
    other = dumps.command("stacks", "gcc-O0.null_in_thread", "--tid", main["tid"]).stdout
    assert "SIGSEGV" not in other


def test_another_machine_gets_the_signal(dumps):
    crash = dumps.stacks("i386.null_write")[0]["crash"]
    assert (crash["signal_name"], crash["fault_address"]) == ("SIGSEGV", "0x8")
    assert crash["fault"] is None


def test_moved_and_stripped_program(dumps):
    def description(*flags):
        fault = dumps.stacks("gcc-O0-stripped.null_write", *flags)[0]["crash"]["fault"]
        return fault and fault["description"]

    assert description() is None
    assert description("--exe", dumps.stripped) == "writes 8 bytes through a null pointer"
    assert description("--exe", dumps.stripped, "--debug-file", dumps.debug_file) == NULL_WRITE
    assert description("--exe", dumps.workshop / "gcc-O0") == NULL_WRITE


def test_program_without_a_build_id(dumps):
    stack, = dumps.stacks("no-id.null_write", "--exe", dumps.workshop / "no-id")
    assert stack["crash"]["fault"]["description"] == NULL_WRITE


@pytest.mark.parametrize("core, program, message", [
    ("gcc-O0.abort", "clang-O2", "its build id is"),
    ("gcc-O0.abort", "absent", "No such file"),
    ("no-id.null_write", "clang-O2", "it is not the program"),
])
def test_wrong_program_is_refused(dumps, core, program, message):
    result = dumps.command("stacks", core, "--exe", dumps.workshop / program, status=2)
    assert message in only_line(result.stderr)
    assert result.stdout == ""


def test_info_lists_what_is_missing(dumps):
    def modules(*flags):
        answer, = json_lines(dumps.command("info", "gcc-O0-stripped.null_write", "--json", *flags))
        return {module["name"]: module for module in answer["modules"]}

    program = "/work/gcc-O0-stripped"
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", dumps.stripped).stdout)[1]
    assert [(name, module["build_id"]) for name, module in modules().items()
            if not module["found"]] == [(program, build_id)]
    assert modules("--exe", dumps.stripped)[program]["file"] == str(dumps.stripped)


def test_gcore_has_no_crash(workshop):
    program = workshop.compile(scenes.X86_64)
    with scenes.playing(program, "threads") as process:
        workshop.run("gdb -nx -batch --readnever -p", process.pid, "-ex", "gcore core")
        refusal = dverg("stacks", "-p", process.pid, "--exe", program, status=2)
    assert "only for a core file" in refusal.stderr
    stacks = scenes.stacks(workshop / "core", "--exe", program.rename(workshop / "moved"))
    assert list(map(scenes.chain, stacks)) == scenes.CHAINS["threads"]
    assert not any("crash" in stack for stack in stacks)


def test_class_that_only_another_unit_defines(dumps):
    stack, = dumps.stacks("declared.null_write")
    assert stack["crash"]["fault"]["description"] == (
        "reads struct Pool.size through a null pointer")


@pytest.mark.parametrize("build", VALUE_BUILDS)
@pytest.mark.parametrize("scene", ["unhandled", "handled"])
def test_values_of_each_thread(dumps, build, scene):
    def values(stack, function):
        frame, = [frame for frame in stack["frames"] if frame["function"] == function]
        return frame["values"]

    flags = ["--vars", "--debug-dir", dumps.workshop.folder]
    crashed, other = dumps.stacks(f"{build}.{scene}", *flags)
    for stack, seed in ((crashed, 10), (other, 20)):
        held = values(stack, "hold")
        assert (held["own"], held["ratio"]) == (seed, seed + 0.5)
        if "gcc" in build:
            # gcc says that `below` is on top.
            assert (held["top"], held["below"]) == (None, None)
            assert values(stack, "enter")["scale"] == 2.5
        else:
            assert (held["top"], held["below"]) == (seed + 0.25, seed + 0.75)
