"""`dverg profile` records programs whose use of time is known."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from bench import browser as chromium
from support import guest
from support.command import DVERG, dverg, only_line, run
from support.page import Page, nanoseconds
from support.workshop import PROGRAMS

MILLISECOND = 1_000_000
# Hardware counters would weigh samples in cycles.
CLOCK = ("--event", "cpu-clock")


def build(program, *flags):
    run("gcc", "-O2", "-g", "-pthread", *flags, PROGRAMS / "timed.c", "-o", program)
    return program


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    return build(tmp_path_factory.mktemp("timed") / "timed")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Profile:
    """What a run with OUTPUT left in the working folder."""

    OUTPUT = ("--format", "folded", "-o", "folded", "--json")

    def __init__(self, summary, folded="folded"):
        self.summary = json.loads(summary.splitlines()[-1])
        self.threads = self.summary["threads"]
        self.notes = "\n".join(self.summary["notes"])
        self.weights = Counter()
        with open(folded) as lines:
            for line in lines:
                stack, weight = line.rsplit(" ", 1)
                self.weights[tuple(stack.split(";"))] += int(weight)

    def weight(self, *functions):
        return sum(weight for stack, weight in self.weights.items() if set(functions) <= set(stack))

    def share(self, *functions):
        return 100 * self.weight(*functions) / self.weight()

    def thread(self, name):
        (found,) = (thread for thread in self.threads if thread["thread"] == name)
        return found


def profile(*arguments, **options):
    result = dverg("profile", *Profile.OUTPUT, *arguments, **options)
    return Profile(result.stderr if "--" in arguments else result.stdout)


@contextmanager
def started(*command):
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        process.stdout.readline()
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def check_split(found):
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert found.share(name, "burn") == pytest.approx(share, abs=3)
        # Time that a hypervisor takes away counts as running, so there is no close upper bound.
        assert 0.9 <= found.thread(name)["cpu"] / (share * 10 * MILLISECOND) < 1.5


def check_clocks(found):
    for thread in found.threads:
        assert thread["wall"] == thread["cpu"] + thread["blocked"] + thread["preempted"]
    main = found.thread("timed")
    assert main["blocked"] > 500 * MILLISECOND > 5 * main["cpu"]
    assert found.thread("thirty")["pid"] != found.thread("sixty")["pid"] == main["pid"]
    assert "waiting" not in found.notes


def test_a_known_split_over_threads_and_a_child(timed):
    found = profile("--", "sh", "-c", f"{timed} split; true")
    check_split(found)
    check_clocks(found)


@pytest.mark.parametrize("switches", [True, False])
def test_a_recording_gives_the_times_that_it_has(timed, switches):
    run("perf", "record", "-N", "-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf,2048",
        *["--switch-events"] * switches, "-o", "perf.data", timed, "split")
    found = profile("perf.data")
    if switches:
        check_split(found)
        check_clocks(found)
    else:
        # The samples are all that is known, and a virtual machine's timer may skip some.
        samples = run("perf", "script", "-i", "perf.data", "-G", "-F", "comm,period").stdout
        rows = [line.split() for line in samples.splitlines()]
        for name in ("sixty", "thirty", "ten"):
            sampled = sum(int(period) for thread, period in rows if thread == name)
            assert found.thread(name)["cpu"] == sampled > 0
        assert {thread.get(time) for thread in found.threads
                for time in ("wall", "blocked", "preempted")} == {None}


def test_threads_on_one_processor_are_preempted_and_not_blocked(timed):
    found = profile("--", "taskset", "-c", min(os.sched_getaffinity(0)), timed, "split")
    sixty = found.thread("sixty")
    assert sixty["preempted"] > 200 * MILLISECOND
    assert sixty["preempted"] > 4 * sixty["blocked"]


def test_the_stacks_of_python_reach_their_root():
    script = ("import json, time\n"
              "def work(): return len(json.dumps([1] * 999))\n"
              "def descend(n): return sum(map(descend, [n - 1])) if n else work()\n"
              "while time.process_time() < 1: descend(30)")
    found = profile("--", sys.executable, "-I", "-S", "-c", script)
    assert found.summary["samples"] > 500
    assert found.summary["complete_stacks"] >= 0.99 * found.summary["samples"]
    assert found.share("Py_BytesMain") > 98


def test_a_deep_stack_is_whole_and_a_deeper_one_is_counted(timed):
    deep = profile("--stack-size", 65528, "--frequency", 200, "--", timed, "descend", 50)
    assert deep.weight("work", "main") == deep.weight("work") > 0
    assert max(stack.count("descend") for stack in deep.weights) == 51
    deeper = profile("--", timed, "descend", 100)
    assert deeper.weight("work", "main") == 0 < deeper.weight("work")
    assert deeper.summary["complete_stacks"] < 0.2 * deeper.summary["samples"]
    assert "too short" in deeper.notes and "--call-graph" not in deeper.notes


def test_a_process_is_recorded_for_a_while_and_runs_on(tmp_path):
    program = build(tmp_path / "timed")
    with started(program, "serve") as process:
        program.unlink()
        found = profile("-p", process.pid, "--duration", 0.5)
        assert process.poll() is None
    assert found.share("keep_busy", "burn") > 95
    worker, main = found.threads
    assert main["blocked"] > 0.5 * main["wall"] and main["wall"] >= 500 * MILLISECOND
    assert worker["cpu"] + worker["preempted"] > 0.9 * worker["wall"]
    assert "waiting" not in found.notes


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("replace", ["mv second program", "cat second >program"])
def test_each_build_at_one_path_keeps_its_own_names(tmp_path, replace, build_id):
    for name, file in (("first_work", "program"), ("other_work", "second")):
        build(tmp_path / file, f"-DWORK={name}", f"-Wl,--build-id={build_id}")
    # A file that is written over must have been read by then.
    pause = "sleep 1" if "cat" in replace else "true"
    found = profile(*CLOCK, "--", "sh", "-c",
                    f"./program; {pause}; {replace}; ./program; rm program")
    for name in ("first_work", "other_work"):
        assert found.share(name, "main") == pytest.approx(50, abs=10)


def test_a_program_that_deletes_itself_keeps_its_names(tmp_path):
    assert profile("--", build(tmp_path / "gone"), "vanish").share("work", "main") > 90


def test_a_file_in_another_mount_namespace_is_not_taken_for_the_one_outside(tmp_path):
    (tmp_path / "folder").mkdir()
    build(tmp_path / "folder/program", "-DWORK=outside")
    build(tmp_path / "program", "-DWORK=inside")
    found = profile("--", "unshare", "-rm", "sh", "-ec",
                    "mount -t tmpfs none folder; mv program folder; folder/program")
    assert found.share("inside", "main") > 70
    assert found.weight("outside") == 0


def test_generated_code_gets_the_names_that_are_written_last():
    script = """
import ctypes, mmap, os, time
code = mmap.mmap(-1, 4096, prot=7)
code.write(bytes.fromhex("b9 00 00 10 00  ff c9  75 fc  c3"))  # counts down from 2**20
address = ctypes.addressof(ctypes.c_char.from_buffer(code))
while time.process_time() < 0.4: ctypes.CFUNCTYPE(None)(address)()
with open(f"/tmp/perf-{os.getpid()}.map", "w") as names:
    print(f"{address:x} a countdown", file=names)
"""
    found = profile("--", sys.executable, "-I", "-S", "-c", script)
    os.unlink(f"/tmp/perf-{found.threads[0]['pid']}.map")
    assert found.share("countdown") > 50


@pytest.mark.parametrize("send, status", [(os.killpg, 128 + signal.SIGINT), (os.kill, 0)])
def test_ctrl_c_still_gives_the_report(timed, send, status):
    with started(DVERG, "profile", *Profile.OUTPUT, "--", timed, "wait") as process:
        send(process.pid, signal.SIGINT)
        summary = process.communicate(timeout=30)[1]
    assert process.returncode == status
    assert Profile(summary).share("work") > 90


def test_the_duration_ends_a_command(timed):
    found = profile("--duration", 0.3, "--", timed, "serve")
    assert not os.path.exists(f"/proc/{found.threads[0]['pid']}")


@pytest.mark.parametrize("ending, status", [("exit 7", 7), ("kill -9 $$", 137)])
def test_the_command_keeps_its_streams_and_status(ending, status):
    result = dverg("profile", "--", "sh", "-c", f"cat; ls /proc/$$/fd; {ending}", stdin="tea\n",
                   status=status)
    assert result.stdout == "tea\n0\n1\n2\n"


def test_lost_samples_are_counted(timed):
    found = profile(*CLOCK, "--", timed, "outrun")
    assert found.summary["lost_samples"] > 300
    assert 540 < found.summary["samples"] + found.summary["lost_samples"] < 900
    assert "lost" in found.notes and " -m" not in found.notes


@pytest.mark.parametrize("mode, words",
                         [("contend", "6 threads"), ("nap", "no thread was running")])
def test_waiting_is_pointed_out(timed, mode, words):
    notes = profile("--", timed, mode).notes
    assert "waiting dominates" in notes and "dverg profile --off-cpu" in notes
    # On a loaded machine, threads that take turns also leave gaps.
    assert words in notes or "no thread was running" in notes


def test_processes_too_brief_to_be_sampled_are_pointed_out():
    found = profile(*CLOCK, "--frequency", 50, "--", "sh", "-c",
                    "for i in $(seq 600); do /bin/true; done")
    assert "many threads ended before their first" in found.notes


def test_a_named_event_is_sampled():
    found = profile("--event", "faults:u", "--", sys.executable, "-I", "-S", "-c", "b'x' * 9999999")
    assert found.summary["event"] == "faults:u" and found.weight() > 0


@pytest.mark.parametrize("arguments, words", [
    (["--event", "cpu-clok"], "did you mean 'cpu-clock'"),
    (["--event", "cpu-clock:z"], "modifiers"),
    (["--frequency", 2_000_000_000], "kernel.perf_event_max_sample_rate"),
    (["--stack-size", 70000], "65528"),
])
def test_a_bad_request_runs_nothing(arguments, words):
    result = dverg("profile", *arguments, "--", "echo", "ran", status=None)
    assert result.returncode != 0 and result.stdout == ""
    assert words in result.stderr


def test_what_each_level_of_privilege_allows(timed, tmp_path):
    results = guest.run_script(tmp_path / "guest", """
        mkdir /etc; echo user:x:1000:1000::/tmp:/bin/sh >/etc/passwd; chmod 777 / /out /tmp
        ulimit -l 64
        record() {
            sysctl -w kernel.perf_event_paranoid=$2
            su user -c "/work/dverg profile --format folded -o /out/$1.folded --json $3" \\
                >/out/$1.stdout 2>/out/$1.stderr || true
        }
        record refused 3 '-- /work/timed'
        record plain 2 '--frequency 100 -- /work/timed'
        su user -c 'cd /etc; /work/dverg profile -- echo ran' >/out/read-only 2>&1 || true
        record no-off-cpu 2 '--off-cpu -- /work/timed nap'
        record off-cpu 1 '--off-cpu -- /work/timed nap'
        record page 1 '--format html -o /out/page.html --off-cpu -- /work/timed nap'
        echo '[ $1 = 0 ] || exec /bin/busybox sh $0 $(($1 - 1))' >/tmp/execs
        record execs 1 '--frequency 200 -- sh /tmp/execs 300'
        """, [DVERG, timed])

    def text(name):
        return (results.out / name).read_text()

    assert "sysctl kernel.perf_event_paranoid=2" in only_line(text("refused.stderr"))
    assert "pass -o FILE" in text("read-only") and "ran\n" not in text("read-only")
    plain = Profile(text("plain.stderr"), results.out / "plain.folded")
    assert plain.share("work", "main") > 50 and plain.thread("timed")["blocked"] is not None
    assert re.search("--off-cpu.*sysctl kernel.perf_event_paranoid=1", text("no-off-cpu.stderr"))

    waits = Profile(text("off-cpu.stderr"), results.out / "off-cpu.folded")
    naps = dict(line.split() for line in text("off-cpu.stdout").splitlines())
    for name, least in (("long_nap", 600), ("short_nap", 200)):
        assert 0.8 * least * MILLISECOND < waits.weight(name, "main") <= int(naps[name])
    assert waits.weight("burn") < 10 * MILLISECOND

    summary = json.loads(text("page.stderr").splitlines()[-1])
    with chromium.start() as browser:
        page = Page(browser).open(results.out / "page.html")
        for view, weight in (("functions", "self"), ("lines", "weight")):
            page.click(f"#tab-{view}")
            first = page.table(f"#{view}")[0]
            assert first[4] == summary[view][0]["function"]
            assert nanoseconds(" ".join(first)) == pytest.approx(summary[view][0][weight],
                                                                 rel=0.006)

    # While one program replaces another, the kernel's frames are all that there is.
    loading = [line for line in text("execs.folded").splitlines() if ";load_elf_binary;" in line]
    assert loading and not [line for line in loading if "too short];[unknown]" in line]
