"""Judges `dverg accesses` by a trace of each access of a program that logs its objects."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from support.record_layouts import SCALAR_SIZES, Member, holders, paths_at, type_key

# From the best to the worst. An instruction gets the worst of its executions.
VERDICTS = ["right", "inner", "unknown", "hidden", "wrong"]
EVENT = re.compile(r"^I  (\w+),\d+\n((?: [LSM] .*\n)+)|^\*\*\d+\*\* (.*)", re.MULTILINE)
GRANULE = 16
STACK_SIZE = 1 << 20


@dataclass(eq=False)
class Object:
    start: int
    size: int  # of one element
    count: int
    type: Member
    variable: str

    def granules(self):
        return range(self.start // GRANULE, (self.start + self.size * self.count) // GRANULE + 1)


def names_of(path):
    return tuple(re.sub(r"\[\d*\]|(?<=_vptr)[.$].*", "", path).split("."))


def names_fields(answer, record, offset, size):
    """Whether each field lies under the access; of a union's arms, one must."""
    there = {path for byte in range(offset, offset + size) for path in paths_at(record, byte)}
    return all(any(all(names_of(path) in there for path in arm.split(","))
                   for arm in field.split("|"))
               for field in answer["fields"])


def judge_object(answer, logged, address):
    key = type_key(answer["type"])
    is_indexed = any("[]" in field for field in answer["fields"])
    for depth, (held, offset) in enumerate(
            holders(logged.type, (address - logged.start) % logged.size)):
        if held.key != key or (offset != answer["offset"] and not is_indexed):
            continue
        if key in SCALAR_SIZES or names_fields(answer, held, offset, answer["size"]):
            is_misnamed = logged.variable and answer.get("variable") not in (None, logged.variable)
            if depth == 0 and is_misnamed and answer["evidence"] == "address":
                return "wrong"
            return "inner" if depth else "right"
    return "wrong"


class Judge:
    def __init__(self, answers, layouts):
        self.layouts = layouts
        self.answers = defaultdict(list)
        for answer in answers:
            self.answers[int(answer["address"], 16)].append(answer)
        self.by_start = {}
        self.by_granule = defaultdict(list)
        self.bias = self.stack_top = None
        self.executions = Counter()
        self.instructions = {}
        self.faults = {}

    def read_log(self, event, start, *rest):
        start = int(start, 16)
        if event == "start":
            self.bias, self.stack_top = start, int(rest[0], 16)
        elif event == "born":
            name, size, count, variable = rest
            logged = Object(start, int(size), int(count), self.layouts.find(name, int(size)),
                            variable)
            self.by_start[start] = logged
            for granule in logged.granules():
                self.by_granule[granule].append(logged)
        elif logged := self.by_start.pop(start, None):
            for granule in logged.granules():
                self.by_granule[granule].remove(logged)

    def judge(self, answer, address):
        """None where the log does not say what is there."""
        there = [each for each in self.by_granule.get(address // GRANULE, ())
                 if 0 <= address - each.start < each.size * each.count]
        if answer["kind"] not in ("field", "variable"):
            return there and {"unknown": "unknown", "stack": "hidden"}.get(answer["kind"], "wrong")
        if there:
            return min((judge_object(answer, each, address) for each in there), key=VERDICTS.index)
        # Every record outside the stack is logged, but for the exception and the library's own.
        is_in_stack = 0 <= self.stack_top - address < STACK_SIZE
        is_logged_type = any(type_key(answer["type"]) == each.type.key and answer["fields"]
                             for each in self.by_start.values())
        return "wrong" if is_logged_type and not is_in_stack else None

    def read_trace(self, trace):
        previous = None
        for pc, accesses, message in (match.groups() for match in EVENT.finditer(trace)):
            if message:
                self.read_log(*message.split("\t"))
            if message or self.bias is None:
                continue
            pc = int(pc, 16) - self.bias
            repeats, previous = pc == previous, pc
            for operand, answer in enumerate(self.answers.get(pc, ())):
                sorts = "LM" if answer["read"] else "SM"
                found = re.search(rf"[{sorts}] (\w+),(\d+)", accesses)
                # The answer for a repeated instruction covers all its steps.
                if not found or (repeats and int(found[2]) < answer["size"]):
                    continue
                if verdict := self.judge(answer, int(found[1], 16)):
                    self.count((pc, operand), answer, verdict, int(found[1], 16))

    def count(self, place, answer, verdict, address):
        self.executions[verdict] += 1
        self.instructions[place] = max(verdict, self.instructions.get(place, verdict),
                                       key=VERDICTS.index)
        if verdict in ("wrong", "hidden"):
            there = [f"{each.type.key}+{(address - each.start) % each.size}"
                     for each in self.by_granule[address // GRANULE]
                     if 0 <= address - each.start < each.size * each.count]
            self.faults[place] = f"{verdict}: {answer} touches {there}"
