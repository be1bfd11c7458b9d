"""Every stack at every instruction is the true one, or a part of it that says it is cut short."""

import subprocess
from itertools import product

import pytest

from support.command import dverg, functions, json_lines
from support.stepper import IS_WIDE, matrix, step
from support.workshop import LINKERS

GCC = ["gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc"]
CLANG = ["clang-22", "clang-22 --target=i686-linux-gnu", "clang-22 --target=aarch64-linux-gnu"]
I386, AARCH64 = GCC[1:]
SIGNED = f"{AARCH64} -mbranch-protection=pac-ret"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
STRIP = "-s -Wl,--export-dynamic-symbol=_start"
# The cross compiler's own C library, whatever else is installed.
I386_LIBRARIES = ("-Wl,--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2 "
                  "-Wl,-rpath,/usr/i686-linux-gnu/lib")


def each(*choices):
    return [" ".join(words) for words in product(*choices)]


def make(workshop, build, source, name="program"):
    return workshop.compile(f"{build} {source} {I386_LIBRARIES if 'i686' in build else ''}", name)


@matrix(each(GCC + CLANG[:1], ["-O2"]) + ["gcc -O0", f"{SIGNED} -O2"],
        each(GCC[1:] + CLANG, ["-O0"]) + each(CLANG[1:], ["-O2"])
        + each(GCC + CLANG, ["-Os -fno-omit-frame-pointer -no-pie"])
        + ["gcc -O2 -static"]
        + each([AARCH64, CLANG[2]], ["-O2 -mbranch-protection=pac-ret+leaf+b-key+bti"]))
def test_frames_of_every_shape(workshop, build):
    verdict = step(workshop, make(workshop, f"{build} -Wl,-z,now", "frame_shapes.c"))
    verdict.assert_right(complete=0.9, samples=0.85)
    assert verdict["sample"]["stack_dump_too_short"] > 0  # in the large frame
    assert verdict["memory"]["stack_dump_too_short"] == 0
    assert verdict["registers"]["all"] > 0.85 * verdict["registers"].total()


# For AArch64, clang's .debug_frame describes only the call sites.
@matrix(["gcc -O2"], each(GCC[1:] + CLANG[:2], ["-O2"]))
def test_debug_frame_alone(workshop, build):
    program = make(workshop, f"{build} -g {NO_TABLES} -Wl,-z,now", "frame_shapes.c")
    assert ".debug_frame" in workshop.run("readelf -S", program).stdout
    step(workshop, program).assert_right(complete=0.9, samples=0.85)


@matrix(["gcc -O0", "gcc -O2 -fno-omit-frame-pointer", f"{AARCH64} -O2"],
        each([AARCH64, *CLANG], ["-O0", "-O2 -fno-omit-frame-pointer"]))
def test_frame_pointers_without_unwind_info(workshop, build):
    verdict = step(workshop, make(workshop, f"{build} {NO_TABLES} -Wl,-z,now", "frame_shapes.c"))
    verdict.assert_right(complete=0.7)
    assert verdict["origin"]["frame_pointer"] > 0 and verdict["origin"]["entry_state"] > 0


@matrix([f"gcc -O0 {STRIP}", "gcc -O2", f"gcc -O2 {STRIP}"],
        each(GCC[1:] + CLANG, [f"-O0 {STRIP}", "-O2 -fomit-frame-pointer", f"-O2 {STRIP}"]))
def test_nothing_is_made_up_without_unwind_info(workshop, build):
    verdict = step(workshop, make(workshop, f"{build} {NO_TABLES} -Wl,-z,now", "frame_shapes.c"))
    verdict.assert_right(complete=0.05)
    assert verdict["memory"]["no_unwind_info"] > 0


IBT = {"bfd": "-Wl,-z,ibtplt", "lld": "-Wl,-z,force-ibt", "mold": "-Wl,-z,ibtplt"}


@matrix([f"gcc {LINKERS[name]} {ibt}" for name in IBT for ibt in ("", IBT[name])],
        [f"gcc {LINKERS['gold']}", f"{CLANG[2]} {LINKERS['lld']}", f"{CLANG[2]} {LINKERS['mold']}"]
        + each([CLANG[1]], [LINKERS["lld"], LINKERS["mold"]], ["-pie", "-no-pie"]))
def test_lazy_binding(workshop, build):
    verdict = step(workshop, make(workshop, f"{build} -O2 -Wl,-z,lazy", "frame_shapes.c"))
    verdict.assert_right(complete=0.95)
    assert not [place for place in verdict["cut short"] if "@plt" in place]


@matrix(["gcc -O2", f"{I386} -O2"], [f"{AARCH64} -O2", "gcc -O2 -static", "clang-22 -O0"])
def test_c_library(workshop, build):
    verdict = step(workshop, make(workshop, f"{build} -Wl,-z,now", "library_tour.c"))
    verdict.assert_right(complete=0.98)
    assert verdict["steps"]["vdso"] > 0 or "aarch64" in build


@matrix(["gcc -O2"], each(GCC[1:], ["-O2"]))
def test_longjmp(workshop, build):
    program = make(workshop, f"{build} -Wl,-z,now", "library_tour.c")
    verdict = step(workshop, "--transit=24", program, "jump")
    verdict.assert_right(complete=0.9)
    assert verdict["events"]["long jumps"] > 0


@pytest.mark.parametrize("options", [[], ["--debug-files"]])
@matrix(["gcc -O2"], [f"{I386} -O2"])
def test_new_thread(workshop, build, options):
    program = make(workshop, f"{build} -Wl,-z,now", "library_tour.c")
    step(workshop, *options, program, "thread").assert_right(complete=0.99)


@matrix(["gcc -O2"], each(GCC[1:], ["-O2"]))
def test_dynamic_linker(workshop, build):
    library = make(workshop, f"{build} -shared -fPIC", "greeter.c", "greeter.so")
    verdict = step(workshop, "--loader", *(["--debug-files"] if IS_WIDE else []),
                   make(workshop, build, "library_tour.c"), library)
    verdict.assert_right(complete=0.98 if "i686" in build else 0.995)
    assert verdict["steps"]["greeter.so"] > 0


@pytest.mark.parametrize("handler", ["same", "low info", "high"])
@matrix(["gcc -O2", f"{CLANG[1]} -O2", f"{SIGNED} -O2"],
        ["clang-22 -O2", "gcc -O0", f"{I386} -O2", "gcc -O2 -static", f"{CLANG[2]} -O2"])
def test_signal_at_every_instruction(workshop, build, handler):
    program = make(workshop, f"{build} -Wl,-z,now", "interrupted.c")
    verdict = step(workshop, "--storm", "--dump=90000", program, *handler.split())
    # A sample of an alternate stack does not hold the stack that was interrupted.
    verdict.assert_right(complete=0.95, samples=0.95 if handler == "same" else 0.05)
    assert verdict["origin"]["signal"] > 200


@matrix(["g++ -O2"], ["clang++-22 -O0"])
def test_exception(workshop, build):
    program = make(workshop, f"{build} -static-libstdc++ -Wl,-z,now", "throws.cc")
    verdict = step(workshop, "--transit=1500", program)
    verdict.assert_right(complete=0.98)
    assert verdict["events"]["long jumps"] == 2


def test_go_panic_at_a_first_instruction(workshop):
    workshop.run("/usr/bin/go build -o program panics.go", env={"CGO_ENABLED": "0", "GOROOT": ""})
    with subprocess.Popen(workshop / "program", stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        # Until it blocks, the goroutine may be on no thread.
        threads = (thread for _ in range(100)
                   for thread in json_lines(dverg("stacks", "--json", "-p", process.pid)))
        thread = next(thread for thread in threads if "syscall.read" in functions(thread))
    assert functions(thread)[-6:] == ["runtime.sigpanic", "main.load", "main.attempt", "main.main",
                                      "runtime.main", "runtime.goexit"]
    assert thread["end"] == "root"
