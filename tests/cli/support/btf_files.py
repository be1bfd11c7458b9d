"""BTF as bpftool reads it, and BTF made by hand."""

import json
import struct

from support.command import run

(INT, PTR, ARRAY, STRUCT, UNION, ENUM, FWD, TYPEDEF, VOLATILE, CONST, RESTRICT, FUNC, FUNC_PROTO,
 VAR, DATASEC, FLOAT, DECL_TAG, TYPE_TAG, ENUM64) = range(1, 20)


class Dump:
    def __init__(self, path, base=None):
        flags = ["-B", base] if base else []
        text = run("/usr/sbin/bpftool", "-j", *flags, "btf", "dump", "file", path).stdout
        self.own = json.loads(text)["types"]
        self.by_id = {each["id"]: each for each in (Dump(base).own if base else []) + self.own}

    def named(self, name):
        return [each for each in self.own if each["name"] == name]

    def one(self, kind, name):
        (found,) = [each for each in self.named(name) if each["kind"] == kind]
        return found

    def places(self, record, start=0):
        """{name: (bit offset, bit-field width)}, with the members of unnamed members."""
        result = {}
        for member in record["members"]:
            offset = start + member["bits_offset"]
            if member["name"] == "(anon)":
                result |= self.places(self.by_id[member["type_id"]], offset)
            else:
                result[member["name"]] = offset, member.get("bitfield_size", 0)
        return result

    def layouts(self):
        return {each["name"]: (each["size"], self.places(each)) for each in self.own
                if "members" in each and each["name"] != "(anon)"}

    def spell(self, value, depth=4):
        """Without ids, so that two writers' records compare."""
        if isinstance(value, list):
            return [self.spell(each, depth) for each in value]
        if not isinstance(value, dict):
            return value
        return {key: self._follow(each, depth) if key.endswith("type_id")
                else self.spell(each, depth)
                for key, each in value.items() if key not in ("id", "index_type_id")}

    def _follow(self, type_id, depth):
        return self.spell(self.by_id[type_id], depth - 1) if type_id and depth else None

    def records(self, *kinds):
        return sorted(json.dumps(self.spell(each)) for each in self.own if each["kind"] in kinds)


def record(kind, name="", size=0, *more, items=(), flag=False):
    """Text stands for its offset."""
    return [name, flag << 31 | kind << 24 | len(items), size, *more, *sum(items, ())]


def assemble(*records, extra_header=b""):
    """Type 1 is int, and the records follow."""
    strings, words = bytearray(1), []
    for word in sum(records, record(INT, "int", 4, 1 << 24 | 32)):
        if isinstance(word, str):
            text, word = word.encode() + b"\0", len(strings) if word else 0
            strings += text if word else b""
        words.append(word)
    size = 4 * len(words)
    length = 24 + len(extra_header)
    header = struct.pack("<HBB5I", 0xeb9f, 1, 0, length, 0, size, size, len(strings))
    return header + extra_header + struct.pack(f"<{len(words)}I", *words) + strings
