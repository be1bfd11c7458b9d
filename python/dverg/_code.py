"""What is asked of a module's code: variables, probes and memory accesses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, SupportsIndex

from dverg import _core
from dverg._base import Record, StrPath, checked
from dverg._modules import Module


@dataclass(frozen=True, slots=True, repr=False)
class CodeRange(Record):
    """Addresses from `begin` up to, but without, `end`."""

    begin: int
    end: int


@dataclass(frozen=True, slots=True, repr=False)
class Scope(Record):
    """A function, an inlined call or a block."""

    kind: Literal["function", "inlined_call", "block"]
    name: str | None
    ranges: tuple[CodeRange, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Variable(Record):
    """A variable at one point. `location` is such as "rdi" or "[rbp-20]"."""

    kind: Literal["parameter", "local", "global", "expression"]
    name: str
    type: str | None
    location: str | None
    why_unavailable: str | None
    ranges: tuple[CodeRange, ...]


@dataclass(frozen=True, slots=True, repr=False)
class PointVariables(Record):
    """The variables that are visible at one address."""

    address: int
    function: str | None
    file: str | None
    line: int | None
    variables: tuple[Variable, ...]


@dataclass(frozen=True, slots=True, repr=False)
class DataMatch(Record):
    """A byte of a global variable. `field` is such as ".stats.hits[2]"."""

    variable: str
    offset: int
    field: str | None
    type: str | None
    field_offset: int


class Variables:
    """Which variables are visible at a point in the code, and where they live."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._handle = _core.variables_new(checked(module, Module)._handle)

    def __repr__(self) -> str:
        return f"Variables({self.module!r})"

    def scopes_at(self, address: int) -> tuple[Scope, ...]:
        """Outermost first."""
        return _core.variables_scopes_at(self._handle, address)

    def visible_at(self, point: str | int, *, externs: bool = False) -> tuple[PointVariables, ...]:
        """At an address, or a probe's point such as "parse:12". `externs` adds the globals."""
        text = point if isinstance(point, str) else hex(point)
        return _core.variables_visible_at(self._handle, text, externs)

    def find(self, address: int, expression: str) -> Variable | None:
        """A variable, or a part such as "node->keys[2]"."""
        return _core.variables_find(self._handle, address, expression)

    def in_register(self, address: int, dwarf_register: int) -> tuple[Variable, ...]:
        """Those whose value, or a piece of it, the register holds."""
        return _core.variables_in_register(self._handle, address, dwarf_register)

    def at_data_address(self, address: int) -> DataMatch | None:
        """The global or static variable that holds this byte."""
        return _core.variables_at_data_address(self._handle, address)


@dataclass(frozen=True, slots=True, repr=False)
class ProbeDefinition(Record):
    """`text` is one line for tracefs."""

    text: str
    group: str
    event: str
    address: int
    function: str | None


@dataclass(frozen=True, slots=True, repr=False)
class ProbeOmission(Record):
    """A value that the kernel cannot serve at these addresses; None if whole sites are left out."""

    value: str | None
    reason: str
    addresses: tuple[int, ...]


@dataclass(frozen=True, slots=True, repr=False)
class ProbeSet(Record):
    """`is_served` if there is a definition, and each argument is read by at least one."""

    definitions: tuple[ProbeDefinition, ...]
    omissions: tuple[ProbeOmission, ...]
    site_count: int
    is_served: bool


class Probes:
    """From specs to definitions of kprobes and uprobes. It does not touch the running kernel."""

    def __init__(self, module: Module, *, source_dirs: Iterable[StrPath] = ()) -> None:
        self.module = module
        self._handle = _core.probes_new(checked(module, Module)._handle, source_dirs)

    def __repr__(self) -> str:
        return f"Probes({self.module!r})"

    @property
    def events_file(self) -> str:
        """The file of tracefs to append the definitions to."""
        return _core.probes_events_file(self._handle)

    def define(self, spec: str) -> ProbeSet:
        """Takes such as "vfs_read file->f_mode". No event gets the name of an earlier call's."""
        return _core.probes_define(self._handle, spec)


@dataclass(frozen=True, slots=True, repr=False)
class Access(Record):
    """A memory operand of the instruction at `address`. `fields` are such as "stats.hits"."""

    address: int
    kind: Literal["field", "variable", "stack", "constant", "linkage", "unknown"]
    evidence: str
    offset: int
    size: int
    is_read: bool
    is_written: bool
    type: str | None
    fields: tuple[str, ...]
    variable: str | None
    through: str | None
    spilled: str | None


@dataclass(frozen=True, slots=True, repr=False)
class AddressAccesses(Record):
    """The accesses of one instruction, or in `absence` why there are none."""

    function: str | None
    accesses: tuple[Access, ...]
    absence: Literal["no_function", "no_instruction", "no_access"] | None


@dataclass(frozen=True, slots=True, repr=False)
class FunctionAccesses(Record):
    """The accesses of a function, or unless `is_whole` of some stretches of it."""

    function: str | None
    entry_address: int
    is_whole: bool
    accesses: tuple[Access, ...]


class Accesses:
    """Which type and field each memory access of x86-64 code touches."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._handle = _core.accesses_new(checked(module, Module)._handle)

    def __repr__(self) -> str:
        return f"Accesses({self.module!r})"

    def at(self, addresses: Iterable[SupportsIndex]) -> tuple[AddressAccesses, ...]:
        """In the order asked."""
        return _core.accesses_at(self._handle, addresses)

    def in_function(self, name: str, *, inlined: bool = False) -> tuple[FunctionAccesses, ...]:
        """Of each copy of the function; with `inlined`, also of its inlined calls."""
        return _core.accesses_in_function(self._handle, name, inlined)

    def of_field(self, field: str) -> tuple[FunctionAccesses, ...]:
        """Those that touch any byte of "TYPE.PATH", or of "TYPE"."""
        return _core.accesses_of_field(self._handle, field)

    def all(self) -> tuple[FunctionAccesses, ...]:
        """Of every function."""
        return _core.accesses_all(self._handle)

    def spell(self, address: int) -> str | None:
        """The instruction, in the assembler's syntax."""
        return _core.accesses_spell(self._handle, address) or None
