"""Runs every example command of the README, the manual and --help, in a folder made to fit them."""

import os
import re
import shutil
import subprocess

import pytest

from support import elf, tracing
from support.command import DVERG, dverg, run
from support.library import ROOT
from support.workshop import Workshop, place

# The stand-ins are for programs that are not installed, or that would read the host's kernel.
PRELUDE = """set -o pipefail
exec </dev/null >output  # perf would record into a pipe
dmesg() { echo; }; flamegraph.pl() { cat; }; go() { test -s "$4"; }
"""


def examples():
    lines = re.findall(r"`((?:sudo )?dverg [^`]*)` *[,|]", (ROOT / "README.md").read_text()
                       .split("## Speed")[0])
    for page in sorted((ROOT / "docs").glob("*.md")):
        for block in re.findall(r"^```.*?^```", page.read_text(), re.M | re.S):
            lines += re.findall(r"^(?:\$ )?((?:[^\n]*[|&] |sudo )?dverg .*)", block, re.M)
    overview = dverg("--help").stdout
    for command in ["", *re.findall(r"^  (\S+)  ", overview.split("Commands:")[1], re.M)]:
        shown = dverg(*command.split(), "--help").stdout.split("\n\n")[0]
        lines += re.findall(r"^  (.*dverg .*)", shown, re.M)
    commands = (re.split(r"  +", line)[0].replace(" [FILE...]", "") for line in lines)
    return list(dict.fromkeys(commands))


def localized(command, pid):
    """Nothing may touch the host's kernel, or a process that is not ours."""
    command = re.sub(r"(?<=[ >])(~?/(?!lib/x86_64))", r"./root/", command.replace("sudo ", ""))
    command = command.replace("$(uname -r)", "").replace("do_exit+0x2f1/0xb00", "do_exit+0x1")
    command = re.sub(r" --duration \d+", "", command).replace(" --unit 0x2b41", "")
    return re.sub(r"-p \d+", f"-p {pid}" + " --duration 0.3" * ("stacks" not in command), command)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("documented") / "work")
    shutil.copy(workshop / "documented.cc", workshop / "main.c")
    app = workshop.compile("g++ -g -xc++ main.c", "app")
    (workshop / "kernel").mkdir()
    (workshop / "kernel/exit.c").write_text(
        '[[gnu::section(".init.text")]] int start(struct job *job) { return !job; }\n'
        "struct xfs_inode { int number; } inode;\n")
    workshop.compile("g++ -g -c -xc++ kernel/exit.c", "driver.ko")
    workshop.compile("g++ -g -xc++ main.c kernel/exit.c", "vmlinux")
    for name in ("module.ko", "a.o", "b.o"):
        shutil.copy(workshop / "driver.ko", workshop / name)
    for name in ("a.out", "worker", "particles", "threads", "server", "old/app", "new/app",
                 "root/usr/bin/ceph-osd", "root/usr/bin/python3"):
        place(shutil.copy(app, workshop / "copy"), workshop / name)
    for name in ("symbols", "debug", "image", "lib/modules", "root/linux", "root/mnt/board",
                 "root/usr/lib/debug/lib/modules", "root/sys/kernel/tracing",
                 "root/sys/kernel/btf"):
        (workshop / name).mkdir(parents=True, exist_ok=True)
    for name in ("addresses", "addresses.txt", "crash.txt"):
        (workshop / name).write_text("0x1158\n")
    for words in ("vmlinux --to btf --embed", "app --to btf -o root/sys/kernel/btf/vmlinux",
                  "a.o --to btf --base root/sys/kernel/btf/vmlinux -o root/sys/kernel/btf/xfs",
                  "app --to ctf -o lib.ctf"):
        dverg("types", *words.split(), cwd=workshop.folder)
    workshop.run("gdb -nx -batch app", "-ex", "break walk", "-ex", "run", "-ex", "gcore core")
    workshop.run("perf record -o perf.data -N -F 4000 --call-graph dwarf,1024 -- ./worker")
    return workshop.folder


def test_every_example_but_those_of_trace(folder, tmp_path):
    commands = [command for command in examples() if "dverg trace" not in command]
    assert len(commands) > 100
    address = hex(elf.symbols(folder / "app")["vfs_read"].addresses[0])
    failures = {}
    with subprocess.Popen([folder / "app", "serve"]) as server:
        try:
            for command in commands:
                # Some examples change their inputs.
                copy = tmp_path / "copy"
                shutil.rmtree(copy, ignore_errors=True)
                shutil.copytree(folder, copy)
                if "--baseline" in command:
                    dverg("profile", "--pprof", "old.pprof", "perf.data", cwd=copy)
                script = PRELUDE + localized(command, server.pid).replace("0x1158", address)
                result = run("bash", "-c", script, cwd=copy, status=None,
                             env={"PATH": f"{DVERG.parent}:{os.environ['PATH']}"})
                if result.returncode != 0:
                    failures[command] = result.stderr
        finally:
            server.kill()
    # This one shows a mistake.
    assert "use '->'" in failures.pop("dverg vars ./app walk node.key")
    assert not failures, "\n".join(f"{command}\n{text}" for command, text in failures.items())


def test_those_of_trace(folder, tmp_path):
    # The guest's kernel has no debug info here; scripts/compare probes uses the real one.
    commands = [command for command in examples()
                if "dverg trace" in command and "vmlinux" not in command]
    assert len(commands) > 4
    snippets = {command: "./app serve &\ntrap 'kill $!' EXIT\nsleep 1\n" + localized(command, "$!")
                for command in commands}
    outcomes = tracing.run_in_guest(tmp_path / "guest", snippets, [folder / "app"])
    assert {name: one.stderr for name, one in outcomes.items() if one.returncode} == {}
