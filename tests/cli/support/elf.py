"""What binutils says about an ELF file, so that no expectation comes from dverg itself."""

import re
from typing import NamedTuple

from support.command import run


class Section(NamedTuple):
    address: int
    offset: int
    size: int
    flags: str


class Symbol(NamedTuple):
    address: int
    size: int
    kind: str

    @property
    def addresses(self):
        return range(self.address, self.address + self.size)


def sections(path):
    row = r"\] (\S+) +\S+ +([0-9a-f]{8,}) ([0-9a-f]+) ([0-9a-f]+) [0-9a-f]+ +([A-Za-z]*)"
    return {name: Section(int(address, 16), int(offset, 16), int(size, 16), flags)
            for name, address, offset, size, flags
            in re.findall(row, run("readelf", "-SW", path).stdout)}


def symbols(path):
    row = r"^ *\d+: ([0-9a-f]+) +(\w+) (\w+) +\w+ +\w+ +\d+ (\S+)$"
    return {name: Symbol(int(address, 16), int(size, 0), kind)
            for address, size, kind, name
            in re.findall(row, run("readelf", "-sW", path).stdout, re.MULTILINE)}


def function_addresses(path):
    """Returns the address of every byte of every function, and so of every instruction."""
    return sorted({address for symbol in symbols(path).values() if symbol.kind == "FUNC"
                   for address in symbol.addresses})


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def byte_order(path):
    return {1: "little", 2: "big"}[path.read_bytes()[5]]


def overwrite(path, offset, replacement):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(replacement)
