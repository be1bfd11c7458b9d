"""The call stacks of a perf recording, a core file or a running process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dverg import _core
from dverg._base import Error, NameStyle, Record, StrPath
from dverg._code import Access
from dverg._modules import ModuleOptions, Symbol
from dverg._symbolize import Frame
from dverg._unwind import FrameOrigin, StackEnd


@dataclass(frozen=True, slots=True, repr=False)
class StackFrame(Record):
    """A call that has not returned. `frames` are its inline chain, innermost first."""

    address: int
    module: str | None
    file_address: int | None
    frames: tuple[Frame, ...]
    symbol: Symbol | None
    origin: FrameOrigin
    is_signal_return: bool
    is_kernel: bool


@dataclass(frozen=True, slots=True, repr=False)
class Value(Record):
    """A value of the stopped program.

    value: of a record or an array, its parts. None if it is unavailable.
    text: an enumerator's name, or why the value is unavailable.
    is_cut: a string, record or array goes on past what is here.
    """

    name: str | None
    kind: Literal["unavailable", "integer", "hex", "boolean", "character", "enumerator",
                  "floating", "string", "record", "array"]
    value: "int | float | str | tuple[Value, ...] | None"
    text: str | None
    is_cut: bool


@dataclass(frozen=True, slots=True, repr=False)
class FrameVariables(Record):
    """The first `arguments` values are arguments, the rest locals; or `why` there are none."""

    values: tuple[Value, ...]
    arguments: int
    why: str | None


@dataclass(frozen=True, slots=True, repr=False)
class Fault(Record):
    """The access that faulted, as in "writes struct Conn.bytes through a null pointer"."""

    description: str
    action: Literal["read", "write", "call", "jump"]
    cause: str
    address: int
    size: int | None
    instruction_address: int | None
    instruction: str | None
    access: Access | None
    was_handled: bool


@dataclass(frozen=True, slots=True, repr=False)
class Crash(Record):
    """Why a process dumped core."""

    tid: int
    signal: int
    code: int
    signal_name: str
    reason: str | None
    fault_address: int | None
    sender: int | None
    fault: Fault | None


@dataclass(frozen=True, slots=True, repr=False)
class Stack(Record):
    """A sample, or a stopped thread. It is complete only if `end` is "root".

    time: in nanoseconds.
    frames: innermost first.
    variables: if asked for, `variables[i][j]` are those of `frames[i].frames[j]`.
    crash: set for the thread of a core that crashed.
    """

    pid: int
    tid: int
    thread: str | None
    event: str | None
    time: int | None
    cpu: int | None
    weight: int
    end: StackEnd
    frames: tuple[StackFrame, ...]
    variables: tuple[tuple[FrameVariables, ...], ...]
    crash: Crash | None


@dataclass(frozen=True, slots=True, repr=False)
class MappedModule(Record):
    """A file, or other code, that the source's processes mapped."""

    name: str
    build_id: str | None
    found: bool
    file: str | None
    dwarf_file: str | None
    problem: str | None


@dataclass(frozen=True, slots=True, repr=False)
class StackSummary(Record):
    """Counts, and in `notes` what the stacks lack and what to do about it."""

    samples: int
    lost_samples: int
    stacks: int
    ends: Mapping[StackEnd, int]
    guessed_stacks: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Request:
    pids: Sequence[int]
    tids: Sequence[int]
    thread_names: Sequence[str]
    events: Sequence[str]
    since: int | None
    until: int | None
    names: NameStyle
    inlines: bool
    variables: bool
    vmlinux: StrPath | None
    kallsyms: StrPath | None
    executable: StrPath | None
    options: ModuleOptions


class Stacks(Iterator[Stack]):
    """Iterates over the stacks of a perf.data file or a core, or of the process `pid`.

    A source is read once: by iterating, by `render` or by `modules`. A process is stopped just
    long enough to copy its stacks.

    pids, tids, thread_names, events, since, until: keep only those samples.
    variables: read each frame's arguments and locals. A recording lacks the memory for that.
    vmlinux, kallsyms: of the recorded kernel.
    executable: the program of a core, if it has moved.
    """

    def __init__(self, path: StrPath | None = None, *, pid: int | None = None,
                 pids: Sequence[int] = (), tids: Sequence[int] = (),
                 thread_names: Sequence[str] = (), events: Sequence[str] = (),
                 since: int | None = None, until: int | None = None,
                 names: NameStyle = "qualified", inlines: bool = True, variables: bool = False,
                 vmlinux: StrPath | None = None, kallsyms: StrPath | None = None,
                 executable: StrPath | None = None,
                 options: ModuleOptions = ModuleOptions()) -> None:
        request = _Request(pids, tids, thread_names, events, since, until, names, inlines,
                           variables, vmlinux, kallsyms, executable, options)
        if path is not None and pid is None:
            self._handle = _core.stacks_open(path, request)
        elif path is None and pid is not None:
            self._handle = _core.stacks_snapshot(pid, request)
        else:
            raise TypeError("Stacks takes either a path or a pid")
        self._stacks = _read(self._handle)

    def __next__(self) -> Stack:
        return next(self._stacks)

    def __enter__(self) -> "Stacks":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops reading ahead. Dropping the object does that too."""
        self._stacks = iter(())
        _core.stacks_stop(self._handle)

    def render(self, format: Literal["text", "json", "folded", "pprof"]) -> bytes:
        """What `dverg stacks` writes. It is far quicker than iterating."""
        return _core.stacks_render(self._handle, format)

    def modules(self) -> tuple[MappedModule, ...]:
        """In the order in which they were first mapped."""
        return _core.stacks_modules(self._handle)

    @property
    def summary(self) -> StackSummary | None:
        """None until all stacks are read."""
        return _core.stacks_summary(self._handle)

    def take_warnings(self) -> list[Error]:
        """Damage to the source and its modules, once the source is read."""
        return list(_core.stacks_take_warnings(self._handle))


def _read(handle: object) -> Iterator[Stack]:
    while stacks := _core.stacks_next(handle):
        yield from stacks
