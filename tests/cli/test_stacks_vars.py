"""dverg stacks --vars, on cores and processes whose values are known."""

import json
import re
from pathlib import Path

import pytest
from support import elf, random_programs
from support.command import dverg, only_line, run
from support.line_truth import RECORDER, Build
from support.scenes import playing, stacks, status, wait_until
from support.stepper import IS_WIDE

COMPILERS = {"gcc": {"c": "gcc", "cc": "g++"}, "clang": {"c": "clang-22", "cc": "clang++-22"}}
SEEDED = [f"seed_{seed}.c" for seed in range(1, 5) if IS_WIDE]
STRIDE = 1 if IS_WIDE else 5
DUMPER = Path(__file__).with_name("support") / "gdb_frames.py"


def gcore(process, folder):
    run("gdb", "-nx", "-batch", "--readnever", "-p", process.pid, "-ex", "gcore core", cwd=folder)
    return folder / "core"


def compile_scenes(workshop, compiler):
    for name in ("libown.so", "plugin.so"):
        workshop.compile(f"{compiler} -g -shared -fPIC frame_values_library.c", name)
    return workshop.compile(f"{compiler} -g -pthread frame_values.c -L. -lown -Wl,-rpath,$ORIGIN")


def frames_of(stack, function):
    return [frame for frame in stack["frames"] if frame["function"] == function]


def looks(workshop, program, scene):
    """The main thread's stack, from the process and from its core."""
    with playing(program, scene, workshop / "plugin.so") as process:
        live = stacks("--vars", "-p", process.pid)[0]
        core = gcore(process, workshop.folder)
        process.stdin.close()
        assert scene == "signal" or process.wait() == 0
    return live, stacks("--vars", core)[0]


PLACES = {
    "floats": {"ratio": 2.5, "part": 0.25, "lanes": [0.25, 0.5, 0.75, 1]},
    "forgets": {"passed": 41},
    "pieces": {"pair": {"left": 7, "right": 8}},
    "in_memory": {"count": 3, "own": 8, "precise": 1.5, "null": "0x0", "wild": "0x10",
                  "varying": [10, 11, 12],
                  "nest": {"pair": {"left": 1, "right": -2}, "tag": "tag", "name": 'a "name"\n'}},
}
# What the compiler keeps no account of, or places in registers that the callee overwrites.
LOST = {"clang-22 -O2": {"lanes", "pair", "passed", "varying"}}


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4", "clang-22 -O0",
                                      "clang-22 -O2"])
def test_every_kind_of_place(workshop, compiler):
    for stack in looks(workshop, compile_scenes(workshop, compiler), "places"):
        for function, expected in PLACES.items():
            frame, = frames_of(stack, function)
            for name, value in expected.items():
                is_lost = frame["values"][name] is None and name in LOST.get(compiler, ())
                assert is_lost or frame["values"][name] == value, frame
        assert [frame["values"]["own"] for frame in frames_of(stack, "in_library")] == [1002, 1001]
        assert frames_of(stack, "floats")[0]["arguments"] == ["ratio", "part"]
        inlined, = frames_of(stack, "through")
        assert inlined["inlined"] and inlined["arguments"][0] == "pointer"
        if compiler == "gcc -O2":
            assert inlined["values"]["*pointer"] == 107


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang-22 -O2"])
def test_entry_values_are_not_taken_across_tail_calls(workshop, compiler):
    program = compile_scenes(workshop, compiler)
    for scene, function, name in [("cycle", "ping", "turn"), ("tail", "second", "passed")]:
        for stack in looks(workshop, program, scene):
            frame, = frames_of(stack, function)
            assert frame["values"][name] is None
            assert compiler != "gcc -O2" or "tail call" in frame["unavailable"][name]


def test_registers_of_an_interrupted_frame(workshop):
    for stack in looks(workshop, compile_scenes(workshop, "gcc -O2"), "signal"):
        assert frames_of(stack, "interrupted")[0]["values"] == {"ratio": 6.5}


def test_hidden_argument(workshop):
    for stack in looks(workshop, compile_scenes(workshop, "gcc -O0"), "hidden"):
        frame, = frames_of(stack, "hides")
        assert frame["arguments"] == ["level (hidden)", "other"]
        assert frame["values"] == {"level (hidden)": 1, "other": 2, "level": 3}


def test_process_is_read_at_one_instant_and_runs_on(workshop):
    with playing(compile_scenes(workshop, "gcc -O2"), "busy", states=None) as process:
        seen = set()

        def has_moved_on():
            for frame in frames_of(stacks("--vars", "-p", process.pid)[1], "count"):
                assert frame["values"]["ahead"] - frame["values"]["behind"] in (0, 1)
                seen.add(frame["values"]["ahead"])
            return len(seen) == 3

        wait_until(has_moved_on)
        assert set(status(process.pid, "TracerPid")) == {"0"}


def test_text_and_the_limit_of_depth(workshop):
    with playing(compile_scenes(workshop, "gcc -O0"), "deep") as process:
        text = dverg("stacks", "--vars", "-p", process.pid).stdout
        outer = stacks("--vars", "--no-inlines", "-p", process.pid)[0]["frames"]
    assert re.search(r"ask_kernel at .* \(inlined\)\n {8}arg   number = ", text)
    assert re.search(r"rest at .* \(inlined\)\n {8}local byte = '\\x00'\n", text)
    assert re.findall(r"arg   depth = (\d+)", text) == [str(depth) for depth in range(4095)]
    assert text.count("[no variables from here on") == 1
    assert outer[0]["values"] == {"unused": 0}
    assert (outer[-1]["values"], outer[-1]["why"]) == (None, "too far from the innermost frame")


def test_data_is_not_taken_from_the_file(workshop):
    (workshop / "data.c").write_text("""
        #include <unistd.h>
        int main(void) { static int changed = 1; changed = 2; write(1, "ready\\n", 6);
                         pause(); }""")
    with playing(workshop.compile("gcc -g data.c")) as process:
        core = gcore(process, workshop.folder)
    assert frames_of(stacks("--vars", core)[0], "main")[0]["values"] == {"changed": 2}

    # Takes the program's last segment out of the core.
    data = bytearray(core.read_bytes())
    headers = re.findall(r"^  (?:LOAD|NOTE) +\w+ (\w+) \w+ \w+ \w+ (...)",
                         run("readelf", "-lW", core).stdout, re.M)
    index = min((int(address, 16), index) for index, (address, flags) in enumerate(headers)
                if "W" in flags)[1]
    data[int.from_bytes(data[32:40], "little") + 56 * index] = 0
    core.write_bytes(data)
    frame, = frames_of(stacks("--vars", core)[0], "main")
    assert frame["unavailable"] == {"changed": "in memory that the core lacks"}


def test_formats_without_variables_are_refused():
    result = dverg("stacks", "--vars", "--format", "folded", "core", status=2)
    assert "--vars needs the format text or json" in only_line(result.stderr)


class Cores(Build):
    """Cores from the calls that a program makes, with what gdb prints in each of their frames."""

    def __init__(self, workshop, command, source):
        self.text = dict(enumerate((workshop / source).read_text().splitlines(), 1))
        self.command = command
        self.path = workshop.compile(f"{command} -g -no-pie {source}", re.sub(r"\W+", "_", command))
        self.symbols = elf.symbols(self.path)
        self.output = self.path.with_suffix(".gdb")
        callees = ["use", "mild"] if source in SEEDED else ["consume", "opaque"]
        call = f"dump('{source}', '{self.output}', {callees}, {STRIDE}, variables)"
        workshop.run("gdb -nx -batch", "-iex", "set auto-solib-add off", "-x", RECORDER, "-x",
                     DUMPER, "-ex", f"python {call}", self.path)
        self.stops = json.loads(self.output.read_text())

    def may_be_stale(self, frame, path):
        """A caller is within its statement, so the next line's mark applies too."""
        return frame["line"] and any(self.is_stale(frame["line"] + step, path) for step in (0, 1))

    def by_gdb(self, frame):
        return {path: self.pointee(value) if kind == "pointer" else value
                for variable in frame["variables"].values()
                if frame["line"] and self.is_initialized(variable["declared"], frame["line"])
                for path, kind, value in variable["leaves"] if not path.startswith("*")}

    def by_dverg(self, stop):
        """For each of gdb's frames."""
        stack, = stacks("--vars", f"{self.output}.{stop}")
        own = [frame for frame in stack["frames"] if frame["module"] == str(self.path)]
        own = own[1:]
        for frame in self.stops[stop]:
            while int(own[0]["address"], 16) != frame["address"]:
                own.pop(0)
            values = self.traced(own.pop(0), {})
            for path, value in list(values.items()):
                if isinstance(value, str):  # gdb lists the elements of a char array
                    values |= {f"{path}[{index}]": byte
                               for index, byte in enumerate(value.encode() + b"\0")}
            yield values


def compare(truth, build):
    """Returns the wrong values, those that only gdb prints, and how many gdb gets right."""
    wrong, unread, printable = [], [], 0
    assert len(build.stops) == len(truth.stops)
    for stop, frames in enumerate(build.stops):
        for frame, found in zip(frames, build.by_dverg(stop)):
            # Tail calls and loops may have replaced some frames of a recursion.
            true = [truth.by_gdb(one) for one in truth.stops[stop]
                    if one["declared"] == frame["declared"]]
            namesakes = [one for one in frames if one["declared"] == frame["declared"]]
            if len(namesakes) == len(true):
                true = [true[namesakes.index(frame)]]
            place = f"{build.command}, stop {stop}, line {frame['line']}"
            for path, value in found.items():
                expected = [one[path] for one in true if path in one]
                if expected and value not in expected and not build.may_be_stale(frame, path):
                    wrong.append(f"{place}: {path} is {value}, not in {expected}")
            # gdb also prints registers that a callee has changed, and zeros for missing pieces.
            printed = [path for path, value in build.by_gdb(frame).items()
                       if any(one.get(path) == value for one in true)]
            printable += len(printed)
            unread += [f"{place}: {path}" for path in printed if path not in found]
    return wrong, unread, printable


@pytest.mark.parametrize("family", COMPILERS)
@pytest.mark.parametrize("source", ["every_line.c", "every_line.cc", *SEEDED])
def test_values_at_calls(workshop, source, family):
    """The programs are deterministic, so the -O0 build gives the truth for any other."""
    if source.startswith("seed_"):
        (workshop / source).write_text(random_programs.named_values(int(source[5:-2])))
    compiler = COMPILERS[family][source.rpartition(".")[2]]
    builds = [Cores(workshop, f"{compiler} {level}", source) for level in ("-O0", "-O2")]
    for build in builds:
        wrong, unread, printable = compare(builds[0], build)
        print(f"{source} {build.command}: {len(wrong)} wrong, {len(unread)} unread of {printable}")
        assert not wrong, "\n".join(wrong)
        assert printable > 20
        assert len(unread) <= 0.02 * printable, "\n".join(unread)
