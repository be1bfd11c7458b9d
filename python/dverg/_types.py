"""A program's types, from DWARF, CTF or BTF, and their layouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

from dverg import _core
from dverg._base import Error, Record, StrPath
from dverg._modules import Module

TypeFormat = Literal["dwarf", "ctf", "btf"]
TypeKind = Literal["unknown", "void", "integer", "floating", "pointer", "reference",
                   "rvalue_reference", "member_pointer", "array", "function", "struct", "union",
                   "enum", "forward", "typedef", "const", "volatile", "restrict", "atomic", "slice",
                   "type_tag"]


@dataclass(frozen=True, slots=True, repr=False)
class TypeSummary(Record):
    """`spelling` is such as "struct node *". An incomplete type has no `size`."""

    kind: TypeKind
    name: str | None
    spelling: str
    size: int | None


@dataclass(frozen=True, slots=True, repr=False)
class BitRange(Record):
    """Bits, counted from the first of the outermost type."""

    bit_offset: int
    bit_size: int


@dataclass(frozen=True, slots=True, repr=False)
class Enumerator(Record):
    """A constant of an enum."""

    name: str
    value: int


@dataclass(frozen=True, slots=True, repr=False)
class MemberLayout(Record):
    """A member. `inner` is set for a variant, a type without a name, and an expanded one."""

    name: str | None
    type: str
    type_id: int | None
    role: Literal["field", "base", "virtual_base", "discriminant", "variant"]
    bit_offset: int | None
    bit_size: int | None
    stated_alignment: int | None
    is_bit_field: bool
    is_overlaid: bool
    is_niche: bool
    discriminant: str | None
    inner: "Layout | None"


@dataclass(frozen=True, slots=True, repr=False)
class Layout(Record):
    """Where a type's members lie. Virtual bases or incomplete members may use what is `opaque`."""

    name: str
    kind: TypeKind
    typedef_of: str | None
    file: str | None
    line: int | None
    size: int | None
    alignment: int | None
    alignment_basis: Literal["stated", "natural", "guessed"]
    is_packed: bool
    is_partial: bool
    members: tuple[MemberLayout, ...]
    enumerators: tuple[Enumerator, ...]
    holes: tuple[BitRange, ...]
    padding_bits: int
    opaque: tuple[BitRange, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Reordering(Record):
    """A smaller layout if there is one, or the `obstacle` to looking for it."""

    smaller: Layout | None
    obstacle: str | None


@dataclass(frozen=True, slots=True, repr=False)
class Waste(Record):
    """The unused space of a struct or union."""

    name: str
    file: str | None
    line: int | None
    type_id: int
    size: int
    holes: int
    hole_bits: int
    padding_bits: int
    reordered_size: int | None


@dataclass(frozen=True, slots=True)
class ConvertedTypes:
    """Types in another format. `lowered` counts what that format cannot say."""

    data: bytes
    types: int
    symbols: int
    lowered: Mapping[str, int]


class Types:
    """The types of a module, an ELF file, raw BTF or raw CTF, without duplicates.

    format: by default DWARF, or else whatever the file has.
    only: names or globs. Reading only those, with what they hold by value, is much quicker.
    symbols: also read the types of functions and variables.
    base: of split BTF, such as a kernel module's.
    """

    def __init__(self, source: Module | StrPath, *, format: TypeFormat | None = None,
                 only: Sequence[str] = (), symbols: bool = True,
                 base: StrPath | None = None) -> None:
        options = SimpleNamespace(format=format, only=only, symbols=symbols, base=base)
        self._handle = (_core.types_of(source._handle, options) if isinstance(source, Module)
                        else _core.types_open(source, options))

    def __repr__(self) -> str:
        return f"<Types of {_core.types_path(self._handle)!r}: {len(self.ids)} from {self.format}>"

    @property
    def format(self) -> TypeFormat:
        """What they were read from."""
        return _core.types_format(self._handle)

    @property
    def ids(self) -> range:
        """Of all types."""
        return range(1, _core.types_count(self._handle) + 1)

    def summary(self, type: int) -> TypeSummary:
        """Its kind, name and size."""
        return _core.types_summary(self._handle, type)

    def find(self, pattern: str) -> tuple[int, ...]:
        """The ids of the types that a name or glob stands for."""
        return _core.types_find(self._handle, pattern)

    def layout(self, type: int | str, *, expand: bool = False) -> Layout:
        """By id, or by a name that stands for one type. `expand` opens the structs within."""
        return _core.types_layout(self._handle, self._id(type), expand)

    def reorder(self, type: int | str) -> Reordering:
        """An order of the fields that makes a struct smaller."""
        return _core.types_reorder(self._handle, self._id(type))

    def waste(self, *, system_types: bool = False) -> tuple[Waste, ...]:
        """The structs and unions that have unused bytes, those with most first."""
        return _core.types_waste(self._handle, system_types)

    def to_ctf(self) -> ConvertedTypes:
        """A dictionary, or an archive if a name has several definitions."""
        return _core.types_to_ctf(self._handle)

    def to_btf(self, *, base: StrPath | None = None) -> ConvertedTypes:
        """Split from `base`, if there is one."""
        return _core.types_to_btf(self._handle, base or "")

    def to_c(self) -> ConvertedTypes:
        """A header that gcc and clang compile with the same layouts."""
        return _core.types_to_c(self._handle)

    def take_warnings(self) -> list[Error]:
        """Damage that did not stop the reading, since the last call."""
        return list(_core.types_take_warnings(self._handle))

    def _id(self, type: int | str) -> int:
        if not isinstance(type, str):
            return type
        found = self.find(type)
        if len(found) > 1:
            raise Error(f"{type!r} stands for {len(found)} types: take an id from find()")
        if not found:
            near = ", ".join(_core.types_near(self._handle, type))
            error = Error(f"no type {type!r}" + (f"; near it: {near}" if near else ""))
            error.code = "not_found"
            raise error
        return found[0]
