"""dverg stacks CORE, on cores from gcore and from a real kernel."""

import pytest

from support import guest, scenes
from support.command import dverg, json_lines, only_line, run
from support.scenes import CHAINS, chain, chains, playing, stacks
from support.workshop import LINKERS, place


def gcore(process, folder):
    run("gdb", "-nx", "-batch", "--readnever", "-p", process.pid, "-ex", "gcore core", cwd=folder)
    return folder / "core"


def core_of(program, scene):
    with playing(program, scene) as process:
        return gcore(process, program.parent)


@pytest.mark.parametrize("compiler", [scenes.X86_64, f"{scenes.X86_64} {LINKERS['lld']}",
                                      scenes.I386], ids=["bfd", "lld", "i386"])
@pytest.mark.parametrize("scene", ["threads", "in_vdso"])
def test_gcore(workshop, compiler, scene):
    assert chains(core_of(workshop.compile(compiler), scene)) == CHAINS[scene]


def test_core_equals_the_process(workshop):
    with playing(workshop.compile(scenes.X86_64), "threads") as process:
        core = gcore(process, workshop.folder)
        scenes.wait_until(lambda: set(scenes.status(process.pid, "State")) == {"S"})
        live = stacks("-p", process.pid)
    found = stacks(core)
    assert scenes.addresses(found) == scenes.addresses(live)
    assert scenes.addresses(found) == scenes.addresses_by_elfutils("--core", core)
    assert [(stack["pid"], stack["thread"]) for stack in found] == [
        (process.pid, name) for name in ("program", None, None, None)]


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_rebuilt_program_is_refused(workshop, flags):
    program = workshop.compile(f"{scenes.X86_64} {flags}")
    core = core_of(program, "threads")
    original = program.rename(workshop / "original")
    workshop.compile(f"{scenes.X86_64} {flags} -O0")
    result = dverg("stacks", "--json", core)
    assert list(map(chain, json_lines(result))) == 4 * ["[file_missing]"]
    assert "has changed" in result.stderr

    sysroot = workshop / "sysroot"
    place(original, sysroot / program.relative_to("/"))
    (sysroot / "usr").symlink_to("/usr")
    assert chains("--sysroot", sysroot, core) == CHAINS["threads"]


def test_deleted_program_is_taken_from_the_core(workshop):
    program = workshop.compile(scenes.X86_64)
    with playing(program, "threads") as process:
        copy = program.read_bytes()
        program.unlink()
        core = gcore(process, workshop.folder)
    nameless = stacks(core)
    assert [stack["end"] for stack in nameless] == 4 * ["root"]

    program.write_bytes(copy)
    assert chains(core) == CHAINS["threads"]
    assert scenes.addresses(stacks(core)) == scenes.addresses(nameless)


def test_return_from_clone(workshop):
    program = workshop.compile(scenes.X86_64)
    workshop.run("gdb -nx -batch --readnever", "-ex", "catch syscall clone clone3",
                 "-ex", "run threads", "-ex", "continue", "-ex", "gcore core", program)
    assert chains(workshop / "core")[0] == "start start_workers threads main"


def test_truncated_gcore(workshop):
    core = core_of(workshop.compile(scenes.X86_64), "threads")
    whole = core.read_bytes()
    core.write_bytes(whole[:-10])
    result = dverg("stacks", "--json", core)
    assert list(map(chain, json_lines(result))) == CHAINS["threads"]
    assert "truncated" in result.stderr

    core.write_bytes(whole[:len(whole) // 2])  # gcore writes the registers last
    assert "no thread's registers are left" in only_line(dverg("stacks", core, status=2).stderr)


CRASHES = {
    **{scene: [expected[0].removeprefix("rest "), *expected[1:]]
       for scene, expected in CHAINS.items()},
    "null_call": ["null_call main"],
    "overflow": ["recurse overflow main"],
}
CRASH_SCRIPT = f"""
ulimit -c unlimited; ulimit -s 256
echo /out/core >/proc/sys/kernel/core_pattern
crash() {{ ./$1 $2 abort || mv /out/core /out/$3; }}
for program in x86-64 i386; do
  for scene in {' '.join(CRASHES)}; do crash $program $scene $program.$scene; done
done
(echo 0x3f >/proc/self/coredump_filter; crash x86-64 threads everything)
(echo 0x03 >/proc/self/coredump_filter; crash x86-64 threads no_headers)
"""


def test_kernel_cores(workshop):
    programs = [workshop.compile(scenes.X86_64, "x86-64"), workshop.compile(scenes.I386, "i386")]
    results = guest.run_script(workshop / "guest", CRASH_SCRIPT, programs)

    def read(core, sysroot=results.root):
        result = dverg("stacks", "--json", "--sysroot", sysroot, results.out / core)
        # A worker may not have come to rest yet.
        return [chain(stack).removeprefix("rest ") for stack in json_lines(result)], result.stderr

    def expected(scene):
        return [each.removeprefix("rest ") for each in CRASHES[scene]]

    found = {(program.name, scene): read(f"{program.name}.{scene}")[0]
             for program in programs for scene in CRASHES}
    assert found == {(name, scene): expected(scene) for name, scene in found}

    found, messages = read("no_headers")
    assert found == expected("threads")
    assert "whether it has changed since is not known" in messages

    (workshop / "empty").mkdir()
    assert read("everything", workshop / "empty")[0] == 4 * [""]  # complete, without names

    # The main thread's stack is the last to be written.
    core = results.out / "x86-64.threads"
    core.write_bytes(core.read_bytes()[:-100_000])
    (main, *workers), messages = read(core.name)
    assert main == "[stack_dump_too_short]"
    assert workers == expected("threads")[1:]
    assert "truncated: the core has" in messages
