"""dverg stacks -p PID."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import guest, scenes
from support.command import DVERG, dverg, json_lines, only_line, run
from support.scenes import CHAINS, chains, playing, stacks, status, wait_until
from support.workshop import LINKERS


@pytest.fixture
def program(workshop):
    return workshop.compile(scenes.X86_64)


def assert_left_alone(process, states="S"):
    assert set(status(process.pid, "TracerPid")) == {"0"}
    wait_until(lambda: set(status(process.pid, "State")) == set(states))


@pytest.mark.parametrize("compiler", [scenes.X86_64, scenes.I386], ids=["x86-64", "i386"])
def test_scenes(workshop, compiler):
    program = workshop.compile(compiler)
    for scene, expected in CHAINS.items():
        with playing(program, scene) as process:
            assert chains("-p", process.pid) == expected, scene
            assert_left_alone(process)


def test_threads_agree_with_elfutils(program):
    with playing(program, "threads") as process:
        found = stacks("-p", process.pid)
        assert [stack["thread"] for stack in found] == ["program"] + 3 * ["a worker"]
        assert {stack["pid"] for stack in found} == {process.pid}
        assert_left_alone(process)
        assert scenes.addresses(found) == scenes.addresses_by_elfutils("-p", process.pid)


def test_generated_code_is_named_by_the_perf_map(workshop):
    program = workshop.compile(f"{scenes.X86_64} -fno-omit-frame-pointer")
    with playing(program, "generated", workshop / "map") as process:
        perf_map = Path(f"/tmp/perf-{process.pid}.map")
        try:
            perf_map.write_text((workshop / "map").read_text())
            [stack] = stacks("-p", process.pid)
        finally:
            perf_map.unlink()
    assert scenes.chain(stack) == "rest finish generated main"
    assert "compiled just now" in [frame["function"] for frame in stack["frames"]]


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none", LINKERS["lld"]])
def test_program_replaced_while_it_runs(workshop, flags):
    program = workshop.compile(f"{scenes.X86_64} {flags}", "a name\nwith spaces")
    with playing(program, "threads") as process:
        workshop.scales().rename(program)
        assert chains("-p", process.pid) == CHAINS["threads"]


def test_main_thread_has_exited(program):
    with playing(program, "main_exits", states="SZ") as process:
        assert chains("-p", process.pid) == ["rest finish survivor"]


def test_stopped_process_stays_stopped(program):
    with playing(program, "threads") as process:
        process.send_signal(signal.SIGSTOP)
        assert_left_alone(process, "T")
        assert chains("-p", process.pid) == CHAINS["threads"]
        assert_left_alone(process, "T")
        process.send_signal(signal.SIGCONT)
        assert_left_alone(process)


def test_thread_in_vfork_is_given_up(program):
    with playing(program, "in_vfork", states="SD") as process:
        result = dverg("stacks", "--json", "-p", process.pid)
        assert list(map(scenes.chain, json_lines(result))) == ["[not_recorded]", scenes.WORKER]
        assert f"thread {process.pid} did not stop" in result.stderr
        process.stdin.close()
        assert process.stdout.readline() == b"ready\n"


def test_killing_dverg_leaves_the_process_running(program):
    with playing(program, "in_vfork", states="SD") as process:
        with subprocess.Popen([DVERG, "stacks", "-p", str(process.pid)],
                              stdout=subprocess.DEVNULL) as command:
            wait_until(lambda: command.poll() is not None
                       or status(process.pid, "TracerPid")[0] != "0")
            command.kill()
        assert command.returncode in (-signal.SIGKILL, 0)
        process.stdin.close()
        assert process.stdout.readline() == b"ready\n"
        assert_left_alone(process)


@pytest.mark.parametrize("scene", ["churn", "signals", "execs"])
def test_busy_process_is_not_disturbed(program, scene):
    with playing(program, scene, states=None) as process:
        for _ in range(15):
            found = stacks("-p", process.pid)
            assert any(stack["frames"] for stack in found)
            assert all(frame["module"] for stack in found for frame in stack["frames"])
        assert process.poll() is None


def test_what_is_no_running_process(program):
    def refusal(pid):
        return only_line(dverg("stacks", "-p", pid, status=2).stderr)

    assert "there is no process 2147483647" in refusal(2**31 - 1)
    own = run("sh", "-c", 'exec "$0" stacks -p $$', DVERG, status=2)
    assert "cannot stop itself" in own.stderr
    with playing(program, "threads") as process:
        tid = status(process.pid, "Pid")[1]
        assert f"{tid} is a thread of process {process.pid}" in refusal(tid)
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert f"process {process.pid} has exited" in refusal(process.pid)


def test_process_under_a_debugger(program):
    with playing(program, "threads") as process:
        with subprocess.Popen(["gdb", "-nx", "-q", "--readnever", "-p", str(process.pid)],
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as debugger:
            wait_until(lambda: "0" not in status(process.pid, "TracerPid"))
            message = dverg("stacks", "-p", process.pid, status=2).stderr
        assert f"already traced by pid {debugger.pid}" in message


PERMISSIONS = """
mkdir /etc; echo user:x:1000:1000::/:/bin/sh >/etc/passwd; chmod 777 . /out
mkfifo -m 666 ready
./dverg stacks -p 2 2>/out/kernel_thread || true
su user -c './dverg stacks -p 1' 2>/out/other_user || true

su user -c 'exec ./program threads' >ready & read line <ready; pid=$!
echo 2 >/proc/sys/kernel/yama/ptrace_scope
su user -c "./dverg stacks -p $pid" 2>/out/yama || true
echo 0 >/proc/sys/kernel/yama/ptrace_scope

unshare -m sh -c 'mount -t tmpfs tmpfs /tmp; cp program /tmp; exec /tmp/program threads' >ready &
read line <ready
./dverg stacks --json -p $! >/out/container

libc=$(find /lib -name libc.so.6); cp $libc .; cp dverg upgrade; mv upgrade $libc; rm program
su user -c "LD_LIBRARY_PATH=. ./dverg stacks --json -p $pid" >/out/upgraded 2>/out/upgraded.log
"""


def test_permissions_and_files_out_of_reach(workshop, program):
    out = guest.run_script(workshop / "guest", PERMISSIONS, [DVERG, program]).out

    def saved_chains(name):
        return [scenes.chain(stack) for stack in json_lines(run("cat", out / name))]

    assert "2 is a kernel thread" in (out / "kernel_thread").read_text()
    assert "belongs to another user (uid 0)" in (out / "other_user").read_text()
    assert "kernel.yama.ptrace_scope is 2" in (out / "yama").read_text()
    assert saved_chains("container") == CHAINS["threads"]
    assert saved_chains("upgraded") == CHAINS["threads"]
    assert "its code was taken from memory" in (out / "upgraded.log").read_text()
