"""Builds, copies, queries and writes CTF dictionaries of C types."""

import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

from dverg import _core
from dverg._base import Record, StrPath, checked
from dverg._types import Enumerator, TypeKind, Types
from dverg._unwind import Bytes

FloatFormat = Literal["single", "double", "long_double", "complex", "double_complex",
                      "long_double_complex", "interval", "double_interval", "long_double_interval",
                      "imaginary", "double_imaginary", "long_double_imaginary"]


@dataclass(frozen=True, slots=True, repr=False)
class IntegerEncoding(Record):
    """An integer's size in bytes, and the bits that hold its value."""

    size: int
    is_signed: bool
    is_char: bool
    is_bool: bool
    bit_size: int
    bit_offset: int


@dataclass(frozen=True, slots=True, repr=False)
class ArrayInfo(Record):
    """A flexible array has a `count` of 0."""

    element: int
    count: int
    index: int


@dataclass(frozen=True, slots=True, repr=False)
class FunctionInfo(Record):
    """The types of a function's result and parameters."""

    result: int
    parameters: tuple[int, ...]
    is_variadic: bool


@dataclass(frozen=True, slots=True, repr=False)
class Member(Record):
    """Only a bit-field has a `bit_size`."""

    name: str | None
    type: int
    bit_offset: int
    bit_size: int | None


@dataclass(frozen=True, slots=True, repr=False)
class TypedSymbol(Record):
    """A variable, or an entry of the symbol table, with its type."""

    name: str
    type: int
    kind: Literal["variable", "data", "function"]


class Dictionary:
    """A CTF dictionary. Types are integer ids; 0 stands for one that cannot be represented.

    A call that is refused raises `DictionaryError`, and changes nothing. A `hidden` type is not
    found by name, and may share it. `machine` is ELF's number, and decides alignments; 0 means the
    rules of x86-64, or of i386 if pointers have 4 bytes.
    """

    def __init__(self, *, pointer_size: int = struct.calcsize("P"), machine: int = 0) -> None:
        self._handle = _core.dictionary_new(pointer_size, machine)

    @classmethod
    def _of(cls, handle: object) -> "Dictionary":
        dictionary = cls.__new__(cls)
        dictionary._handle = handle
        return dictionary

    @classmethod
    def open(cls, path: StrPath, *, member: str = "", parent: "Dictionary | None" = None,
             pointer_size: int | None = None) -> "Dictionary":
        """A raw dictionary, a `member` of an archive, or the .ctf section of an ELF file."""
        return cls._of(_core.dictionary_open(path, _opening(member, parent, pointer_size)))

    @classmethod
    def from_bytes(cls, data: Bytes, *, member: str = "", parent: "Dictionary | None" = None,
                   pointer_size: int | None = None) -> "Dictionary":
        """As `open`."""
        return cls._of(_core.dictionary_from_bytes(data, _opening(member, parent, pointer_size)))

    @classmethod
    def from_types(cls, types: Types) -> "Dictionary":
        """A program's types, from any format, lowered to what CTF can say."""
        return cls._of(_core.dictionary_from_types(checked(types, Types)._handle))

    def child(self) -> "Dictionary":
        """A new dictionary that sees all types of this one, and may reuse their names."""
        return self._of(_core.dictionary_child(self._handle))

    def __repr__(self) -> str:
        return f"<Dictionary of {len(self.types())} types>"

    @property
    def pointer_size(self) -> int:
        """In bytes."""
        return _core.dictionary_pointer_size(self._handle)

    def add_void(self) -> int:
        """Returns the one that is there, if there is one."""
        return _core.add_void(self._handle)

    def add_unknown(self, name: str = "", *, hidden: bool = False) -> int:
        """A placeholder for a type that cannot be represented."""
        return _core.add_unknown(self._handle, name, _visibility(hidden))

    def add_forward(self, tag: Literal["struct", "union", "enum"], name: str, *,
                    hidden: bool = False) -> int:
        """A declaration. A later definition takes over its id."""
        return _core.add_forward(self._handle, tag, name, _visibility(hidden))

    def add_integer(self, name: str, size: int, *, signed: bool = False, char: bool = False,
                    boolean: bool = False, hidden: bool = False) -> int:
        """`size` is in bytes."""
        return _core.add_integer(self._handle, name, size, signed, char, boolean,
                                 _visibility(hidden))

    def add_float(self, name: str, size: int, format: FloatFormat, *, hidden: bool = False) -> int:
        """`size` is in bytes."""
        return _core.add_float(self._handle, name, size, format, _visibility(hidden))

    def add_typedef(self, name: str, target: int, *, hidden: bool = False) -> int:
        """Another name for `target`."""
        return _core.add_typedef(self._handle, name, target, _visibility(hidden))

    def add_pointer(self, target: int) -> int:
        """`target *`"""
        return _core.add_pointer(self._handle, target)

    def add_const(self, target: int) -> int:
        """`target const`"""
        return _core.add_const(self._handle, target)

    def add_volatile(self, target: int) -> int:
        """`target volatile`"""
        return _core.add_volatile(self._handle, target)

    def add_restrict(self, target: int) -> int:
        """`target restrict`"""
        return _core.add_restrict(self._handle, target)

    def add_slice(self, base: int, bit_size: int, bit_offset: int = 0) -> int:
        """Some bits of an integer, float or enum."""
        return _core.add_slice(self._handle, base, bit_size, bit_offset)

    def add_array(self, element: int, count: int, *, index: int = 0) -> int:
        """A `count` of 0 makes a flexible array."""
        return _core.add_array(self._handle, element, count, index)

    def add_function(self, result: int, parameters: Sequence[int] = (), *,
                     variadic: bool = False) -> int:
        """The type of a function."""
        return _core.add_function(self._handle, result, parameters, variadic)

    def add_struct(self, name: str = "", *, size: int | None = None, hidden: bool = False) -> int:
        """Without a `size`, that follows the members."""
        return _core.add_struct(self._handle, name, size, _visibility(hidden))

    def add_union(self, name: str = "", *, size: int | None = None, hidden: bool = False) -> int:
        """Without a `size`, that follows the members."""
        return _core.add_union(self._handle, name, size, _visibility(hidden))

    def add_enum(self, name: str = "", *, size: int = 4, hidden: bool = False) -> int:
        """`size` is in bytes."""
        return _core.add_enum(self._handle, name, size, _visibility(hidden))

    def add_member(self, record: int, name: str, type: int, *, bit_offset: int | None = None,
                   bit_size: int | None = None) -> None:
        """By default it goes where the C compiler would put it. A `bit_size` makes a bit-field."""
        if bit_size is None:
            _core.add_member(self._handle, record, name, type, bit_offset)
        else:
            _core.add_bit_field(self._handle, record, name, type, bit_size, bit_offset)

    def add_enumerator(self, enum: int, name: str, value: int) -> None:
        """CTF holds 32 signed bits."""
        _core.add_enumerator(self._handle, enum, name, value)

    def add_variable(self, name: str, type: int) -> None:
        """It need not be in any symbol table."""
        _core.add_variable(self._handle, name, type)

    def add_data_symbol(self, name: str, type: int) -> None:
        """The type of an object in the symbol table."""
        _core.add_data_symbol(self._handle, name, type)

    def add_function_symbol(self, name: str, type: int) -> None:
        """The type of a function in the symbol table."""
        _core.add_function_symbol(self._handle, name, type)

    def copy_type(self, source: "Dictionary", type: int) -> int:
        """Copies the type and all that it needs, reusing what is here. Returns its id here."""
        return _core.dictionary_copy(self._handle, checked(source, Dictionary)._handle, type)

    def snapshot(self) -> tuple[int, int]:
        """A state for `rollback`. The numbers mean nothing to the caller."""
        return _core.dictionary_snapshot(self._handle)

    def rollback(self, snapshot: tuple[int, int]) -> None:
        """Restores exactly that state. The snapshot stays valid; later ones do not."""
        _core.dictionary_rollback(self._handle, *snapshot)

    def commit(self) -> None:
        """Ends all snapshots."""
        _core.dictionary_commit(self._handle)

    def discard(self) -> None:
        """Goes back to the last commit, or to the start."""
        _core.dictionary_discard(self._handle)

    def find(self, name: str) -> int | None:
        """By C name: "unsigned long", "struct node *"."""
        return _core.dictionary_find(self._handle, name)

    def types(self) -> tuple[int, ...]:
        """Its own, hidden ones too, in order."""
        return _core.dictionary_types(self._handle)

    def kind(self, type: int) -> TypeKind:
        """Such as "struct" or "pointer"."""
        return _core.dictionary_kind(self._handle, type)

    def name(self, type: int) -> str | None:
        """Such as "node"."""
        return _core.dictionary_name(self._handle, type) or None

    def spell(self, type: int) -> str:
        """Such as "struct node *[3]"."""
        return _core.dictionary_spell(self._handle, type)

    def target(self, type: int) -> int | None:
        """Of a pointer, qualifier, typedef or slice."""
        return _core.dictionary_target(self._handle, type)

    def resolve(self, type: int) -> int:
        """Past typedefs and qualifiers, as `size`, `members` and the like look."""
        return _core.dictionary_resolve(self._handle, type)

    def size(self, type: int) -> int | None:
        """In bytes. None for void, functions, forwards and placeholders."""
        return _core.dictionary_size(self._handle, type)

    def alignment(self, type: int) -> int | None:
        """In bytes."""
        return _core.dictionary_alignment(self._handle, type)

    def integer_encoding(self, type: int) -> IntegerEncoding | None:
        """Of an integer, or a slice of one or of an enum."""
        return _core.dictionary_integer_encoding(self._handle, type)

    def float_format(self, type: int) -> FloatFormat | None:
        """Of a float."""
        return _core.dictionary_float_format(self._handle, type)

    def array(self, type: int) -> ArrayInfo:
        """Its element type and count."""
        return _core.dictionary_array(self._handle, type)

    def function(self, type: int) -> FunctionInfo:
        """Its result and parameters."""
        return _core.dictionary_function(self._handle, type)

    def members(self, record: int) -> tuple[Member, ...]:
        """Of a struct or union."""
        return _core.dictionary_members(self._handle, record)

    def find_member(self, record: int, name: str) -> Member | None:
        """Also within unnamed members; the offset is from the start of `record`."""
        return _core.dictionary_find_member(self._handle, record, name)

    def enumerators(self, enum: int) -> tuple[Enumerator, ...]:
        """In the order added."""
        return _core.dictionary_enumerators(self._handle, enum)

    def find_variable(self, name: str) -> int | None:
        """Its type."""
        return _core.dictionary_find_variable(self._handle, name)

    def find_symbol(self, name: str) -> int | None:
        """The type of a data or function symbol."""
        return _core.dictionary_find_symbol(self._handle, name)

    def symbols(self) -> tuple[TypedSymbol, ...]:
        """Its own, variables too."""
        return _core.dictionary_symbols(self._handle)

    def to_bytes(self, *, big_endian: bool = sys.byteorder == "big",
                 compress_from: int | None = None, gzip: bool = False) -> bytes:
        """Every type keeps its id. It is compressed if it has at least `compress_from` bytes."""
        return _core.dictionary_to_bytes(self._handle, SimpleNamespace(
            big_endian=big_endian, compress_from=compress_from, gzip=gzip))

    def write(self, path: StrPath, *, big_endian: bool = sys.byteorder == "big",
              compress_from: int | None = None, gzip: bool = False) -> None:
        """As `to_bytes`. A failed write leaves the old file whole."""
        _core.dictionary_write(self._handle, path, SimpleNamespace(
            big_endian=big_endian, compress_from=compress_from, gzip=gzip))


def _visibility(hidden: bool) -> str:
    return "hidden" if hidden else "root"


def _opening(member: str, parent: Dictionary | None, pointer_size: int | None) -> SimpleNamespace:
    handle = None if parent is None else checked(parent, Dictionary)._handle
    return SimpleNamespace(member=member, parent=handle, pointer_size=pointer_size)
