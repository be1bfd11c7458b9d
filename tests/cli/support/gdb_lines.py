"""Runs within gdb: `record` writes what gdb can print at each line, as the program runs."""

import json

import gdb

REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL)


def leaves(path, value):
    """Yields each number or text within a value, as (path, kind, value)."""
    try:
        kind = value.type.strip_typedefs()
        if kind.code in REFERENCES:
            yield from leaves(path, value.referenced_value())
        elif kind.code == gdb.TYPE_CODE_STRUCT:
            for field in kind.fields():
                if field.type.strip_typedefs().code not in REFERENCES:
                    yield from leaves(f"{path}.{field.name}", value[field])
        elif kind.code == gdb.TYPE_CODE_ARRAY:
            # Before its declaration, an array of varying length may have any.
            for index in range(min(kind.range()[1] + 1, 4)):
                yield from leaves(f"{path}[{index}]", value[index])
        elif value.is_optimized_out:
            return
        elif kind.code == gdb.TYPE_CODE_ENUM:
            yield path, "number", str(value).split("::")[-1]
        elif kind.code in INTEGERS:
            yield path, "number", int(value)
        elif kind.code == gdb.TYPE_CODE_PTR and kind.target().unqualified().name == "char":
            yield path, "text", value.string(errors="replace")
        elif kind.code == gdb.TYPE_CODE_PTR and "synthetic" not in str(value):
            yield path, "pointer", int(value)
            if kind.target().strip_typedefs().code in INTEGERS:
                yield from leaves(f"*{path}", value.dereference())
    except gdb.error:
        return


def variables(frame, line):
    found = {}
    block = frame.block()
    while True:
        for symbol in block:
            # gdb lets a variable hide another from the start of its block; C does not.
            is_declared = symbol.is_argument or symbol.is_variable and symbol.line <= line
            if is_declared and symbol.name not in found:
                try:
                    parts = list(leaves(symbol.name, symbol.value(frame)))
                except gdb.error:
                    parts = []
                found[symbol.name] = {"declared": 0 if symbol.is_argument else symbol.line,
                                      "leaves": parts}
        if block.function:
            return found
        block = block.superblock


def addresses_of(place):
    try:
        return {found.pc for found in gdb.decode_line(place)[1]}
    except gdb.error:  # past the last statement
        return set()


def record(source, output, at_all_rows):
    """Stops where `break SOURCE:LINE` does, or else at every row of the line table."""
    rows = [row for row in gdb.lookup_global_symbol("main").symtab.linetable() if row.line]
    hits = []

    class Stop(gdb.Breakpoint):
        def stop(self):
            hits.append({"line": self.line, "starts": self.starts,
                         "variables": variables(gdb.selected_frame(), self.line)})
            return False

    def add(place, line, starts):
        point = Stop(place, internal=True)
        point.line, point.starts = line, starts

    for line in sorted({row.line for row in rows}):
        # If no statement starts there, gdb takes a later line.
        places = addresses_of(f"{source}:{line}")
        if any(row.line == line and row.pc in places for row in rows):
            add(f"{source}:{line}", line, True)
    for row in rows if at_all_rows else ():
        add(f"*{row.pc}", row.line, False)
    gdb.execute("run")
    assert gdb.parse_and_eval("$_exitcode") == 0
    with open(output, "w") as file:
        json.dump(hits, file)
