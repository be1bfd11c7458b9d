"""Asks for probe definitions, and reads what a kernel recorded with them."""

import re

from support.command import dverg, only_line, run


def define(binary, *specs, **options):
    return dverg("probe", binary, *specs, **options)


def arguments(definition):
    return dict(word.split("=", 1) for word in definition.split()[2:])


def fetches(binary, spec, **options):
    """Returns the fetch of each argument, of a spec that has one site."""
    return arguments(only_line(define(binary, spec, **options).stdout))


def line_of(workshop, source, tag):
    lines = (workshop / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'@{tag}'))}"


def hit_counts(binary, addresses):
    """How often each address runs, as gdb counts."""
    addresses = sorted(addresses)
    commands = [part for number, address in enumerate(addresses, 1)
                for part in ("-ex", f"break *{address}", "-ex", f"ignore {number} 9999")]
    listing = run("gdb", "-nx", "-batch", "--readnever", *commands, "-ex", "run",
                  "-ex", "info breakpoints", binary, env={"DEBUGINFOD_URLS": ""}).stdout
    counts = [re.search(r"already hit (\d+)", each)
              for each in re.split(r"\n\d+ +breakpoint", listing)[1:]]
    return {address: int(count[1]) if count else 0
            for address, count in zip(addresses, counts, strict=True)}


def hits(trace):
    """Returns the event and the printed values of each line of tracefs's `trace`."""
    return [(event, dict(word.split("=", 1) for word in values.split()))
            for event, values in re.findall(r"\d: (\w+): \([^)]*\)(.*)", trace)]
