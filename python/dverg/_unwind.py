"""Walks a stack, given a thread's registers and memory and its process's mappings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from dverg import _core
from dverg._base import Record, checked
from dverg._modules import Module, ModuleCache

Bytes = bytes | bytearray | memoryview
Machine = Literal["x86-64", "aarch64", "i386"]
FrameOrigin = Literal["registers", "unwind_info", "signal", "call_chain", "entry_state",
                      "frame_pointer"]
StackEnd = Literal["root", "stack_dump_too_short", "file_missing", "no_unwind_info",
                   "stack_switched", "loop", "bad_return_address", "too_deep", "call_chain_ended",
                   "not_recorded"]


@dataclass(frozen=True, slots=True, repr=False)
class UnwoundFrame(Record):
    """A call that has not returned. Locate its `instruction`: `address` may lie past the caller."""

    address: int
    instruction: int
    origin: FrameOrigin
    is_signal_return: bool
    registers: Mapping[str, int] | None


@dataclass(frozen=True, slots=True, repr=False)
class Walk(Record):
    """Frames, innermost first. The stack is complete only if `end` is "root"."""

    frames: tuple[UnwoundFrame, ...]
    end: StackEnd


class AddressSpace:
    """The code of a process at one instant. It never changes."""

    def __init__(self, handle: object) -> None:
        self._handle = handle

    @staticmethod
    def of_process(pid: int, cache: ModuleCache | None = None) -> "AddressSpace":
        """The code of a running process now. Each file is opened through `cache`, when needed."""
        cache = ModuleCache() if cache is None else checked(cache, ModuleCache)
        return AddressSpace(_core.space_of_process(pid, cache._handle))

    def locate(self, address: int) -> tuple[Module, int] | None:
        """The module that is mapped there, and the address as its `Symbolizer` takes it."""
        found = _core.space_locate(self._handle, address)
        return None if found is None else (Module._of(found[0]), found[1])

    def unwind(self, machine: Machine, registers: Mapping[str, int], *, stack: Bytes = b"",
               stack_address: int = 0, read: Callable[[int, int], Bytes | None] | None = None,
               signature_bits: int = 0, max_frames: int = 1024,
               with_registers: bool = False) -> Walk:
        """Walks one thread's stack.

        registers: by name, such as "rip", "rsp" and "rbp". Any may be missing.
        stack: a copy of the memory at `stack_address`.
        read: `read(address, size)` gives what the copy lacks, or None. What it raises, this raises.
        signature_bits: those of a code pointer that AArch64's pointer authentication uses.
        max_frames: at most 65535.
        with_registers: also recover those of each frame, which is many times slower.
        """
        return _core.space_unwind(self._handle, machine, registers, stack_address, stack, read,
                                  signature_bits, max_frames, with_registers)


class AddressSpaceBuilder:
    """Takes executable mappings as /proc/PID/maps gives them. Each replaces what was there."""

    def __init__(self) -> None:
        self._handle = _core.builder_new()

    def __copy__(self) -> "AddressSpaceBuilder":
        """An independent copy, as for the child of a fork."""
        child = AddressSpaceBuilder()
        child._handle = _core.builder_copy(self._handle)
        return child

    def map(self, begin: int, end: int, file_offset: int, module: Module) -> None:
        """Processes that map the same `Module` share all that is learned about it."""
        _core.builder_map(self._handle, begin, end, file_offset, checked(module, Module)._handle)

    def map_anonymous(self, begin: int, end: int) -> None:
        """Code that has no file, such as a JIT compiler's. It is left by frame pointer."""
        _core.builder_map_anonymous(self._handle, begin, end)

    def unmap(self, begin: int, end: int) -> None:
        """Forgets what is mapped in the range."""
        _core.builder_unmap(self._handle, begin, end)

    def snapshot(self) -> AddressSpace:
        """The mappings as they are now."""
        return AddressSpace(_core.builder_snapshot(self._handle))
