"""A compiler launcher for builds of a copy of the working tree.

Usage: reuse_objects.py BUILD COMPILER ARGUMENT...

If BUILD compiled the same text with the same compiler and flags, its object is copied. Anything
else is compiled. Unlike ccache, this works wherever the copy and its build folder lie.
"""

import json
import os
import shlex
import sys


def value_of(option, command):
    return command[command.index(option) + 1]


def recipe(command):
    """What decides the object: the compiler, the flags without the tree's place, and the text."""
    roots = [word[2:-len("/include")] for word in command
             if word.startswith("-I") and os.path.isfile(f"{word[2:]}/dverg/export.h")]
    flags = []
    words = iter(command[1:])
    for word in words:
        if word in ("-c", "-o", "-MT", "-MF"):
            next(words)
        elif word not in ("-MD", "-Werror"):
            flags.append(word.replace(roots[0], "") if roots else word)
    with open(value_of("-c", command), "rb") as source:
        return os.path.realpath(command[0]), flags, source.read()


def finished_object(build, command):
    name = os.path.basename(value_of("-c", command))
    with open(f"{build}/compile_commands.json") as entries:
        namesakes = [each for each in json.load(entries) if each["file"].endswith(f"/{name}")]
    for entry in namesakes:
        earlier = shlex.split(entry["command"])
        path = os.path.join(entry["directory"], value_of("-o", earlier))
        if os.path.isfile(path) and recipe(earlier) == recipe(command):
            return path
    return None


def main(build, *command):
    path = finished_object(build, command)
    if path is None:
        os.execvp(command[0], command)
    with open(path, "rb") as source, open(value_of("-o", command), "wb") as target:
        target.write(source.read())


if __name__ == "__main__":
    main(*sys.argv[1:])
