"""The formats, filters and messages of dverg stacks, on recordings whose every frame is known."""

import os
import pty
import random
import re
import subprocess

import pytest

from support import elf, marks
from support.command import DVERG, dverg, json_lines, only_line, run
from support.known_stacks import (BASES, COMPILER, JIT, MAIN, OTHER, WORKER, Scene, populate,
                                  with_two_events)
from support.workshop import place


@pytest.fixture
def scales(workshop):
    return workshop.scales(COMPILER)


@pytest.fixture
def scene(workshop, scales):
    return populate(Scene(workshop, scales))


@pytest.fixture
def two_events(workshop, scales):
    return with_two_events(workshop, scales)


def imported(text):
    """Reads text as the importers of perf script's output do: (thread, [(function, module)])."""
    samples = []
    for sample in text.split("\n\n")[:-1]:
        header, *lines = sample.splitlines()
        thread = re.fullmatch(r"([^\s#{].*?) +\d+/\d+ +\[\d+\] +\d+\.\d+: +\d+ +\S+: ", header)[1]
        frame = r"\t *[0-9a-f]+ ([^(].*?)(?:\+0x[0-9a-f]+)? \((\S+)\)"
        samples.append((thread, [re.fullmatch(frame, line).groups() for line in lines]))
    return samples


def test_json(scene):
    result = scene.stacks("--json")
    first, *_, last = stacks = json_lines(result)
    assert [(each["pid"], each["tid"], each["thread"], each["weight"]) for each in stacks[:3]] == [
        (100, 100, "scales", 1000), (100, 101, "pool worker", 200), (200, 200, "other", 30)]
    assert (first["time"], first["cpu"], first["end"]) == (100_001_000_001, 3, "root")
    assert first["event"].startswith("cpu-clock")
    assert [f"{frame['function']}@{marks.tag(frame['file'], frame['line'])}"
            for frame in first["frames"]] == [
        "clamp@mark", "scale@clamp", "weigh@scale", "main@mark", "_start@?"]
    assert [frame["inlined"] for frame in first["frames"]] == [True, True, False, False, False]
    main = first["frames"][3]
    assert (main["module"], main["origin"]) == (str(scene.binary), "call_chain")
    assert int(main["address"], 16) == BASES[100] + scene.callers[0]
    assert int(main["file_address"], 16) == scene.callers[0] - 1
    assert last["end"] == "call_chain_ended"


def test_text_is_perf_scripts(two_events):
    for thread in WORKER, OTHER:
        two_events.sample(thread, two_events.clamp, weight=123456)
    theirs = run("perf", "script", "--no-inline", "-F", "+pid", "-i", two_events.write()).stdout
    assert two_events.stacks("--no-inlines").stdout == theirs != ""


def test_text_shows_inlines_and_the_end_as_frames(scene):
    samples = imported(scene.stacks().stdout)
    module = str(scene.binary)
    assert samples[0] == ("scales", [("clamp", "inlined"), ("scale", "inlined"), ("weigh", module),
                                     ("main", module), ("_start", module)])
    assert samples[4][1][-2:] == [("main", module), ("[incomplete: call chain ended]", "[unknown]")]


def test_folded_merges_by_name_and_sets_incomplete_stacks_apart(scene):
    assert scene.stacks("--format", "folded").stdout.splitlines() == [
        "other;_start;main;weigh;scale;clamp 30",
        "pool worker;_start;main;weigh 200",
        "scales;[incomplete: call chain ended];main;weigh 5",
        "scales;_start;main;weigh;scale;clamp 1004"]
    assert "scales;_start;main;weigh 1004\n" in scene.stacks("-f", "folded", "--no-inlines").stdout


def test_folded_holds_one_event(two_events):
    result = two_events.stacks("--format", "folded")
    assert result.stdout == "scales;_start;main;weigh 1000\n"
    assert re.search("here cpu-clock.*pass --event for page-faults", result.stderr)
    chosen = two_events.stacks("--format", "folded", "--event", "page-faults")
    assert chosen.stdout == "scales;_start;main;weigh 7\n"
    assert "pass --event" not in chosen.stderr


def test_pprof_reads_it(scene):
    raw = scene.pprof("-raw")
    samples, locations, mappings = re.split(r"(?m)^(?:Locations|Mappings)\n", raw)
    assert re.findall(r"(?m)^ +(\d+): ([\d ]+) $", samples) == [
        ("1000", "1 2 3"), ("200", "4 2 3"), ("30", "1 2 3"), ("4", "5 2 3"), ("5", "4 2 6")]
    assert re.search(r"end:\[root\] thread:\[pool worker\]\s+pid:\[100.*\] tid:\[101", samples)
    first = locations[:locations.index(" 2: ")]
    assert [f"{function}@{marks.tag(file, line)}"
            for function, file, line in re.findall(r"(\w+) (/\S+):(\d+) ", first)] == [
        "clamp@mark", "scale@clamp", "weigh@scale"]
    assert "[incomplete: call chain ended]" in locations
    assert only_line(mappings).split()[2:] == [
        str(scene.binary), elf.build_id(scene.binary), "[FN][FL][LN][IN]"]


def test_pprof_finds_the_instructions(scene):
    listing = scene.pprof("-disasm=weigh", "-unit=ns")
    flat = sum(map(int, re.findall(r"(?m)^ +(\d+)ns +\d+ns +[0-9a-f]+:", listing)))
    assert flat == 1239, listing


def test_pprof_has_a_value_for_each_event(two_events):
    raw = two_events.pprof("-raw")
    assert re.search(r"cpu-clock\S*/nanoseconds\[dflt\] page-faults\S*/count\n", raw)
    assert re.findall(r"(?m)^ +(\d+) +(\d+): ", raw) == [("1000", "7")]


def test_a_fifo_is_no_perf_map(workshop, scales):
    (workshop / "root/tmp").mkdir(parents=True)
    os.mkfifo(workshop / "root/tmp/perf-100.map")
    scene = Scene(workshop, scales)
    scene.recording.map(MAIN, JIT, 4096, 0, "//anon")
    scene.recording.sample(MAIN, [JIT + 1])
    assert "perf-100.map: not a regular file" in scene.stacks("--sysroot", workshop / "root").stderr


def test_names_stay_text(workshop, scales):
    names = [b"a;b", b"bad\xff\xe2\x80\xa8\xc3\xa9\x1b[0m", b"(anonymous namespace)::f", b"pass 2"]
    root = workshop / "root"
    (root / "tmp").mkdir(parents=True)
    (root / "tmp/perf-100.map").write_bytes(b"".join(
        b"%x 10 %s\n" % (JIT + 16 * index, name) for index, name in enumerate(names)))
    scene = Scene(workshop, scales, path="/gone; for\ngood\udcff")
    scene.recording.name(MAIN, b"# a;\n\n\xffb")
    scene.recording.map(MAIN, JIT, 4096, 0, "//anon")
    scene.recording.sample(MAIN, [JIT + 49, JIT + 33, JIT + 17, JIT + 1, BASES[100] + scene.weigh])

    def output(*flags):
        return scene.stacks("--sysroot", root, *flags).stdout

    bad = r"bad\xff\xe2\x80\xa8é\x1b[0m"
    assert output("--format", "folded") == (
        r"# a:\x0a\x0a\xffb;[incomplete: call chain ended];[gone: for\x0agood\xff];"
        f"a:b;{bad};(anonymous namespace)::f;pass_2 1\n")
    [(thread, frames)] = imported(output())
    assert thread == r"\x23 a;\x0a\x0a\xffb"
    assert [function for function, _ in frames[:4]] == ["pass 2", "{anonymous}::f", bad, "a;b"]
    assert frames[4] == ("[unknown]", r"/gone;\x20for\x0agood\xff")
    [stack] = json_lines(scene.stacks("--sysroot", root, "--json"))
    assert stack["thread"] == "# a;\n\n\ufffdb"
    assert stack["frames"][4]["module"] == "/gone; for\ngood\ufffd"
    assert r"thread:[# a;\x0a\x0a\xffb]" in scene.pprof("-raw")


def test_the_same_bytes_for_any_number_of_threads(workshop, scales):
    scene = Scene(workshop, scales)
    code = elf.function_addresses(scales)
    generator = random.Random(1)
    for _ in range(5000):
        scene.sample(generator.choice([MAIN, WORKER, OTHER]), generator.choice(code),
                     weight=generator.randrange(1, 100), callers=generator.randrange(3))
    recording, output = scene.write(), workshop / "output"
    for form in "text", "json", "folded", "pprof":
        results = set()
        for threads in 1, 2, 7:
            result = dverg("stacks", recording, "-f", form, "--threads", threads, "-o", output)
            results.add((output.read_bytes(), result.stderr))
        assert len(results) == 1, form


def test_filters(scene):
    for flags, weights in {
        "--pid 200": [30],
        "-p 100,200 --tid 101": [200],
        "--tid 101 --thread other": [200, 30],
        "--thread 200": [30],
        "--time 100.002,100.004": [200, 30, 4],
        "--time ,100.001000000": None,
        "--time 100.004000005,": [5],
        "--pid 100 --thread other": None,
    }.items():
        result = scene.stacks("--json", *flags.split(), status=0 if weights else 1)
        assert [stack["weight"] for stack in json_lines(result)] == (weights or []), flags


def test_a_filter_that_matches_nothing_says_what_there_is(scene):
    output = scene.workshop / "kept"
    output.write_text("old")
    message = only_line(scene.stacks("--pid", 7, "-o", output, status=1).stderr)
    assert "'scales' 100/100, 'pool worker' 100/101, 'other' 200/200" in message
    assert "100.001000001 to 100.005000005" in message
    assert output.read_text() == "old"
    assert "the recording has cpu-clock" in scene.stacks("--event", "cycles", status=1).stderr


def test_summary(scene):
    scene.recording.lose(MAIN, 15)
    counts, advice, lost = scene.stacks().stderr.splitlines()
    assert counts == "dverg: 5 stacks: 4 complete (80.0%), 1 call chain ended"
    assert str(scene.binary) in advice and "--call-graph dwarf" in advice
    assert "lost 15 samples (75.0%)" in lost


def test_a_missing_file_is_named_and_found_by_sysroot(workshop, scales):
    scene = populate(Scene(workshop, scales, path="/opt/elsewhere/scales"))
    result = scene.stacks("--format", "folded")
    assert "[scales];[scales];[scales] 200\n" in result.stdout
    assert re.search("/opt/elsewhere/scales: No such file.*--sysroot", result.stderr)
    [module] = json_lines(dverg("info", "--json", scene.write()))[0]["modules"]
    assert not module["found"] and "No such file" in module["problem"]

    build_id = elf.build_id(scales)
    copy = place(scales, workshop / "root/opt/elsewhere/scales")
    sysroot = "--sysroot", workshop / "root"
    assert ";main;weigh 200\n" in scene.stacks("-f", "folded", *sysroot).stdout
    assert dverg("info", scene.write(), *sysroot).stdout.splitlines()[1:] == [
        "kind:      recording", "modules:   1",
        f"  found    {build_id}  /opt/elsewhere/scales as {copy}"]


def test_a_debug_file_goes_to_the_module_with_its_build_id(workshop, scales):
    stripped, debug_file = workshop.split_debug_file(scales)
    other = workshop.scales("gcc -O1 -g", "other")
    scene = populate(Scene(workshop, scales, path=stripped))
    scene.recording.map_code(MAIN, JIT, other)
    scene.recording.sample(MAIN, [JIT + marks.deepest_address(other)], weight=6)
    assert "no debug info for scales-stripped:" in scene.stacks().stderr
    result = scene.stacks("-f", "folded", "--debug-file", debug_file)
    assert ";clamp 1004\n" in result.stdout and ";clamp 6\n" in result.stdout
    assert "debug" not in result.stderr.replace(str(workshop.folder), "")
    unused = scene.stacks("--pid", 200, "--debug-file", other)
    assert f"{other}: no module on these stacks has its build id" in unused.stderr


def test_no_samples(workshop, scales):
    scene = Scene(workshop, scales)
    result = scene.stacks("--format", "folded")
    assert (result.stdout, result.stderr) == ("", "dverg: the recording has no samples\n")
    assert "cpu-clock" in scene.pprof("-raw")


def test_the_default_is_perf_data_here(workshop, scene):
    assert "there is no ./perf.data" in dverg("stacks", cwd=workshop.folder, status=2).stderr
    assert scene.stacks().stdout == dverg("stacks", cwd=workshop.folder).stdout != ""


def test_bad_usage(scene):
    recording = scene.write()
    for arguments, message in [
        ([scene.binary], "it is a binary"),
        ([recording, recording], "one recording"),
        ([recording, "-o", recording], "would overwrite"),
        ([recording, "--format", "svg"], "folded"),
        ([recording, "--json", "--format", "folded"], "contradict"),
        ([recording, "--tid", "1,x"], "needs numbers"),
        *(([recording, "--time", times], "FROM,UNTIL") for times in ("5", "2,1", "1.2.3,", ".,")),
    ]:
        assert message in only_line(dverg("stacks", *arguments, status=2).stderr)


def test_no_binary_output_to_a_terminal(scene):
    ours, theirs = pty.openpty()
    result = subprocess.run([DVERG, "stacks", scene.write(), "--format", "pprof"], stdout=theirs,
                            stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert result.returncode == 2 and "pass -o FILE" in result.stderr
