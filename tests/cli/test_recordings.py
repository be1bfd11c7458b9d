"""Real recordings by perf, in each of its forms, against perf script and the recorded program."""

import bisect
import json
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import guest
from support.command import DVERG, dverg, json_lines, run
from support.workshop import place

FLAGS = "-O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -Wl,--build-id busy.c"
RECORD = "perf record -q --no-bpf-event"
CLOCK = "-e cpu-clock:u -c 1000000"
DWARF = f"{CLOCK} --call-graph dwarf,4096"


def build(workshop, step="count", name="busy", compiler="gcc"):
    return workshop.compile(f"{compiler} {FLAGS} -DSTEP={step}", name)


def record(workshop, flags, places):
    workshop.run("sh -c", f"{RECORD} {flags} ./busy {places} >output")
    return workshop / ("output" if "-o -" in flags else "perf.data")


def stacks(recording, *flags):
    return json_lines(dverg("stacks", "--json", recording, *flags))


def names(stack):
    return [frame["function"] for frame in stack["frames"]]


def within(all_stacks, function):
    found = [stack for stack in all_stacks if names(stack)[:1] == [function]]
    assert found, f"no sample is in {function}"
    return found


def assert_same_samples_as_perf(recording):
    script = run("perf", "script", "-G", "--ns", "-F", "comm,pid,tid,time,period,event",
                 "-i", recording).stdout
    lines = re.findall(r"^ *(.*?) +(\d+)/(\d+) +(\d+)\.(\d+): +(\d+) +(\S+): *$", script, re.M)
    expected = [(thread, int(pid), int(tid), int(seconds + nanoseconds), int(period), event)
                for thread, pid, tid, seconds, nanoseconds, period, event in lines]
    keys = ("thread", "pid", "tid", "time", "weight", "event")
    assert expected
    assert [tuple(stack[key] for key in keys) for stack in stacks(recording)] == expected


@pytest.mark.parametrize("form", ["", "-z", "-o -", "--buildid-mmap"])
def test_threads_children_and_libraries(workshop, form):
    build(workshop)
    build(workshop, "count_later", "successor")
    for name in ("first", "second"):  # the second is loaded where the first was
        build(workshop, f"count_{name}", f"{name}.so", "gcc -shared -fPIC")
    recording = record(workshop, f"{DWARF} {form}", "thread child ./first.so ./second.so vdso")
    assert_same_samples_as_perf(recording)

    found = stacks(recording)
    assert {(stack["thread"], names(stack)[2]) for stack in within(found, "count")} == {
        ("worker one", "in_thread"), ("busy", "in_child")}
    assert {stack["thread"] for stack in within(found, "count_later")} == {"successor"}
    first, second = within(found, "count_first"), within(found, "count_second")
    assert first[-1]["time"] < second[0]["time"]
    in_vdso = [stack for stack in found if stack["frames"][0]["module"] == "[vdso]"]
    assert any("read_clock" in names(stack) for stack in in_vdso)
    for stack in first + second + in_vdso:
        assert stack["end"] == "root"


@pytest.mark.parametrize("flags", ["-z -o -", ""])
def test_standard_input(workshop, flags):
    build(workshop)
    recording = record(workshop, f"{DWARF} {flags}", "main")
    piped = run("sh", "-c", 'cat "$1" | "$0" stacks --json -', DVERG, recording)
    assert within(json_lines(piped), "count") == within(stacks(recording), "count")


@pytest.mark.parametrize("events", [
    "-e cpu-clock/call-graph=dwarf,freq=900/u -e page-faults/period=3/u",
    "-e {cpu-clock,page-faults}:uS -c 1000000",
])
def test_several_events(workshop, events):
    build(workshop)
    recording = record(workshop, events, "main")
    assert len({stack["event"] for stack in stacks(recording)}) == 2
    assert_same_samples_as_perf(recording)


def test_frame_pointer_chains(workshop):
    build(workshop, compiler="gcc -fno-inline -mno-omit-leaf-frame-pointer")
    found = stacks(record(workshop, f"{CLOCK} -g", "main"))
    assert ["count", "repeat", "main"] in [names(stack)[:3] for stack in found]


def test_a_chain_that_skips_a_caller_says_so(workshop):
    build(workshop, compiler="gcc -momit-leaf-frame-pointer")
    for stack in within(stacks(record(workshop, f"{CLOCK} -g", "main")), "count"):
        assert (names(stack)[1], stack["frames"][1]["origin"]) == ("main", "frame_pointer")


def test_gos_chains_have_gaps_only_after_functions_without_a_frame(workshop):
    workshop.run("/usr/bin/go build -o busy spins.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    for stack in within(stacks(record(workshop, f"{CLOCK} -g", "")), "main.spin"):
        origins = {frame["function"]: frame["origin"] for frame in stack["frames"]}
        assert origins["main.main"] == "frame_pointer" and "main.repeat" not in origins
        assert (origins["runtime.main"], stack["end"]) == ("call_chain", "root")


@pytest.mark.parametrize("strip", ["-w", "-s -w"])
def test_go_without_unwind_info(workshop, strip):
    workshop.run("/usr/bin/go build -o busy -ldflags", strip, "spins.go",
                 env={"CGO_ENABLED": "0", "GOROOT": ""})
    found = stacks(record(workshop, DWARF, ""))
    complete = [names(stack) for stack in found if stack["end"] == "root"]
    expected = ["main.repeat", "main.main", "runtime.main", "runtime.goexit.abi0"]
    assert (expected if strip == "-w" else [None] * 4) in complete


def test_32_bit_process(workshop):
    build(workshop, compiler="i686-linux-gnu-gcc -static")
    for stack in within(stacks(record(workshop, DWARF, "main")), "count"):
        assert (names(stack)[:3], stack["end"]) == (["count", "repeat", "main"], "root")


def test_generated_code_from_a_sysroot(workshop):
    build(workshop)
    recording = record(workshop, CLOCK, "jit")
    assert "generated code has no names" in dverg("stacks", recording).stderr
    assert "needs a folder" in dverg("stacks", recording, "--sysroot", recording, status=2).stderr
    pid, _ = (workshop / "output").read_text().split(" ", 1)
    map_file = place(workshop / "output", workshop / f"root/tmp/perf-{pid}.map")
    map_file.write_text(map_file.read_text().removeprefix(pid))
    assert within(stacks(recording, "--sysroot", workshop / "root"), "generated loop")


@pytest.mark.parametrize("form", ["-N", "-B", "-z", "-o -", "--buildid-mmap"])
def test_a_rebuilt_program_is_refused(workshop, form):
    build(workshop)
    recording = record(workshop, f"{DWARF} {form}", "main")
    build(workshop, "impostor")
    result = dverg("stacks", "--json", recording)
    assert "impostor" not in result.stdout
    assert "has changed" in result.stderr
    assert result.stderr.count("--sysroot") == 1


def test_the_recorded_build_is_found_in_perfs_cache_or_a_sysroot(workshop):
    program = build(workshop)
    recording = record(workshop, DWARF, "main")
    place(program, workshop / "root" / program.relative_to("/"))
    build(workshop, "impostor")
    assert within(stacks(recording), "count")
    shutil.rmtree(Path.home() / ".debug")
    assert within(stacks(recording, "--sysroot", workshop / "root"), "count")


def test_a_program_rebuilt_during_the_recording(workshop):
    build(workshop)
    build(workshop, "count_later", "successor")
    found = stacks(record(workshop, f"{DWARF} sh -c './busy main; mv successor busy; \"$@\"' -",
                          "main"))
    assert len({stack["pid"] for stack in within(found, "count_later")}) == 1
    (workshop / "busy").chmod(0o700)  # which hides when it was moved
    assert stacks(workshop / "perf.data") == found


def test_cut_short(workshop):
    build(workshop)
    recording = record(workshop, DWARF, "main")
    whole = stacks(recording)
    data = recording.read_bytes()
    offset, size = struct.unpack_from("<QQ", data, 40)
    recording.write_bytes(data[:48] + bytes(8) + data[56:offset + size - 10_000])
    result = dverg("stacks", "--json", recording)
    assert "cut short" in result.stderr
    assert len(whole) - 3 <= len(json_lines(result)) < len(whole)
    assert names(within(json_lines(result), "count")[0])[:3] == ["count", "repeat", "main"]


def test_a_recording_in_several_files_is_refused(workshop):
    build(workshop)
    recording = record(workshop, f"{CLOCK} --threads", "main")
    assert "--threads" in dverg("stacks", recording, status=2).stderr


def test_kernel_frames_under_kaslr(tmp_path):
    """The running kernel's own list names them, and later the copy in perf's cache."""
    results = guest.run_script(tmp_path / "guest", """
        export HOME=/out
        ./perf record -q --no-bpf-event -e cpu-clock -F 300 -g -o /out/perf.data \\
            dd if=/dev/urandom of=/dev/null bs=64k count=100
        HOME=/nowhere ./dverg stacks --json /out/perf.data >/out/stacks
        ./perf record -q --no-bpf-event -e cpu-clock -F 300 -g -B -o /out/no-ids.data \\
            dd if=/dev/urandom of=/dev/null bs=64k count=100
        HOME=/nowhere ./dverg stacks -f folded /out/no-ids.data >/out/no-ids
        cp /proc/kallsyms /out
        """, [shutil.which("perf"), DVERG], memory_megabytes=768)
    assert ";vfs_read;" in (results.out / "no-ids").read_text()
    recording = results.out / "perf.data"
    script = run("perf", "script", "--force", "-F", "ip,sym", "--no-inline", "-i", recording,
                 "--kallsyms", results.out / "kallsyms").stdout
    expected = [int(address, 16) for address in re.findall(r"^\s*(ffffffff\w{8}) ", script, re.M)]
    listed = [line.split() for line in (results.out / "kallsyms").read_text().splitlines()]
    starts = {(name, int(address, 16)) for address, _, name, *_ in listed}
    ordered = sorted(address for _, address in starts)

    inside = [json.loads(line) for line in (results.out / "stacks").read_text().splitlines()]
    outside = json_lines(dverg("stacks", "--json", recording, env={"HOME": str(results.out)}))
    for found in (inside, outside):
        assert any("vfs_read" in names(stack) for stack in found)
        frames = [(frame["function"], int(frame["address"], 16), depth > 0)
                  for stack in found for depth, frame in enumerate(stack["frames"])
                  if frame["module"] == "[kernel.kallsyms]"]
        assert [address for _, address, _ in frames] == expected
        for function, address, is_return in frames:
            assert (function, ordered[bisect.bisect(ordered, address - is_return) - 1]) in starts
