"""Keeps CPython busy for some seconds of CPU time, with C stacks about 50 frames deep.

Usage: interpreter.py SECONDS
"""

import sys
import time


def leaf(seed: int) -> int:
    words = {f"{seed * index:x}": [index, index * 0.5] for index in range(40)}
    text = " ".join(sorted(words, key=len)).upper()
    return len(repr(words)) + len(text.split()) + int(pow(seed + 3, 50)) % 7


def descend(depth: int, seed: int) -> int:
    # A call from Python to Python adds no C frame, so each level passes through a builtin.
    if depth == 0:
        return leaf(seed)
    if depth % 2:
        return sum(map(descend, [depth - 1] * 2, [seed, seed + 1]))
    return max(descend(depth - 1, seed + step) for step in range(2))


def main() -> None:
    seed = 0
    while time.process_time() < float(sys.argv[1]):
        descend(1 + seed % 3, seed)
        seed += 1


if __name__ == "__main__":
    main()
