"""Errors, and what all results share."""

import os
from typing import Literal, TypeVar

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
NameStyle = Literal["qualified", "linkage", "bare"]
ErrorCode = Literal["io", "wrong_format", "truncated", "malformed", "unsupported", "limit",
                    "mismatch", "missing_file", "not_found", "invalid_argument"]
_T = TypeVar("_T")


def checked(argument: _T, expected: type[_T]) -> _T:
    if not isinstance(argument, expected):
        raise TypeError(f"expected a dverg.{expected.__name__}, not {type(argument).__name__}")
    return argument


class Error(Exception):
    """Unusable input or a wrong request. Warnings are instances too, which nobody raised.

    `file`, `section` and `offset` say where the fault lies, as far as they apply.
    """

    code: ErrorCode = "invalid_argument"
    file: str | None = None
    section: str | None = None
    offset: int | None = None


class DictionaryError(Error):
    """A dictionary refused a call, and is unchanged. `refusal` is such as "duplicate_member"."""

    refusal: str


class Record:
    """A result: a frozen dataclass that borrows nothing. Its repr leaves out what is empty.

    The extension fills the slots of these classes by position, so it shares their order.
    """

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        shown = []
        for name in self.__slots__:
            value = getattr(self, name)
            if value is None or value is False or value == ():
                continue
            is_address = isinstance(value, int) and name.endswith(
                ("address", "begin", "end", "instruction"))
            shown.append(f"{name}={value:#x}" if is_address else f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"
