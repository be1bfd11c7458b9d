"""Every command, on inputs of many shapes, against its quickest peer and against a tenth."""

import dataclasses
import os
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import inputs, programs, recordings, wide_inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer
from bench.rows import python

BATCH = 20_000
RUNS = 3
SHORT_RUNS = 9  # one stray millisecond would decide a row of the hello world


@dataclass(frozen=True)
class Subject:
    """An input, and what is asked about it."""

    name: str
    function: str
    parameter: str
    type: str
    is_c: bool = True  # pahole encodes no other language

    @property
    def binary(self) -> Path:
        return wide_inputs.binary(self.name)

    @property
    def addresses(self) -> Path:
        return wide_inputs.addresses(self.name, BATCH)

    @property
    def address(self) -> str:
        return self.addresses.read_text().split()[0]

    @property
    def symbol(self) -> str:
        table = inputs.output("nm", "--just-symbols", self.binary).split()
        mangled = f"{len(self.function)}{self.function}17h"
        return next(name for name in table if name == self.function or mangled in name)


SUBJECTS = [
    Subject("hello", "main", "count", "greeting"),
    Subject("libstdc++", "__cxa_throw", "obj", "__cxa_exception", is_c=False),
    Subject("rust", "c_repeat_range", "self", "Compiler", is_c=False),
    Subject("go", "runtime.mallocgc", "size", "runtime.g", is_c=False),
    Subject("module", "xfs_iget", "ino", "xfs_inode"),
    Subject("lto", "visit_01500", "item", "item_01500"),
    Subject("units", "visit_00750", "item", "item_00750"),
]
Work = Callable[[Subject], list[Contender]]


def _run(program: str, *arguments: str | Path, stdin: Path = Path(os.devnull)) -> Contender:
    path = DVERG if program == "dverg" else peer(program)
    return Contender(program, [Command([path, *arguments], stdin)])


def _addr2lines(subject: Subject, *addresses: str) -> list[Contender]:
    stdin = Path(os.devnull) if addresses else subject.addresses
    arguments: list[str | Path] = ["-afi", "-e", subject.binary, *addresses]
    return [_run("dverg", "addr2line", *arguments, stdin=stdin),
            *(_run(program, *arguments, stdin=stdin)
              for program in ("llvm-addr2line-22", "addr2line", "eu-addr2line"))]


def _llvm_symbolizer(subject: Subject) -> list[Contender]:
    arguments = ("--output-style=JSON", f"--obj={subject.binary}")
    return [_run("dverg", "llvm-symbolizer", *arguments, stdin=subject.addresses),
            _run("llvm-symbolizer-22", *arguments, stdin=subject.addresses)]


def _symbolize(subject: Subject, count: int = BATCH) -> list[Contender]:
    addresses = wide_inputs.addresses(subject.name, count)
    return [_run("dverg", "symbolize", subject.binary, stdin=addresses),
            _run("llvm-symbolizer-22", f"--obj={subject.binary}", stdin=addresses)]


def _through_c(subject: Subject) -> list[Contender]:
    tool = programs.target("symbolize_batch")
    ours = Command([tool, "c", "cold", subject.binary, subject.addresses], times_itself=True)
    return [Contender("dverg", [ours]), *_symbolize(subject)[1:]]


def _through_python(subject: Subject) -> list[Contender]:
    ours = python.command("read", "cold", subject.binary, subject.addresses, str(BATCH))
    return [Contender("dverg", [ours]), *_symbolize(subject)[1:]]


def _log(subject: Subject, count: int = BATCH) -> list[Contender]:
    addresses = wide_inputs.addresses(subject.name, count)
    log = wide_inputs.text(f"{subject.name}.{count}.log", lambda: [
        f"    #{number % 16} {address}  ({subject.binary}+{address})"
        for number, address in enumerate(addresses.read_text().split())])
    # A sanitizer's script hands each frame to this peer.
    return [_run("dverg", "symbolize", "--log", stdin=log), *_symbolize(subject, count)[1:]]


def _index(subject: Subject) -> list[Contender]:
    return [_run("dverg", "index", subject.binary),
            _run("llvm-gsymutil-22", "--quiet", "--convert", subject.binary, "-o",
                 wide_inputs.FOLDER / "converted")]


def _info(subject: Subject) -> list[Contender]:
    # Both read the root of every unit.
    return [_run("dverg", "info", subject.binary),
            _run("readelf", "-wN", "-wi", "--dwarf-depth=1", subject.binary)]


def _dump(table: str, readelf: str, llvm: str, subject: Subject) -> list[Contender]:
    return [_run("dverg", "dump", subject.binary, table),
            _run("llvm-dwarfdump-22", llvm, subject.binary),
            _run("readelf", "-wN", readelf, subject.binary)]


def _types(subject: Subject) -> list[Contender]:
    return [_run("dverg", "types", "--from=dwarf", subject.binary, "--to=ctf", "-o", os.devnull),
            *(_pahole(subject)[1:] if subject.is_c else [])]


def _pahole(subject: Subject) -> list[Contender]:
    arguments = ("-j", f"--btf_encode_detached={os.devnull}", subject.binary)
    return [_run("dverg", "pahole", *arguments), _run("pahole", *arguments)]


def _layout(subject: Subject) -> list[Contender]:
    return [_run("dverg", "layout", subject.binary, subject.type),
            _run("pahole", "-F", "dwarf", "-C", subject.type, subject.binary)]


def _misspelled(subject: Subject) -> list[Contender]:
    ours, *peers = _layout(dataclasses.replace(subject, type=subject.type + "q"))
    return [Contender("dverg", [dataclasses.replace(ours.commands[0], exit_code=1)]), *peers]


def _waste(subject: Subject) -> list[Contender]:
    return [_run("dverg", "layout", subject.binary),
            _run("pahole", "-F", "dwarf", "--packable", subject.binary)]


def _perf_probe(subject: Subject, *arguments: str) -> Contender:
    return _run("perf", "probe", "-m" if subject.name == "module" else "-x", subject.binary,
                *arguments)


def _point(command: str, option: str, subject: Subject) -> list[Contender]:
    spec = subject.function + (f" {subject.parameter}" if command == "probe" else "")
    return [_run("dverg", command, subject.binary, spec), _perf_probe(subject, option, spec)]


def _specs(subject: Subject, count: int) -> list[Contender]:
    specs = wide_inputs.text(f"{count}.specs", lambda: [
        f"visit_{number:05} item->parent->uses"
        for number in random.Random(1).sample(range(wide_inputs.UNIT_COUNT), count)])
    return [_run("dverg", "probe", subject.binary, stdin=specs)]


def _accesses(subject: Subject) -> list[Contender]:
    return [_run("dverg", "accesses", subject.binary, subject.function),
            _run("objdump", "-l", f"--disassemble={subject.symbol}", subject.binary)]


def _all_accesses(subject: Subject) -> list[Contender]:
    return [_run("dverg", "accesses", "--all", subject.binary),
            _run("objdump", "-dl", subject.binary)]


def _recorded(command: str, subject: Subject) -> list[Contender]:
    recording = recordings.recording(subject.name)
    ours = Command([DVERG, command, recording, "-o", os.devnull],
                   environment={"PERF_BUILDID_DIR": str(recordings.BUILD_IDS)})
    if command == "stacks" and subject.name == "go":  # perf finds no caller there
        return [Contender("dverg", [ours])]
    # `fields` and `profile` disassemble the sampled code, as `annotate` does.
    verb = ["script", "--no-inline"] if command == "stacks" else ["annotate", "--stdio"]
    return [Contender("dverg", [ours]),
            Contender("perf", [Command([*recordings.perf(), *verb, "-i", recording])])]


_WORK: dict[str, Work] = {
    "addr2line single": lambda subject: _addr2lines(subject, subject.address),
    "addr2line batch": _addr2lines,
    "llvm-symbolizer": _llvm_symbolizer,
    "symbolize": _symbolize,
    "c": _through_c,
    "python": _through_python,
    "log": _log,
    "index": _index,
    "info": _info,
    "dump entries": partial(_dump, "entries", "-wi", "--debug-info"),
    "dump lines": partial(_dump, "lines", "-wL", "--debug-line"),
    "dump frames": partial(_dump, "frames", "-wF", "--debug-frame"),
    "types": _types,
    "pahole": _pahole,
    "layout type": _layout,
    "layout typo": _misspelled,
    "layout waste": _waste,
    "lines": partial(_point, "lines", "-L"),
    "vars": partial(_point, "vars", "-V"),
    "probe": partial(_point, "probe", "-D"),
    "accesses function": _accesses,
    "accesses all": _all_accesses,
    **{command: partial(_recorded, command) for command in ("stacks", "fields", "profile")},
}
_GROWING = ("addr2line single", "index", "dump entries", "types", "pahole", "layout type",
            "layout waste", "vars", "accesses function", "accesses all")
_COUNTED: dict[str, tuple[Callable[[Subject, int], list[Contender]], str, int]] = {
    "addresses": (_symbolize, "go", 1_000_000),
    "log-lines": (_log, "rust", 200_000),
    "specs": (_specs, "units", 100),
}


def _applies(work: str, subject: Subject) -> bool:
    if work in ("stacks", "fields", "profile"):
        return subject.name in ("rust", "go")
    if work == "log":  # the kernel's frames have a row of their own
        return subject.name != "module"
    return work != "pahole" or subject.is_c


def _growth(name: str, whole: Callable[[], list[Contender]],
            tenth: Callable[[], list[Contender]]) -> Row:
    return Row(f"wide tenfold {name}", Target(speedup=0.1),
               lambda: [whole()[0], Contender("dverg on a tenth", tenth()[0].commands)], RUNS)


def _rows() -> Iterator[Row]:
    for name, work in _WORK.items():
        for subject in SUBJECTS:
            if _applies(name, subject):
                yield Row(f"wide {name} {subject.name}", Target(lead=True), partial(work, subject),
                          SHORT_RUNS if subject.name == "hello" else RUNS, caps_peers=True)
    by_name = {subject.name: subject for subject in SUBJECTS}
    for name in _GROWING:
        for subject in (by_name["lto"], by_name["units"]):
            tenth = dataclasses.replace(subject, name=f"{subject.name}-tenth")
            yield _growth(f"{name} {subject.name}", partial(_WORK[name], subject),
                          partial(_WORK[name], tenth))
    for name, (counted, input_name, count) in _COUNTED.items():
        yield _growth(f"{name} {input_name}", partial(counted, by_name[input_name], count),
                      partial(counted, by_name[input_name], count // 10))


ROWS = list(_rows())
