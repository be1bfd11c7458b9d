"""Unwinding, and the stacks of processes, cores and recordings."""

import copy
import os
from pathlib import Path

import pytest
from support import elf, marks, perf_data, scenes
from support.command import dverg as command
from support.command import run

import dverg


def own_functions(frames):
    return " ".join(each.function for each in frames if (each.file or "").endswith("scenes.c"))


class Sleeper:
    """The main thread of a process that waits in a system call."""

    def __init__(self, pid):
        self.pid = pid
        *_, rsp, rip = Path(f"/proc/{pid}/syscall").read_text().split()
        self.registers = {"rsp": int(rsp, 16), "rip": int(rip, 16)}
        self.builder = dverg.AddressSpaceBuilder()
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, offset, *_, path = line.split()
            begin, end = (int(each, 16) for each in span.split("-"))
            if "x" in permissions and path.startswith("/"):
                self.builder.map(begin, end, int(offset, 16), dverg.Module(path))
            if path == "[stack]":
                self.stack = self.read(int(rsp, 16), end - int(rsp, 16))
        self.space = self.builder.snapshot()

    def read(self, address, size):
        with open(f"/proc/{self.pid}/mem", "rb") as memory:
            return os.pread(memory.fileno(), size, address)

    def unwind(self, **options):
        return self.space.unwind("x86-64", self.registers, **options)


@pytest.fixture(scope="module")
def sleeper(scenery):
    with scenes.playing(scenery, "threads") as process:
        yield Sleeper(process.pid)


@pytest.fixture
def recording(scales, tmp_path):
    return perf_data.write(tmp_path / "perf.data", scales, elf.sections(scales)[".text"],
                           2500 * marks.addresses(scales, 2))


def test_unwinding_from_bytes_and_from_a_callback(sleeper):
    walk = sleeper.unwind(stack=sleeper.stack, stack_address=sleeper.registers["rsp"])
    assert walk == sleeper.unwind(read=sleeper.read)
    live = dverg.AddressSpace.of_process(sleeper.pid)
    assert walk == live.unwind("x86-64", sleeper.registers, read=sleeper.read)
    assert walk.end == "root"
    located = [sleeper.space.locate(frame.instruction) for frame in walk.frames]
    frames = [frame for module, address in located
              for frame in dverg.Symbolizer(module).symbolize([address])[0].frames]
    assert own_functions(frames) == scenes.CHAINS["threads"][0]

    first, second = sleeper.unwind(read=sleeper.read, with_registers=True, max_frames=2).frames
    assert first.registers == sleeper.registers
    assert second.registers["rip"] == walk.frames[1].address


def test_walks_that_end_early(sleeper):
    for read in (None, lambda address, size: None, lambda address, size: b""):
        assert sleeper.unwind(read=read).end == "stack_dump_too_short"
    assert sleeper.unwind(read=sleeper.read, max_frames=0) == dverg.Walk((), "too_deep")
    child = copy.copy(sleeper.builder)
    child.unmap(0, 2**63)
    assert child.snapshot().locate(sleeper.registers["rip"]) is None
    assert sleeper.builder.snapshot().locate(sleeper.registers["rip"]) is not None


def test_callbacks_that_misbehave(sleeper):
    def interrupt(address, size):
        raise KeyboardInterrupt

    stack = bytearray(1)
    for error, read in ((KeyboardInterrupt, interrupt), (TypeError, lambda address, size: 5),
                        (ValueError, lambda address, size: bytes(size + 1)),
                        (BufferError, lambda address, size: stack.extend(bytes(4096)))):
        with pytest.raises(error):
            sleeper.unwind(stack=stack, read=read)
    with pytest.raises(ValueError, match="no such register: 'x29'"):
        sleeper.space.unwind("x86-64", {"x29": 1})

    def walk_again(address, size):
        assert sleeper.unwind(read=sleeper.read).end == "root"
        return sleeper.read(address, size)

    assert sleeper.unwind(read=walk_again).end == "root"


def test_process_and_core(sleeper, tmp_path):
    run("gdb", "-nx", "-batch", "--readnever", "-p", sleeper.pid, "-ex", "gcore core", cwd=tmp_path)
    for stacks in (dverg.Stacks(tmp_path / "core"), dverg.Stacks(pid=sleeper.pid)):
        assert [own_functions(inline for frame in stack.frames for inline in frame.frames)
                for stack in stacks] == scenes.CHAINS["threads"]
        assert stacks.summary.ends == {"root": 4}
    assert dverg.Stacks(tmp_path / "core").render("json").decode() == command(
        "stacks", "--json", tmp_path / "core").stdout


def test_values(workshop):
    (workshop / "held.c").write_text(r"""
        #include <unistd.h>
        void hold(const char* word) {
          struct { __int128 wide; double real; int pair[2]; } box =
              {-((__int128)1 << 70), 0.5, {7, -8}};
          write(1, "ready\n", 6);
          pause();
        }
        int main(void) { hold("hello"); }
    """)
    with scenes.playing(workshop.compile("gcc -g held.c", "held")) as process:
        [stack] = dverg.Stacks(pid=process.pid, variables=True)
        dverg.Stacks(pid=process.pid, variables=True).close()
    [[held]] = [variables for frame, variables in zip(stack.frames, stack.variables)
                if frame.frames and frame.frames[0].function == "hold"]
    word, box = held.values
    wide, real, pair = box.value
    assert (held.arguments, word.name, word.value, box.kind) == (1, "word", "hello", "record")
    assert (wide.value, real.value, [each.value for each in pair.value]) == (-2**70, 0.5, [7, -8])


def test_recording(recording, scales):
    stacks = dverg.Stacks(recording)
    assert stacks.summary is None
    tops = [stack.frames[0] for stack in stacks]
    assert len(tops) == stacks.summary.samples == 2500
    assert {(top.module, top.file_address, top.frames[0].function) for top in tops} == {
        (str(scales), *marks.addresses(scales, 2), "weigh")}
    with pytest.raises(dverg.Error, match="only once"):
        stacks.render("folded")
    assert [each.file for each in dverg.Stacks(recording).modules()] == [str(scales)]
    with pytest.raises(dverg.Error) as raised:
        list(dverg.Stacks(recording, thread_names=["nobody"]))
    assert raised.value.code == "not_found"


def test_leaving_a_recording_early_ends_its_threads(recording):
    before = len(os.listdir("/proc/self/task"))
    first = next(dverg.Stacks(recording))
    with dverg.Stacks(recording) as stacks:
        assert next(stacks) == first
    assert list(stacks) == []
    scenes.wait_until(lambda: len(os.listdir("/proc/self/task")) <= before)
