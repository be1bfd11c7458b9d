"""Makes programs that log their objects, from the patterns in programs/objects/.

$MEMBERS(record; declaration; ...)  those members and some random ones, in a random order
$TOUCH(record, prefix)              statements that use its random members, and the variable `s`
$FUNCTION                           a random choice of linkage and inlining
"""

import random
import re

SCALARS = ["unsigned char", "unsigned short", "unsigned", "unsigned long", "unsigned long", "float"]
FUNCTIONS = ["static", "static inline", "static __attribute__((noinline))",
             "__attribute__((noinline))"]
STATEMENTS = ["{a} += s % 8;", "s += (int)({a} > 3);", "{a} = s % 5;", "if ({a} > 1) {b} = 1;",
              "{a} = {b} < 9;", "s = s * 3 + ({a} != {b});", "{a} = 0, {b} = 0;"]
WORD = re.compile(r"\$(\w+)(?:\((\w+)[;,]? ?((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?")


def generate(pattern, seed):
    chance = random.Random(seed)
    members = {}

    def random_members(record):
        """Of each, its name, type and length. A class uses them before it declares them."""
        if record not in members:
            members[record] = [(f"{record.lower()}_{i}", chance.choice(SCALARS),
                                chance.choice([0, 0, 0, 0, 3, 4]))
                               for i in range(chance.randint(2, 6))]
        return members[record]

    def use(record, prefix):
        name, _, length = chance.choice(random_members(record))
        index = chance.choice([f"s % {length}", length - 1, 0])
        return prefix + name + (f"[{index}]" if length else "")

    def expand(match):
        word, record, rest = match.groups()
        if word == "FUNCTION":
            return chance.choice(FUNCTIONS)
        if word == "TOUCH":
            return " ".join(
                chance.choice(STATEMENTS).format(a=use(record, rest), b=use(record, rest))
                for _ in range(chance.randint(1, 3)))
        declarations = [each for each in rest.split("; ") if each]
        declarations += [f"{type_} {name}" + (f"[{length}]" if length else "")
                         for name, type_, length in random_members(record)]
        chance.shuffle(declarations)
        return "".join(f"{each}; " for each in declarations)

    return WORD.sub(expand, pattern)
