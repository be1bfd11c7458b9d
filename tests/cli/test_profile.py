"""The summary, baseline, output files and usage of dverg profile."""

import gzip
import json
import os
import random
import re
import signal
import subprocess

import pytest

from support import marks
from support.command import DVERG, TIMEOUT_SECONDS, dverg, json_lines, only_line, run
from support.known_stacks import COMPILER, JIT, MAIN, Scene, populate, with_two_events

MILLISECOND = 1_000_000
GO_PROGRAM = """package main
import ("os"; "runtime/pprof"; "syscall")
func main() {
    file, _ := os.Create("go.pprof")
    pprof.StartCPUProfile(file)
    for usage := (syscall.Rusage{}); usage.Utime.Nano() + usage.Stime.Nano() < 2e8; {
        syscall.Getrusage(0, &usage)
    }
    pprof.StopCPUProfile()
}
"""


@pytest.fixture
def scales(workshop):
    return workshop.scales(COMPILER)


@pytest.fixture
def scene(workshop, scales):
    return populate(Scene(workshop, scales))


@pytest.fixture
def two_events(workshop, scales):
    return with_two_events(workshop, scales)


def profile(workshop, *arguments, **options):
    return dverg("profile", *arguments, cwd=workshop.folder, **options)


def summary(scene, *flags):
    [answer] = json_lines(profile(scene.workshop, scene.write(), "--json", *flags))
    return answer


def timed(workshop, binary, clamp, weigh):
    """A recording with so many samples, of a millisecond each, in the two functions."""
    scene = Scene(workshop, binary)
    for leaf in [scene.clamp] * clamp + [scene.weigh] * weigh:
        scene.sample(MAIN, leaf, weight=MILLISECOND)
    return scene


def test_the_summary_of_a_recording(scene):
    answer = summary(scene)
    assert (answer["samples"], answer["complete_stacks"], answer["weight"]) == (5, 4, 1239)
    functions = {each["function"]: (each["self"], each["total"]) for each in answer["functions"]}
    assert functions["clamp"] == (1034, 1034)
    assert functions["_start"] == (0, 1234)
    assert sum(own for own, _ in functions.values()) == 1239
    assert marks.tag(answer["lines"][0]["file"], answer["lines"][0]["line"]) == "mark"
    text = profile(scene.workshop, "perf.data").stdout
    assert "80.0% of the stacks are complete" in text
    assert re.search(r"83\.5% +83\.5%  clamp +scales\n", text)
    assert "Report: dverg-profile.html (embeds" in text
    assert "embeds" not in profile(scene.workshop, "perf.data", "--no-source").stdout


def test_filters_and_events(two_events):
    assert "pass --event for page-faults" in " ".join(summary(two_events)["notes"])
    answer = summary(two_events, "--event", "page-faults")
    assert (answer["weight"], answer["unit"]) == (7, "count")


def test_other_viewers_get_what_stacks_gives(scene):
    folded = profile(scene.workshop, scene.write(), "--format", "folded")
    assert folded.stdout == scene.stacks("--format", "folded").stdout != ""
    assert "5 samples" in folded.stderr
    summary(scene, "--pprof", "also.pprof")
    summary(scene, "--format", "pprof")
    for name in "also.pprof", "dverg-profile.pprof":
        top = run("go", "tool", "pprof", "-top", "-unit=ns", scene.workshop / name).stdout
        assert re.search(r"1034ns .* clamp", top)


def test_names_stay_text(workshop, scales):
    (workshop / "root/tmp").mkdir(parents=True)
    (workshop / "root/tmp/perf-100.map").write_bytes(b"%x 10 bad\xff\x1b[2J\n" % JIT)
    scene = Scene(workshop, scales)
    scene.recording.map(MAIN, JIT, 4096, 0, "//anon")
    scene.recording.name(MAIN, b"a\x1b[0m\n")
    scene.recording.sample(MAIN, [JIT])
    text = profile(workshop, scene.write(), "--sysroot", "root").stdout
    assert r"bad\xff\x1b[2J" in text and "\x1b" not in text


def test_long_names_keep_what_tells_them_apart(workshop, scales):
    wide = "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >"
    names = {f"unsigned int std::sort<{wide} >({wide}, bool (*)(int)) const":
             "std::sort<std::vector<...> >",
             f"(anonymous namespace)::Less::operator()({wide})":
             "(anonymous namespace)::Less::operator()",
             f"operator new({wide})": "operator new"}
    (workshop / "root/tmp").mkdir(parents=True)
    (workshop / "root/tmp/perf-100.map").write_text("".join(
        f"{JIT + 16 * index:x} 10 {name}\n" for index, name in enumerate(names)))
    scene = Scene(workshop, scales)
    scene.recording.map(MAIN, JIT, 4096, 0, "//anon")
    for index in range(len(names)):
        scene.recording.sample(MAIN, [JIT + 16 * index])
    text = profile(workshop, scene.write(), "--sysroot", "root").stdout
    assert all(f"%  {name}  " in text for name in names.values()), text


def test_a_baseline_shows_the_change_and_not_the_noise(workshop, scales):
    summary(timed(workshop, scales, 600, 400), "--pprof", "old.pprof")
    after = timed(workshop, scales, 200, 430)
    baseline = summary(after, "--baseline", "old.pprof")["baseline"]
    assert baseline["weight"] == {
        "before": 1000 * MILLISECOND, "after": 630 * MILLISECOND, "significant": True}
    first, second = baseline["functions"][:2]
    assert (first["function"], first["self"]["significant"]) == ("clamp", True)
    # Its share rose from 40% to 68%, and its time did not.
    assert second["self"] == {
        "before": 400 * MILLISECOND, "after": 430 * MILLISECOND, "significant": False}
    text = profile(workshop, "perf.data", "--baseline", "old.pprof").stdout
    assert re.search(r"wall time\n.*CPU time\n +600 ms +200 ms +-400 ms +-67% +clamp\n\n", text)

    (workshop / "plain").write_bytes(gzip.decompress((workshop / "old.pprof").read_bytes()))
    assert summary(after, "--baseline", "plain")["baseline"] == {**baseline, "path": "plain"}
    timed(workshop, scales, 570, 430).write()
    assert "no function changed" in profile(workshop, "perf.data", "-b", "old.pprof").stdout


def test_a_baseline_from_go(scene):
    workshop = scene.workshop
    (workshop / "spin.go").write_text(GO_PROGRAM)
    workshop.run("go run spin.go")
    baseline = summary(scene, "--baseline", "go.pprof")["baseline"]
    top = workshop.run("go tool pprof -top -unit=ns -nodefraction=0 go.pprof").stdout
    rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(\S+)", top)
    assert "main.main" in top
    assert {name: (int(own), int(total)) for own, total, name in rows} == {
        each["function"]: (each["self"]["before"], each["total"]["before"])
        for each in baseline["functions"] if each["total"]["before"]}


def test_events_that_do_not_compare(two_events):
    summary(two_events, "--event", "page-faults", "--pprof", "faults.pprof")
    result = profile(two_events.workshop, "perf.data", "-b", "faults.pprof", status=2)
    assert "measures page-faults and this profile CPU time" in result.stderr


def test_a_live_run_follows_its_baseline(two_events):
    summary(two_events, "--event", "page-faults", "--pprof", "faults.pprof")
    workshop = two_events.workshop
    result = profile(workshop, "-b", "faults.pprof", "--json", "--", "true")
    assert json.loads(result.stderr.splitlines()[-1])["event"].startswith("page-faults")
    plain = gzip.decompress((workshop / "faults.pprof").read_bytes())
    (workshop / "heap.pprof").write_bytes(plain.replace(b"page-faults", b"inuse_space"))
    result = profile(workshop, "-b", "heap.pprof", "--", "echo", "ran", status=2)
    assert result.stdout == "" and "measures inuse_space" in result.stderr


def test_a_damaged_baseline_is_refused_before_the_program_runs(scene):
    workshop = scene.workshop
    summary(scene, "--pprof", "old.pprof")
    whole = (workshop / "old.pprof").read_bytes()
    for damaged in b"", b"main;f 1\n", whole[:-9], (workshop / "perf.data").read_bytes():
        (workshop / "bad").write_bytes(damaged)
        result = profile(workshop, "-b", "bad", "--", "echo", "ran", status=2)
        assert result.stdout == "" and only_line(result.stderr).startswith("dverg: bad: ")
    generator, statuses = random.Random(1), set()
    for _ in range(40):
        plain = bytearray(gzip.decompress(whole))
        plain[generator.randrange(len(plain))] = generator.randrange(256)
        (workshop / "bad").write_bytes(plain)
        statuses.add(profile(workshop, "perf.data", "-b", "bad", status=None).returncode)
    assert statuses == {0, 2}


def test_the_default_path_replaces_only_a_report(scene):
    mine = scene.workshop / "dverg-profile.html"
    mine.write_text("<html>mine</html>")
    assert [summary(scene)["report"] for _ in range(2)] == ["dverg-profile-2.html"] * 2
    assert mine.read_text() == "<html>mine</html>"
    assert [summary(scene, "-f", "folded")["report"] for _ in range(2)] == [
        "dverg-profile.folded", "dverg-profile-2.folded"]


def test_bad_usage(scene):
    summary(scene, "--pprof", "old.pprof")
    before = {path: path.stat().st_mtime_ns for path in scene.workshop.folder.iterdir()}
    for arguments, message in [
        ("-o no/such.html -- echo ran", "no/such.html: No such file"),
        ("--pprof no/such -- echo ran", "no/such: No such file"),
        ("-o . -- echo ran", "Is a directory"),
        ("-o x --pprof ./x -- echo ran", "the same file"),
        ("-o perf.data perf.data", "overwrite the input"),
        ("--pprof perf.data perf.data", "overwrite the input"),
        ("-o scales -- ./scales", "overwrite the input"),
        ("-o old.pprof -b old.pprof perf.data", "overwrite the input"),
        ("perf.data -- echo ran", "one recording"),
        ("./scales", "dverg profile -- ./scales"),
        ("perf.data --duration 1", "--duration needs -p PID"),
        ("-p 1,2", "one process"),
        ("-F 0 -- echo ran", "positive number"),
        ("--source-dir nowhere -- echo ran", "needs a folder"),
        ("--format svg perf.data", "choose 'html', 'folded' or 'pprof'"),
        ("-- no-such-program", "no such command"),
    ]:
        result = profile(scene.workshop, *arguments.split(), status=2)
        assert result.stdout == "" and message in only_line(result.stderr), arguments
    assert before == {path: path.stat().st_mtime_ns for path in scene.workshop.folder.iterdir()}


def test_the_command_keeps_its_streams_and_status(workshop):
    result = profile(workshop, "--json", "--", "sh", "-c", "cat; exit 7", stdin="text", status=7)
    assert result.stdout == "text"
    assert json.loads(result.stderr.splitlines()[-1])["exit_status"] == 7
    assert (workshop / "dverg-profile.html").stat().st_size > 0


def test_ctrl_c_still_writes_the_report(workshop):
    with subprocess.Popen([DVERG, "profile", "--", "sh", "-c", "echo up; exec sleep 60"],
                          cwd=workshop.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as ours:
        assert ours.stdout.readline() == "up\n"
        os.killpg(ours.pid, signal.SIGINT)
        assert "Report: dverg-profile.html" in ours.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert (workshop / "dverg-profile.html").stat().st_size > 0


@pytest.mark.parametrize("command", ["profile", "fields"])
def test_a_live_run_finds_the_hot_field(workshop, command):
    workshop.compile("gcc -O2 -g chase.c")
    result = dverg(command, "--json", "-o", "out", "--", "./program", cwd=workshop.folder)
    if command == "profile":
        rows = json.loads(result.stderr.splitlines()[-1])["fields"]
    else:
        rows = map(json.loads, (workshop / "out").read_text().splitlines())
    hottest = max((row for row in rows if row["kind"] == "field"), key=lambda row: row["samples"])
    assert (hottest["type"], hottest["field"]) == ("struct node", "next")
