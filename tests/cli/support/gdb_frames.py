"""Runs within gdb, after gdb_lines.py: `dump` writes what gdb can print in each frame."""

import json

import gdb


def dump(source, output, callees, stride, variables):
    """Stops at each `stride`th call of the callees, and leaves a core there."""
    for callee in callees:
        gdb.execute(f"break *{callee}")
    gdb.execute("run")
    stops = []
    while gdb.selected_inferior().pid:
        frames, frame = [], gdb.newest_frame().older()
        while frame:
            place = frame.find_sal()
            if frame.type() != gdb.TAILCALL_FRAME and place.symtab.filename.endswith(source):
                frames.append({"declared": frame.function().line, "line": place.line,
                               "address": frame.pc(), "name": frame.name(),
                               "variables": variables(frame, place.line or 1 << 30)})
            frame = frame.older()
        gdb.execute(f"gcore {output}.{len(stops)}")
        stops.append(frames)
        for _ in range(stride):
            if gdb.selected_inferior().pid:
                gdb.execute("continue")
    with open(output, "w") as file:
        json.dump(stops, file)
