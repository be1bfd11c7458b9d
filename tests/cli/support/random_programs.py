"""Seeded C programs that keep more values alive than there are registers."""

import itertools
import random

PRELUDE = """#include <stdlib.h>
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
typedef unsigned long word;
struct two { word first, second; };
volatile word seed = 0x13579bdf2468ace1, sink;
volatile int yes = 1, no;
APART void use(word value) {
  sink = value;
  __asm__ volatile("xor %%eax, %%eax;"
                   ".irp r,rdi,rsi,rdx,rcx,r8,r9,r10,r11; mov %%rax, %%\\\\r; .endr"
                   ::: "rax", "rdi", "rsi", "rdx", "rcx", "r8", "r9", "r10", "r11", "memory");
}
static __attribute__((noinline)) void mild(word value) {
  sink = value;
}
APART word times(int factor) {
  return seed * factor;
}
APART void escape(const void *pointer) {
  __asm__ volatile("" :: "r"(pointer) : "memory");
}"""
TYPES = 5 * ["word"] + ["int", "short", "struct two"]
LINKAGES = ["APART", "APART", "static inline", "static __attribute__((noinline))"]
BLOCKS = ["if (yes) {", "if (no) {", "for (int i = 0; i <= yes; ++i) {"]


class _Writer:
    """A variable is a pair of its number and its type."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count(3, 2)
        self.functions = []
        self.lines = [PRELUDE]

    def variable(self):
        return next(self.numbers), self.random.choice(TYPES)

    def word(self, number, visible):
        chance = self.random.random()
        words = [other for other, kind in visible if kind == "word"]
        if chance < 0.3:
            return f"times({number})"
        if chance < 0.5 and words:
            other = self.random.choice(words)
            return f"v{other} + seed * {number - other}"
        return f"seed * {number}"

    def value(self, number, kind, visible):
        if kind != "struct two":
            return self.word(number, visible)
        return f"(struct two){{{self.word(number, visible)}, {self.word(number + 1, visible)}}}"

    def sum(self, visible, most):
        return " + ".join(
            f"v{number}" + (self.random.choice([".first", ".second"]) if "two" in kind else "")
            for number, kind in self.random.choices(visible, k=self.random.randint(1, most)))

    def call(self, function, visible):
        name, parameters = function
        return f"sink = {name}({', '.join(self.value(*each, visible) for each in parameters)});"

    def block(self, visible, depth, length):
        visible = list(visible)
        for _ in range(length):
            chance = self.random.random()
            if chance < 0.3:
                number, kind = self.variable()
                self.lines.append(f"{kind} v{number} = {self.value(number, kind, visible)};")
                visible.append((number, kind))
            elif chance < 0.55:
                self.lines.append(f"{self.random.choice(['use', 'mild'])}({self.sum(visible, 4)});")
            elif chance < 0.65:
                self.lines.append(f"sink = {self.sum(visible, 1)};")
            elif chance < 0.72:
                self.lines.append(f"escape(&v{self.random.choice(visible)[0]});")
            elif chance < 0.78 and self.functions and depth == 0:
                self.lines.append(self.call(self.random.choice(self.functions[:3]), visible))
            elif chance < 0.82:
                self.lines += ["if (no)", f"return {self.sum(visible, 1)};"]
            elif depth < 2:
                self.lines.append(self.random.choice(BLOCKS))
                self.block(visible, depth + 1, self.random.randint(1, 5))
                self.lines.append("}")
        return visible

    def function(self):
        name = f"f{len(self.functions)}"
        parameters = [self.variable() for _ in range(self.random.randint(1, 9))]
        declared = ", ".join(f"{kind} v{number}" for number, kind in parameters)
        self.lines.append(f"{self.random.choice(LINKAGES)} word {name}({declared}) {{")
        visible = self.block(parameters, 0, self.random.randint(3, 14))
        self.lines += [f"return {self.sum(visible, 8)};", "}"]
        self.functions.append((name, parameters))


def named_values(seed):
    """Its variables hold what tests/variables/checker expects of their names."""
    writer = _Writer(seed)
    for _ in range(10):
        writer.function()
    calls = [writer.call(function, []) for function in writer.functions]
    return "\n".join([*writer.lines, "int main(void) {", *calls, "_Exit(0);", "}\n"])
