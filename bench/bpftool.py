"""BTF as bpftool reads it, in a form that does not depend on type ids."""

import json
import math
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

Record = dict[str, Any]
_TAGS = {"STRUCT": "struct", "UNION": "union", "ENUM": "enum", "ENUM64": "enum"}


class Btf:
    """A split file has its base's records too; `own` are the others."""

    def __init__(self, path: Path, base: "Btf | None" = None) -> None:
        self.path = path
        flags = ["-j", f"--base-btf={base.path}"] if base else ["-j"]
        command = ["/usr/sbin/bpftool", *flags, "btf", "dump", "file", str(path)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        self.own: list[Record] = json.loads(output)["types"]
        self.records: dict[int, Record] = {**(base.records if base else {}),
                                           **{record["id"]: record for record in self.own}}

    def spell(self, type_id: int) -> str:
        """Stops at names. An array of arrays is spelled as one array, as pahole has it."""
        if type_id == 0:
            return "void"
        record = self.records[type_id]
        kind, name = record["kind"], record["name"]
        if kind in _TAGS:
            return self.define(record) if name == "(anon)" else f"{_TAGS[kind]} {name}"
        if kind == "ARRAY":
            counts = []
            while record["kind"] == "ARRAY":
                counts.append(record["nr_elems"])
                record = self.records[record["type_id"]]
            return f"{self.spell(record['id'])}[{math.prod(counts)}]"
        if kind == "FUNC_PROTO":
            parameters = (f"{self.spell(each['type_id'])} {each['name']}".removesuffix(" (anon)")
                          for each in record["params"])
            return f"{self.spell(record['ret_type_id'])}({', '.join(parameters)})"
        if kind == "FWD":
            return f"{record['fwd_kind']} {name}"
        if kind in ("INT", "FLOAT", "TYPEDEF"):
            return str(name)
        word = "*" if kind == "PTR" else f"tag({name})" if kind == "TYPE_TAG" else kind.lower()
        return f"{self.spell(record['type_id'])} {word}"

    def define(self, record: Record) -> str:
        """Spells out a struct, union, enum, function or variable."""
        kind = record["kind"]
        if kind in ("FUNC", "VAR"):
            return f"{record['linkage']} {self.spell(record['type_id'])}"
        if kind.startswith("ENUM"):
            parts = [f"{each['name']} = {each['val'] % 256 ** record['size']}"
                     for each in record["values"]]
        else:
            parts = [f"{self.spell(each['type_id'])} {each['name']} @{each['bits_offset']}"
                     f":{each.get('bitfield_size', 0)}" for each in record["members"]]
        return f"{kind.lower()} of {record['size']} {{{'; '.join(parts)}}}"

    def definitions(self, *kinds: str, with_base: bool = False) -> dict[str, list[str]]:
        """By name. A variable's ends with its section, offset and size."""
        places = {entry["type_id"]: f" in {record['name']} @{entry['offset']}:{entry['size']}"
                  for record in self.records.values() if record["kind"] == "DATASEC"
                  for entry in record["vars"]}
        found = defaultdict(list)
        for record in self.records.values() if with_base else self.own:
            if record["kind"] in kinds:
                found[record["name"]].append(self.define(record) + places.get(record["id"], ""))
        return dict(found)

    def declaration_tags(self) -> set[tuple[str, int, str]]:
        """The name of what each is on, the index of a member or parameter or -1, and the text."""
        return {(self.records[record["type_id"]]["name"], record["component_idx"], record["name"])
                for record in self.own if record["kind"] == "DECL_TAG"}
