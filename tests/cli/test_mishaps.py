"""A full disk, a closed pipe, a kill, a file that shrinks, a FIFO: a clear error, and no debris."""

import hashlib
import os
import shutil
import signal
from pathlib import Path

import pytest

from support import elf
from support.command import dverg, only_line
from support.every_command import BINARIES, REPORTS, STAND_INS, TEXTS, Stage
from support.workshop import Workshop

# One of each command, and all the formats.
SOME = [*{command.split()[0]: command for command in REPORTS}.values(), *TEXTS, *BINARIES]
WRITERS = [*(f"{command} -o out" for command in SOME), "profile perf.data -o /dev/null --pprof out",
           "pahole --btf_encode_detached out program"]
EMBEDDERS = ["types out --embed", "types out --to btf --embed", "pahole -J out"]
IN_PLACE = ["dump program entries -o out", *EMBEDDERS]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("mishaps") / "work")
    workshop.compile("gcc -shared -fPIC mishap.c", "mishap.so")
    return Stage(workshop)


@pytest.fixture
def folder(stage, tmp_path):
    """Holds links to the inputs, and `out`, a copy of the program."""
    made = tmp_path / "run"
    made.mkdir()
    for name in ("program", "other", "log", "core", "perf.data", "types.ctf", "types.btf"):
        (made / name).symlink_to(stage.folder / name)
    shutil.copy(stage.binary, made / "out")
    return made


def mishap(stage, **variables):
    return {"LD_PRELOAD": str(stage.folder / "mishap.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            **{name: str(value) for name, value in variables.items()}}


def files(folder):
    """Those of the folder and of the cache of indexes."""
    return {path: path.read_bytes() for top in (folder, Path.home()) for path in top.rglob("*")
            if path.is_file() and not path.is_symlink()}


def assert_fails(result, cause):
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize("command", [*SOME, *STAND_INS[:2], "--help"])
def test_stdout_takes_nothing(stage, folder, command):
    with open("/dev/full", "wb") as full:
        assert_fails(stage.run(command, cwd=folder, stdout=full), "No space left")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        result = stage.run(command, cwd=folder, stdout=pipe)
        assert result.returncode == -signal.SIGPIPE and b"pipe" not in result.stderr
        assert_fails(stage.run(command, ["env", "--ignore-signal=PIPE"], cwd=folder, stdout=pipe),
                     "Broken pipe")
    assert_fails(stage.run(command, ["sh", "-c", '"$@" >&-', "sh"], cwd=folder), "Bad file")


def test_messages_stay_out_of_the_output_when_stderr_is_closed(stage, folder):
    stage.run("layout program record* absent -o out", ["sh", "-c", '"$@" 2>&-', "sh"], cwd=folder)
    assert (folder / "out").read_bytes() == stage.run("layout program record*").stdout


@pytest.mark.parametrize("command", WRITERS + EMBEDDERS)
def test_a_write_that_fails_or_is_killed_changes_nothing(stage, folder, command):
    before = files(folder)
    assert_fails(stage.run(command, ["prlimit", "--fsize=8"], cwd=folder), "File too large")
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        result = stage.run(command, cwd=folder, env=mishap(stage, SIGNAL_IN_WRITE=number.value))
        assert result.returncode == -number
    assert files(folder) == before


def test_a_file_system_without_nameless_files(stage, folder):
    before, command = files(folder), "dump program entries"
    killed = mishap(stage, NO_TMPFILE=1, SIGNAL_IN_WRITE=signal.SIGTERM.value)
    assert stage.run(f"{command} -o out", cwd=folder, env=killed).returncode == -signal.SIGTERM
    assert files(folder) == before
    stage.run(f"{command} -o out", cwd=folder, env=mishap(stage, NO_TMPFILE=1))
    assert files(folder) == {folder / "out": stage.run(command).stdout}


@pytest.mark.parametrize("command", IN_PLACE)
def test_a_file_with_two_links_is_old_or_new_however_full_the_disk(stage, folder, command):
    """With more and more room, first the temporary file does not fit, and then the growth."""
    if "-o" in command:
        (folder / "out").write_text("old")
    old = (folder / "out").read_bytes()
    script = """for pages in $(seq 8 20) 1 2 3 4 5 6 7; do
        mkdir disk; mount -t tmpfs -o nr_blocks=$pages none disk
        if cp -a out program disk; then
          (cd disk; ln out link; "$@" >/dev/null; echo $? $(ls -A) $(md5sum <link))
        fi; umount disk; rmdir disk; done"""
    result = stage.run(command, ["unshare", "-rm", "sh", "-c", script, "sh"], cwd=folder)
    assert stage.run(command, cwd=folder).returncode == 0
    new = (folder / "out").read_bytes()
    assert set(result.stdout.decode().splitlines()) == {
        f"{status} link out program {hashlib.md5(contents).hexdigest()} -"
        for status, contents in ((2, old), (0, new))}


@pytest.mark.parametrize("command", IN_PLACE)
def test_a_copy_in_place_is_finished_or_kept(stage, folder, command):
    old = (folder / "out").read_bytes()
    stage.run(command, cwd=folder)
    new = (folder / "out").read_bytes()
    os.link(folder / "out", folder / "link")

    def strike(**variables):
        (folder / "out").write_bytes(old)
        return stage.run(command, cwd=folder, env=mishap(stage, **variables))

    assert strike(SIGNAL_IN_COPY=signal.SIGTERM.value).returncode == -signal.SIGTERM
    assert files(folder) == {folder / "out": new, folder / "link": new}
    result = strike(FULL_IN_COPY=1)
    assert_fails(result, "No space left on device; it may be partly overwritten")
    assert (folder / result.stderr.split()[-1].decode()).read_bytes() == new
    strike(SIGNAL_IN_COPY=signal.SIGKILL.value)
    assert [path.read_bytes() for path in folder.glob(".dverg-*")] == [new, new]


@pytest.mark.parametrize("command", [*(f"{command} -o out" for command in SOME), *STAND_INS[:2],
                                     "layout types.ctf -o out", "layout types.btf -o out",
                                     "pahole -J program"])
def test_an_input_shrinks(stage, folder, command):
    victim = folder / next((word for word in command.split()
                            if (folder / word).is_symlink() and word != "log"), "program")
    victim.unlink()
    shutil.copy(stage.folder / victim.name, victim)
    before = files(folder)
    result = stage.run(command, cwd=folder, env=mishap(stage, SHRINK_WHEN_MAPPED=victim))
    assert_fails(result, f"{victim}: it was cut short")
    assert files(folder) == {**before, victim: b""}


def companion(workshop, kind):
    """Returns a binary that names no other file, and the one that it needs."""
    if kind == "dwo":
        return workshop.scales("gcc -O2 -g -gsplit-dwarf"), workshop / "scales.dwo"
    binary = workshop.scales()
    if kind == "index":
        dverg("index", binary)
        return binary, next(Path.home().glob(".cache/dverg/*"))
    if kind == "alt":
        workshop.run("dwz -m shared", binary, workshop.scales(name="twin"))
        return binary, workshop / "shared"
    debug = workshop.objcopy(binary, "--only-keep-debug", "scales.debug")
    return workshop.objcopy(binary, f"--strip-all --add-gnu-debuglink={debug}", "bare"), debug


@pytest.mark.parametrize("kind", ["debug", "dwo", "alt", "index"])
def test_a_companion_shrinks_or_is_no_file(stage, workshop, kind):
    binary, victim = companion(workshop, kind)
    address = hex(elf.symbols(workshop / "scales")["weigh"].address)
    result = dverg("symbolize", binary, address, status=2,
                   env=mishap(stage, SHRINK_WHEN_MAPPED=victim))
    assert f"{victim}: it was cut short" in only_line(result.stderr)

    victim.unlink()
    without = dverg("symbolize", binary, address).stdout
    for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero")):
        make(victim)
        assert dverg("symbolize", binary, address).stdout == without
        assert "not a regular file" in dverg("info", binary).stdout
        victim.unlink()


@pytest.mark.parametrize("command", [
    "symbolize program ADDRESS --debug-file fifo", "stacks core --exe fifo", "types fifo",
    "types program --to btf --base fifo", "stacks perf.data --vmlinux fifo", "index fifo",
    "symbolize --log log --exe fifo", "pahole -J fifo", "layout --diff program fifo"])
def test_a_fifo_is_named(stage, folder, command):
    os.mkfifo(folder / "fifo")
    assert_fails(stage.run(command, cwd=folder), "fifo: not a regular file")


@pytest.mark.parametrize("command", ["lines program work*", "accesses program work*",
                                     "profile perf.data"])
def test_a_fifo_is_no_source_file(stage, folder, command):
    os.mkfifo(folder / next(stage.folder.glob("Z*.c")).name)
    moved = f"--source-dir . --prefix-map {stage.folder}={folder}"
    assert stage.run(f"{command} {moved}", cwd=folder).returncode == 0
