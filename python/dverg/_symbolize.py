"""From addresses to functions, source lines and inline chains."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat
from typing import SupportsIndex, overload

from dverg import _core
from dverg._base import NameStyle, Record, checked
from dverg._modules import Module, Symbol

# So few objects stay in the processor's cache, and do not start the garbage collector.
_CHUNK = 64


@dataclass(frozen=True, slots=True, repr=False)
class Frame(Record):
    """A function with a line of its source. If `inlined`, the next frame is its caller."""

    function: str | None
    file: str | None
    line: int | None
    column: int | None
    inlined: bool
    discriminator: int
    declaration_file: str | None
    declaration_line: int | None


@dataclass(frozen=True, slots=True, repr=False)
class Location(Record):
    """What is known about an address.

    frames: innermost first; none for data, and where nothing is known.
    symbol: set where the debug info names no function.
    """

    address: int
    frames: tuple[Frame, ...]
    symbol: Symbol | None
    aliases: tuple[str, ...]
    function_address: int | None


class Locations(Sequence[Location]):
    """The answers to a batch, in the order asked. Each becomes an object as it is read."""

    __slots__ = ("_handle",)

    def __init__(self, handle: object) -> None:
        self._handle = handle

    def __repr__(self) -> str:
        return f"<Locations of {len(self)} addresses>"

    def __len__(self) -> int:
        return _core.batch_size(self._handle)

    def __iter__(self) -> Iterator[Location]:
        first = _core.batch_slice(self._handle, 0, _CHUNK)
        if len(first) < _CHUNK:
            return iter(first)
        rest = map(_core.batch_slice, repeat(self._handle), range(_CHUNK, len(self), _CHUNK),
                   count(2 * _CHUNK, _CHUNK))
        return chain(first, chain.from_iterable(rest))

    @overload
    def __getitem__(self, index: int) -> Location: ...

    @overload
    def __getitem__(self, index: slice) -> list[Location]: ...

    def __getitem__(self, index: int | slice) -> Location | list[Location]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        position, size = operator.index(index), len(self)
        if not -size <= position < size:
            raise IndexError("Locations index out of range")
        position %= size
        return _core.batch_slice(self._handle, position, position + 1)[0]


class Symbolizer:
    """Answers for a module's own addresses, as `nm` prints them; not a running process's."""

    def __init__(self, module: Module) -> None:
        self.module = checked(module, Module)

    def __repr__(self) -> str:
        return f"Symbolizer({self.module!r})"

    def symbolize(self, addresses: Iterable[SupportsIndex], *, names: NameStyle = "qualified",
                  inlines: bool = True, lines: bool = True, return_addresses: bool = False,
                  declarations: bool = False, aliases: bool = False) -> Locations:
        """Spreads a large batch over the cores. Damage leaves a warning in the module.

        addresses: any iterable of integers. `array("Q")` and the like are copied in one piece.
        names: "ns::Pot::boil(int)", "_ZN2ns3Pot4boilEi" or "boil".
        inlines: if false there is one frame: the outermost function, at the innermost line.
        lines: if false only functions are named, which is quicker.
        return_addresses: the addresses follow calls; describe the calls.
        declarations: fill in the frames' declarations, and `function_address`.
        aliases: list the other symbols that start where the function does.
        """
        return Locations(_core.symbolize(self.module._handle, addresses, names, inlines, lines,
                                         return_addresses, declarations, aliases))

    def symbol_at(self, address: int, *, names: NameStyle = "qualified") -> Symbol | None:
        """The symbol, of code or data, that holds the address."""
        return _core.symbol_at(self.module._handle, address, names)
