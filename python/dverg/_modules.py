"""Modules, and how a long-running host limits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dverg import _core
from dverg._base import Error, Record, StrPath


@dataclass(frozen=True, kw_only=True)
class ModuleOptions:
    """The keyword arguments of `Module`, for whatever opens modules by itself."""

    debug_file: StrPath | None = None
    debug_dirs: Sequence[StrPath] = ()
    sysroot: StrPath | None = None
    debuginfod: bool = False
    prefix_map: Mapping[str, str] = field(default_factory=dict)
    threads: int = 0
    use_index: bool = True


@dataclass(frozen=True, slots=True, repr=False)
class ModuleInfo(Record):
    """What a module is, and the files whose DWARF and symbols it uses."""

    build_id: str | None
    machine: str
    kind: str
    address_size: int
    big_endian: bool
    dwarf_file: str | None
    symbols_file: str | None


@dataclass(frozen=True, slots=True, repr=False)
class Section(Record):
    """A section of an ELF file."""

    name: str
    address: int
    size: int
    loaded: bool
    executable: bool
    compressed: bool


@dataclass(frozen=True, slots=True, repr=False)
class Symbol(Record):
    """An entry of the symbol table."""

    name: str
    address: int
    size: int


@dataclass(frozen=True, slots=True, repr=False)
class DebugFileAttempt(Record):
    """A file that was considered as a source of debug info, and why it was taken or refused."""

    path: str
    method: str
    taken: bool
    reason: str


@dataclass(frozen=True, slots=True, repr=False)
class CacheUsage(Record):
    """What a `ModuleCache` holds, and what it has done."""

    modules: int
    bytes: int
    pinned_modules: int
    pinned_bytes: int
    hits: int
    misses: int
    evictions: int


class Module:
    """An ELF file with its debug files. Only headers are read until more is needed.

    debug_file: used in place of any search.
    debug_dirs: searched before /usr/lib/debug.
    sysroot: the root of another machine's files.
    debuginfod: ask the servers in DEBUGINFOD_URLS. Nothing else uses the network.
    prefix_map: replaces the starts of source paths. The last match wins.
    threads: the most that one call may use; 0 for one on each core.
    use_index: answer from the module's index, where one was written and still fits.
    """

    def __init__(self, path: StrPath, *, debug_file: StrPath | None = None,
                 debug_dirs: Sequence[StrPath] = (), sysroot: StrPath | None = None,
                 debuginfod: bool = False, prefix_map: Mapping[str, str] | None = None,
                 threads: int = 0, use_index: bool = True) -> None:
        self._handle = _core.module_open(path, ModuleOptions(
            debug_file=debug_file, debug_dirs=debug_dirs, sysroot=sysroot, debuginfod=debuginfod,
            prefix_map=prefix_map or {}, threads=threads, use_index=use_index))

    @classmethod
    def _of(cls, handle: object) -> "Module":
        module = cls.__new__(cls)
        module._handle = handle
        return module

    def __repr__(self) -> str:
        return f"Module({self.path!r})"

    def __hash__(self) -> int:
        return _core.module_identity(self._handle)

    def __eq__(self, other: object) -> bool:
        """Whether both stand for one opened module."""
        return isinstance(other, Module) and hash(self) == hash(other)

    @property
    def path(self) -> str:
        """As it was opened."""
        return _core.module_path(self._handle)

    def info(self) -> ModuleInfo:
        """Its build id and machine, and the files that it uses."""
        return _core.module_info(self._handle)

    def sections(self) -> tuple[Section, ...]:
        """In the order of the file."""
        return _core.module_sections(self._handle)

    def debug_files(self) -> tuple[DebugFileAttempt, ...]:
        """Every debug file tried, in order."""
        return _core.module_debug_files(self._handle)

    def address_of_file_offset(self, offset: int) -> int | None:
        """The address at which that byte of the file is loaded."""
        return _core.module_address_of_file_offset(self._handle, offset)

    def symbols_named(self, name: str) -> tuple[Symbol, ...]:
        """Lowest first. The name may be mangled, demangled, or lack its parameters."""
        return _core.module_symbols_named(self._handle, name)

    def symbols_near(self, name: str) -> tuple[str, ...]:
        """A few names that are spelled nearly like this one."""
        return _core.module_symbols_near(self._handle, name)

    def memory_use(self) -> int:
        """The bytes that its tables and inflated sections take now."""
        return _core.module_memory_use(self._handle)

    def take_warnings(self) -> list[Error]:
        """Damage found and files missed since the last call. They did not stop the work."""
        return list(_core.module_take_warnings(self._handle))


class ModuleCache:
    """Opens each file once, and keeps modules within a budget of bytes: 512 MiB by default.

    A module is pinned, and never evicted, while you hold it or anything made from it.
    """

    def __init__(self, *, memory_budget: int | None = None,
                 options: ModuleOptions = ModuleOptions()) -> None:
        self._handle = _core.cache_new(options, memory_budget)

    def __repr__(self) -> str:
        return f"<ModuleCache {self.usage()}>"

    def open(self, path: StrPath, *, build_id: str | None = None) -> Module:
        """The file that the path leads to now. Raises `Error` if it has another `build_id`."""
        return Module._of(_core.cache_open(self._handle, path, build_id or ""))

    def set_memory_budget(self, size: int) -> None:
        """Evicts the modules that were used longest ago, until the rest fit or are pinned."""
        _core.cache_set_memory_budget(self._handle, size)

    def usage(self) -> CacheUsage:
        """What it holds, and what it has done."""
        return _core.cache_usage(self._handle)


def thread_limit() -> int:
    """The most threads that any one call may use, or 0 for no limit."""
    return _core.thread_limit()


def set_thread_limit(threads: int) -> None:
    """Limits the threads of every call, whatever its options ask for. 0 lifts the limit."""
    _core.set_thread_limit(threads)


def copies_files() -> bool:
    """Whether files are copied into memory. By default they are mapped."""
    return _core.copies_files()


def set_copies_files(copies: bool) -> None:
    """Copies the files that are opened from now on, so that cutting one short raises no SIGBUS."""
    _core.set_copies_files(copies)
