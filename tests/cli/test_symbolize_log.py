"""symbolize --log, on what glibc, the sanitizers and a kernel really print."""

import os
import random
import re
import subprocess

import pytest

from bench import oops
from support import guest, marks
from support.command import DVERG, dverg, json_lines, only_line, run
from support.dialogue import Dialogue
from support.workshop import place

FAULT = ["store@store", "relay@relay < serve@serve", "main@main"]
PREFIXES = ["[   12.345678] ", "Mar 14 09:26:53 web-3 app[812]: ", "[bt] #3 ",
            "2026-03-14T09:26:53+0100 web-3 /usr/bin/app[812]: ", 'level=error msg="']
UNSYMBOLIZED = {f"{name}SAN_OPTIONS": "symbolize=0" for name in ("A", "T", "UB")}


def annotate(log, *flags, **options):
    return json_lines(dverg("symbolize", "--log", "--json", *flags, stdin=log, **options))


def chains(answers, source="crash_log.c"):
    return [marks.chain(each) for each in answers
            if each["frames"] and re.search(source, each["frames"][-1]["file"] or "")]


def build_id(file):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", file).stdout)[1]


def ship(workshop, compiler, name="app"):
    """Builds a stripped program, and files its debug info under the folder `debug`."""
    stripped, debug = workshop.split_debug_file(workshop.compile(f"{compiler} crash_log.c", name))
    identity = build_id(debug)
    place(debug, workshop / f"debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    return stripped.rename(workshop / name)


def crash(program, mode):
    return run(program, mode, status=None, env=UNSYMBOLIZED)


def filtered(data, *flags):
    return subprocess.run([DVERG, "symbolize", "--log", *flags], input=data, capture_output=True,
                          check=True).stdout


@pytest.fixture
def debug(workshop):
    return ["--debug-dir", workshop / "debug"]


@pytest.fixture
def backtrace(workshop):
    return crash(ship(workshop, "gcc -O2 -g -rdynamic"), "handle").stderr


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -g -pie", "gcc -O2 -g -rdynamic", "gcc -O0 -g -no-pie", "clang-22 -O2 -g -no-pie",
    "clang-22 -O2 -g -no-pie -rdynamic"])
def test_glibc(workshop, debug, compiler):
    result = crash(ship(workshop, compiler), "handle")
    for log in (result.stdout, result.stderr):  # backtrace_symbols and backtrace_symbols_fd
        answers = annotate(log, *debug)
        assert chains(answers) == ["report@backtrace", *FAULT]
        assert [each["text"] for each in answers if each["frames"]] == log.splitlines()
        assert {each["verified_by"] for each in answers} == {None}


def test_mangled_symbols_and_paths_with_spaces(workshop, debug):
    program = place(ship(workshop, "g++ -O2 -g -rdynamic"),
                    workshop / "my app (old)/app")
    log = crash(program, "handle").stderr
    assert "(_Z5storePii+0x0)" in log
    assert chains(annotate(log, *debug))[1] == "store(int*, int)@store"
    assert chains(annotate(log, "--no-demangle", *debug))[1] == "_Z5storePii@store"


def test_faulting_frame_without_its_trampoline(backtrace, debug):
    lines = backtrace.splitlines(keepends=True)
    assert chains(annotate("".join(lines[2:]), *debug)) == FAULT
    assert chains(annotate(backtrace.replace("libc.so", "gone.so"), *debug))[1:] == FAULT


@pytest.mark.parametrize("level, has_binary", [("-O0", True), ("-O2", True), ("-O2", False)])
def test_faulting_frame_with_a_debug_file_found_by_name(workshop, level, has_binary):
    stripped, debug = workshop.split_debug_file(
        workshop.compile(f"gcc {level} -g crash_log.c", "app"))
    program = stripped.rename(workshop / "app")
    lines = crash(program, "handle").stderr.splitlines(keepends=True)
    if not has_binary:
        program.unlink()
    whole = annotate("".join(lines), "--debug-dir", debug.parent)
    cut = annotate("".join(lines[2:]), "--debug-dir", debug.parent)
    assert chains(cut) == FAULT
    assert [each["address"] for each in cut] == [each["address"] for each in whole[2:]]


def test_prefixes_and_colours(backtrace, debug):
    for prefix in [*PREFIXES, "\x1b[1;31m"]:
        log = "".join(f"{prefix}{line}\n" for line in backtrace.splitlines())
        assert chains(annotate(log, *debug))[1:] == FAULT, prefix
    assert chains(annotate("\ufeff" + backtrace, *debug))[0] == "report@backtrace"


def test_text_form(workshop, backtrace, debug):
    line = backtrace.splitlines()[3]
    for end, added_end in (("\n", "\n"), ("\r\n", "\r\n"), ("", "\n")):
        output = filtered(f"before\n{line}{end}".encode(), *debug).decode()
        source = re.escape(str(workshop / "crash_log.c"))
        assert re.fullmatch(
            rf"before\n{re.escape(line)}{added_end}"
            rf"      => relay at {source}:\d+:3 \(inlined\) \(unverified\){added_end}"
            rf"      => serve at {source}:\d+:3 \(unverified\){added_end}", output)


def test_rebuilt_program_is_refused(workshop, backtrace, debug):
    ship(workshop, "gcc -O0 -g -rdynamic")
    answers = [each for each in annotate(backtrace, *debug) if "(main+" in each["text"]]
    assert [each["frames"] for each in answers] == [[]]
    assert "another build" in answers[0]["problem"]


def test_moved_program(workshop, backtrace, debug):
    moved = place(workshop / "app", workshop / "elsewhere/app")
    result = dverg("symbolize", "--log", *debug, stdin=backtrace)
    assert "--exe" in only_line(result.stderr) and "app was not found" in result.stdout
    assert chains(annotate(backtrace, "--exe", moved, *debug))[1:] == FAULT
    renamed = moved.rename(workshop / "v2")
    assert "NAME=FILE" in dverg("symbolize", "--log", "--exe", renamed, stdin=backtrace).stderr
    assert chains(annotate(backtrace, "--exe", f"app={renamed}", *debug))[1:] == FAULT
    place(renamed, workshop / f"root{workshop / 'app'}")
    assert chains(annotate(backtrace, "--sysroot", workshop / "root", *debug))[1:] == FAULT


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitizers(workshop, debug, compiler, sanitizer):
    program = ship(workshop, f"{compiler} -O2 -g -fsanitize={sanitizer}")
    flags = ["--exe", program, *debug]  # ThreadSanitizer prints no folders
    answers = annotate(crash(program, "fault").stderr, *flags)
    assert chains(answers) == [*FAULT, "store@store"]  # the summary repeats the first
    assert answers[0]["verified_by"] == ("build id" if compiler == "clang-22" else None)
    assert f"+{answers[1]['address']})" in answers[1]["text"]
    log = crash(program, "free").stderr
    assert chains(annotate(log, *flags))[:4] == [*FAULT, "main@free"]
    for prefix in PREFIXES:
        prefixed = "".join(f"{prefix}{line}\n" for line in log.splitlines())
        assert chains(annotate(prefixed, *flags))[:3] == FAULT, prefix


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_sanitizer_report_from_a_signal_handler(workshop, debug, compiler):
    # Without checks in `store`, it faults at its first instruction.
    unchecked = {"gcc": "--param=asan-instrument-writes=0",
                 "clang-22": "-mllvm -asan-instrument-writes=0"}[compiler]
    program = ship(workshop, f"{compiler} -O2 -g -fsanitize=address {unchecked}")
    assert chains(annotate(crash(program, "misread").stderr, *debug))[:4] == [
        "misread@misread", *FAULT]


def test_build_ids_find_and_refuse(workshop, debug):
    program = ship(workshop, "clang-22 -O2 -g -fsanitize=undefined -fno-sanitize=null")
    log = crash(program, "fault").stderr
    renamed = program.rename(workshop / "renamed")
    assert chains(annotate(log, *debug))[:3] == FAULT
    workshop.compile("gcc -O2 -g crash_log.c", "app")
    assert chains(annotate(log, *debug))[:3] == FAULT

    result = dverg("symbolize", "--log", stdin=log)
    assert f"=> ?? ({program} is another build" in result.stdout and "store" not in result.stdout
    assert build_id(renamed) in only_line(result.stderr)
    assert "has no debug info" in annotate(log, "--exe", renamed)[0]["problem"]
    file = next((workshop / "debug").rglob("*.debug"))
    assert chains(annotate(log, "--debug-file", file))[:3] == FAULT


def test_symbolized_reports_are_left_alone(workshop):
    log = run(workshop.compile("gcc -O2 -g -fsanitize=thread crash_log.c"), "free",
              status=None).stderr
    assert re.search(r"#0 store \S+:\d+ \(program\+0x", log)
    assert not [each for each in annotate(log) if "crash_log.c" in each["text"]]


def test_other_text_passes_unchanged(backtrace, debug):
    generator = random.Random(1)
    text = (b"table[0x401189] = f() [0x10] (base+0x10) #1 1+0x2/0x4 /no/such[0x401189]\r\n"
            + generator.randbytes(300_000) + b"x" * 200_000 + b"\n\n\0no end")
    assert filtered(text) == text
    assert filtered(b"") == b""
    # Lines that reads cut in two are still found.
    log = backtrace.encode() * 1000
    output = filtered(log, *debug)
    assert output == filtered(backtrace.encode(), *debug) * 1000
    assert re.sub(rb"      => .*\n", b"", output) == log


def test_damaged_lines_keep_their_bytes(backtrace, debug):
    generator = random.Random(2)
    samples = [*backtrace.splitlines(), " ? f+0x1/0x20 [m 0123]", "#0 0x1 (a+0x1) (BuildId: 01)"]
    lines = []
    for _ in range(3000):
        line = generator.choice(samples)
        start, end = sorted(generator.choices(range(len(line) + 1), k=2))
        lines.append(line[:start] + generator.choice(["", "(", "f" * 17, "\x1b[", "\0"])
                     + line[generator.choice([start, end]):] + "\n")
    log = "".join(lines).encode()
    assert re.sub(rb"      => .*\n", b"", filtered(log, *debug)) == log


def test_flushes_before_it_blocks(backtrace, debug):
    line = backtrace.splitlines()[2]
    with Dialogue(DVERG, "symbolize", "--log", *debug) as dialogue:
        assert dialogue.ask(f"hello\n{line[:9]}", 1) == ["hello"]
        echo, added = dialogue.ask(f"{line[9:]}\n", 2)
        assert echo == line and "=> store at " in added


def test_only_regular_files_are_opened(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "text").write_text("not a program")
    log = "".join(f"{tmp_path / name}(+0x10)[0x1010]\n" for name in ("fifo", ".", "text"))
    assert [each["problem"].split(" ", 1)[1] for each in annotate(log)] == [
        "was not found", "was not found", "is unusable"]


def test_bad_usage(tmp_path):
    log = tmp_path / "log"
    log.write_text("text\n")
    for arguments, cause in [(["--log", log, log], "one LOG"),
                             (["--log", tmp_path / "none"], "No such file"),
                             (["--log", log, "-o", log], "overwrite"),
                             (["--log", log, "--vmlinux", log], "ELF"),
                             (["--log", log, "--modules", tmp_path / "none"], "No such file"),
                             (["--vmlinux", log, log], "need --log")]:
        assert cause in dverg("symbolize", *arguments, status=2).stderr
    assert log.read_text() == "text\n"


def test_kernel_oops(tmp_path):
    module = oops.build_module(tmp_path / "driver")
    log = (guest.run_script(tmp_path / "guest", oops.SCRIPT, [module]).out / "oops").read_text()
    # Stale addresses on the stack differ from boot to boot.
    log = re.sub(r".* \? .*\n", "", log)
    sources = r"(oops|twin)\.c"
    expected = ["step@warn", "step@warn", "start@start",
                "store@store", "step@twin_step", "twin@twin", "relay@relay < step@step",
                "start@start", "store@store"]

    def check(text, *flags, verified_by="size"):
        answers = annotate(text, *flags)
        assert chains(answers, sources) == expected
        assert {each["verified_by"] for each in answers if each["frames"]} == {verified_by}

    modules = ["--modules", module.parent]
    check(log, *modules)
    check(re.sub(r"(?m)^\[.*?\] ", "Mar 14 09:26:53 web-3 kernel: ", log), *modules)
    check(re.sub(r"\]  (\w+\+)", r"]  ? \1", log), *modules)
    assert "--vmlinux" in only_line(dverg("symbolize", "--log", *modules, stdin=log).stderr)

    # Debian's kernel prints no build ids; CONFIG_STACKTRACE_BUILD_ID adds them in this way.
    identity = build_id(module)
    store = tmp_path / f"debug/.build-id/{identity[:2]}"
    store.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", module, store / f"{identity[2:]}.debug")
    check(log.replace("[bad_driver]", f"[bad_driver {identity}]"), "--debug-dir",
          tmp_path / "debug", verified_by="build id")
    assert not chains(annotate(log.replace("[bad_driver]", f"[bad_driver {'1' * 40}]"), *modules),
                      sources)

    resized = annotate(re.sub(r"(step\+\w+/)0x", r"\g<1>0x1", log), *modules)
    assert all("size differs" in each["problem"] for each in resized if "step+" in each["text"])
    assert {each["verified_by"] for each in resized if each["frames"]} == {None}


def test_vmlinux_by_size_and_build_id(workshop):
    """A program stands in for vmlinux. scripts/compare checks the real one."""
    for name in ("one", "two"):
        (workshop / f"{name}.c").write_text(
            f"static int twin(void) {{ return 1; }}\nint {name}(void) {{ return twin(); }}\n")
    kernel = workshop.compile("gcc -O0 -g -no-pie crash_log.c one.c two.c")
    table = run("nm", "-n", "--defined-only", kernel).stdout
    symbols = [line.split() for line in table.splitlines()]

    def frame(name):
        index = [each[-1:] for each in symbols].index([name])
        return f"{name}+0x0/{int(symbols[index + 1][0], 16) - int(symbols[index][0], 16):#x}\n"

    def answer(log):
        return annotate(log, "--vmlinux", kernel)[0]

    assert answer(frame("store"))["verified_by"] == "size"
    assert answer(frame("twin"))["problem"] == "2 functions have this name and size"
    # What a pointer to the function after `store` looks like.
    pointer = answer(re.sub(r"0x0/(\w+)", r"\1/\1", f"? {frame('store')}"))
    assert pointer["address"] == answer(frame("serve"))["address"]
    inside = frame("main").replace("+0x0", "+0x8")
    arm64 = f"pc : {inside}lr : {inside}Call trace:\n {inside} {inside}"
    start = int(answer(frame("main"))["address"], 16)
    offsets = [int(each["address"], 16) - start for each in annotate(arm64, "--vmlinux", kernel)]
    assert (offsets[0], offsets[2], offsets[3]) == (8, 8, 7)
    heading = "CPU: 0 PID: 1 Comm: init Not tainted 6.1.0 #1 {}\n"
    assert answer(heading.format(build_id(kernel)) + frame("store"))["verified_by"] == "build id"
    assert "another build" in answer(heading.format("1" * 40) + frame("store"))["problem"]
    assert answer(heading.format("1" * 40) + heading.format("") + frame("store"))["frames"]
