"""What a program's variables hold at each line, and how a trace measures up to that.

The programs are deterministic, so gdb's run through the -O0 build gives the truth for any build,
and nothing in the source keeps a variable alive or in memory. The sources keep these rules:

- A line has one statement, and the values are those from before it runs.
- A local has an initializer, and counts from the line after its declaration, or as many lines
  later as a comment "// set N lines on" says. None counts at a function's closing brace, which an
  early return reaches too.
- The head of a loop, a lambda's first line and a brace alone are not passed just once for each run.
  There, and where the optimizer has merged passes, a value must be that of some pass.
- "// stale with COMMAND: NAME" marks where that compiler drops a store to a variable in memory, and
  leaves no sign of it in the code or the debug info. No tool can know better; see docs/vars.md.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from support import elf

RECORDER = Path(__file__).with_name("gdb_lines.py")
LOWEST_STACK_ADDRESS = 0x7000_0000_0000


def leaves(path, value):
    """The numbers and texts within a value of `dverg trace --json`."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield from leaves(f"{path}.{name}", part)
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from leaves(f"{path}[{index}]", part)
    elif value is not None:
        yield path, value


class Build:
    def __init__(self, workshop, command, source):
        self.command, self.source = command, source
        self.text = dict(enumerate((workshop / source).read_text().splitlines(), 1))
        self.path = workshop.compile(f"{command} -g -no-pie {source}",
                                     re.sub(r"\W+", "_", f"{source} {command}"))
        self.symbols = elf.symbols(self.path)
        output = self.path.with_suffix(".gdb")
        workshop.run("gdb -nx -batch", "-iex", "set auto-solib-add off", "-x", RECORDER, "-ex",
                     f"python record('{source}', '{output}', {'-O0' in command})", self.path)
        self.passes, self.stops = defaultdict(list), defaultdict(list)
        self.parameters = defaultdict(set)
        for hit in json.loads(output.read_text()):
            line = hit["line"]
            values = {path: self.pointee(value) if kind == "pointer" else value
                      for variable in hit["variables"].values()
                      if self.is_initialized(variable["declared"], line)
                      for path, kind, value in variable["leaves"]}
            if hit["starts"]:
                self.passes[line].append(values)
                self.parameters[line] |= {name for name, variable in hit["variables"].items()
                                          if variable["declared"] == 0}
            if hit["starts"] or not self.is_statement(line):
                self.stops[line].append(values)

    def is_initialized(self, declared, line):
        if declared and self.text[line] == "}":
            return False
        later = re.search(r"// set (\d+) lines on", self.text.get(declared, ""))
        return line >= declared + (int(later[1]) if later else 1)

    def is_statement(self, line):
        return not re.search(r"^\s*(for|while) |^\s*[{}];?$|\]\(.*\{$", self.text[line])

    def is_stale(self, line, path):
        return f"// stale with {self.command}: {path}" in self.text[line]

    def pointee(self, address):
        """What is the same in every build and every run."""
        if address >= LOWEST_STACK_ADDRESS:
            return "the stack"
        return next((f"{name}+{address - symbol.address}" for name, symbol in self.symbols.items()
                     if address in symbol.addresses), address)

    def extras(self, line):
        """What $vars leaves out: the elements of an array of varying length, and what a parameter
        points to, which tells more than an address on the stack."""
        passes = self.passes[line]
        if not passes:
            return {}
        starts = tuple(f"{name}[" for name in re.findall(r"(\w+)\[[a-z]+\];", "".join(
            text for text in self.text.values() if "// set" in text)))
        paths = [path for path in passes[0] if all(path in one for one in passes)
                 and (path.startswith(starts)
                      or path[0] == "*" and path[1:] in self.parameters[line])]
        return {f"extra_{number}": path for number, path in enumerate(paths)}

    def spec(self, line):
        return " ".join([f"line_{line}={self.source}:{line}", "$vars",
                         *(f"{name}={path}" for name, path in self.extras(line).items())])

    def traced(self, hit, extras):
        return {path: self.pointee(int(value, 16)) if str(value).startswith("0x") else value
                for name, whole in hit["values"].items()
                for path, value in leaves(extras.get(name, name), whole)}


class Verdict:
    """Of the trace of `build`, which is the -O0 build `truth` or an optimized one."""

    def __init__(self, truth, build, offered_lines, hits):
        self.wrong, self.miscounted, self.unread = [], [], Counter()
        self.right = self.printable = 0
        by_line = defaultdict(list)
        for hit in hits:
            line = int(hit["event"].split("_")[1])
            by_line[line].append(build.traced(hit, truth.extras(line)))
        for line, passes in sorted(truth.passes.items()):
            place, found = f"{build.source}:{line}", by_line[line]
            if truth.is_statement(line) and line in offered_lines and len(found) != len(passes):
                self.miscounted.append((place, len(passes), len(found)))
            is_aligned = truth.is_statement(line) and len(found) == len(passes)
            read = Counter()
            for index, values in enumerate(found):
                candidates = [passes[index]] if is_aligned else truth.stops[line]
                for path, value in values.items():
                    expected = [one[path] for one in candidates if path in one]
                    if value in expected:
                        read[path] += 1
                    elif expected and not build.is_stale(line, path):
                        self.wrong.append(f"{place}: {path} is {value}, not in {expected[:4]}")
            self.right += read.total()
            self._count_unread(truth, build, line, read, len(found))

    def _count_unread(self, truth, build, line, read, hits):
        exist = Counter(path for one in truth.passes[line] for path in one)
        printed = Counter(path for one in build.passes[line] for path in one)
        for path, count in (exist & printed).items():
            if path.startswith("*") and path not in truth.extras(line).values():
                continue
            # gdb stops several times in one pass of such a line.
            count = min(count, hits) if hits and not truth.is_statement(line) else count
            self.printable += count
            if read[path] < count:
                self.unread[f"{build.source}:{line}: {path}"] = count - read[path]

    @property
    def share(self):
        """Of the values that gdb prints."""
        return 1 - self.unread.total() / self.printable
