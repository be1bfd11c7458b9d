"""Where the compiler puts each member, from clang's -fdump-record-layouts. It reads no DWARF."""

import re
from dataclasses import dataclass, field
from functools import cache

SCALAR_SIZES = {"char": 1, "_Bool": 1, "bool": 1, "short": 2, "int": 4, "float": 4, "long": 8,
                "double": 8, "pointer": 8}
LINE = re.compile(r" *(\d+)(?::(\d+)-(\d+))? \| ( *)(.*)")


@cache
def type_key(name):
    """What is common to all spellings of a type. The standard library's lose their arguments."""
    name = re.sub(r"\b(struct|class|union|const|volatile) ?", "", name).strip()
    if name.endswith(("*", "&")) or "(*)" in name:
        return "pointer"
    if name.startswith("enum ") or name.endswith("_Rb_tree_color"):
        return "int"
    if name.startswith(("std::", "__gnu_cxx::")):
        while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
            name = shorter
        return name.split("::")[-1]
    words = [word for word in name.split() if word not in ("unsigned", "signed", "int")]
    return "".join(words) or "int"


@dataclass
class Member:
    name: str  # empty for a base and for an unnamed union
    key: str
    offset: int
    size: int = 0  # of one element
    count: int = 0  # 0 unless it is an array
    members: list = field(default_factory=list)

    def end(self):
        return self.offset + self.size * max(self.count, 1)


class Layouts:
    def __init__(self, dump):
        self.records = {}
        self.by_spelling = {}
        for text in dump.split("*** Dumping AST Record Layout\n")[1:]:
            self.read_record(text)

    def read_record(self, text):
        lines = [match.groups() for match in map(LINE.fullmatch, text.splitlines()) if match]
        spelling = lines[0][-1].removesuffix(" (empty)")
        size = int(re.search(r"sizeof=(\d+)", text)[1])
        record = Member("", type_key(spelling), 0, size)
        path = [(record, 0)]
        for offset, first_bit, last_bit, indent, declaration in lines[1:]:
            del path[len(indent) // 2:]
            parent, start = path[-1]
            member = self.read_member(declaration.removesuffix(" (empty)"), int(offset) - start)
            if first_bit:
                member.size = int(last_bit) // 8 + 1
            parent.members.append(member)
            path.append((member, int(offset)))
        self.by_spelling[spelling] = record
        self.records.setdefault(record.key, []).append(record)

    def read_member(self, declaration, offset):
        if declaration.endswith("vtable pointer)"):
            return Member("_vptr", "pointer", offset, 8)
        base = re.fullmatch(r"(.*) \((?:primary )?(?:virtual )?base\)", declaration)
        spelling, name = (base[1], "") if base else declaration.rsplit(" ", 1)
        spelling, bounds = re.fullmatch(r"(.*?)((?:\[\d*\])*)", spelling).groups()
        member = Member(name, type_key(spelling), offset, count=int(bool(bounds)))
        for bound in re.findall(r"\[(\d*)\]", bounds):
            member.count *= int(bound or 1 << 20)
        record = self.by_spelling.get(spelling.removeprefix("const "))
        member.size = record.size if record else SCALAR_SIZES.get(member.key, 8)
        if record and bounds:
            member.members = record.members
        # A container's node constructs its value in these bytes.
        if value := re.fullmatch(r"struct __gnu_cxx::__aligned_membuf<(.*?) ?>", spelling):
            member.members = list(self.by_spelling[value[1]].members)
        return member

    def find(self, name, size):
        """The type of a logged object. A flexible array makes one larger than its type."""
        argument = re.search(r"\[(?:with )?T = (.*)\]", name)
        key = type_key(argument[1] if argument else name)
        if key in SCALAR_SIZES:
            return Member("", key, 0, size)
        fitting = [record for record in self.records[key] if record.size == size or
                   (record.members and record.members[-1].count == 1 << 20)]
        assert fitting, f"the compilers disagree on the size of {name}"
        return fitting[0]


def holders(member, offset):
    """Yields the type and the offset within it of each object that holds the byte."""
    yield member, offset
    for inner in member.members:
        if inner.offset <= offset < inner.end():
            yield from holders(inner, (offset - inner.offset) % inner.size)


def paths_at(member, offset):
    """Yields the names that lead to each member that holds the byte."""
    for inner in member.members:
        if inner.offset <= offset < inner.end():
            own = (inner.name,) if inner.name else ()
            yield own
            for rest in paths_at(inner, (offset - inner.offset) % inner.size):
                yield own + rest
