"""Indexes on disk, which make look-ups in a large debug file start at once."""

from dataclasses import dataclass

from dverg import _core
from dverg._base import Error, Record, StrPath
from dverg._modules import ModuleOptions


@dataclass(frozen=True, slots=True, repr=False)
class IndexInfo(Record):
    """An index file. `problem` says why look-ups ignore it."""

    path: str
    size: int
    dwarf_file: str | None
    build_id: str | None
    problem: str | None
    warnings: tuple[Error, ...]


def write_index(path: StrPath, *, options: ModuleOptions = ModuleOptions()) -> IndexInfo:
    """Indexes a binary or debug file under $XDG_CACHE_HOME/dverg. Later modules use that."""
    return _core.write_index(path, options)


def clear_index(path: StrPath, *,
                options: ModuleOptions = ModuleOptions()) -> tuple[IndexInfo, ...]:
    """Removes the index of a binary or debug file, and returns what it removed."""
    return _core.clear_index(path, options)


def list_indexes() -> tuple[IndexInfo, ...]:
    """Reads each in full, to find damage."""
    return _core.list_indexes()
