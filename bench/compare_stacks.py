"""Compares the stacks of a recording with perf's, frame by frame, by module and file offset."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench import recordings
from bench.programs import DVERG

_FRAME = re.compile(r"^\t *([0-9a-f]+) (.*?)(?:\+0x[0-9a-f]+)? \((\S*)\)", re.MULTILINE)


class Stack(NamedTuple):
    sample: str  # its thread and time
    frames: list[tuple[str, str]]
    outermost: str


def parse_stacks(output: str) -> list[Stack]:
    """Reads the layout of perf script -F +pid."""
    stacks = []
    for sample in output.split("\n\n")[:-1]:
        frames = _FRAME.findall(sample)
        stacks.append(Stack(" ".join(sample.partition(":")[0].split()),
                            [(module, offset) for offset, _, module in frames],
                            frames[-1][1] if frames else ""))
    return stacks


def differing(ours: list[Stack], theirs: list[Stack]) -> tuple[int, list[tuple[Stack, Stack]]]:
    """Returns how many stacks perf completes, and those of them that differ."""
    complete = [(our, their) for our, their in zip(ours, theirs, strict=True)
                if their.outermost == "_start"]
    return len(complete), [(our, their) for our, their in complete if our[:2] != their[:2]]


def _stacks(command: Sequence[str | Path]) -> list[Stack]:
    environment = {**os.environ, "PERF_BUILDID_DIR": str(recordings.BUILD_IDS)}
    environment.pop("DEBUGINFOD_URLS", None)
    return parse_stacks(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True,
                                       env=environment).stdout)


def compare(example_count: int, required_agreement: float) -> bool:
    recording = recordings.recording("python")
    ours = _stacks([DVERG, "stacks", "--no-inlines", recording])
    theirs = _stacks([*recordings.perf(), "script", "--no-inline", "-F", "+pid", "-i", recording])
    complete, cases = differing(ours, theirs)
    agreement = 1 - len(cases) / complete
    met = agreement >= required_agreement
    print(f"stacks: {agreement:.3%} agree, {len(cases)} of the {complete} that perf completes "
          f"differ, of {len(theirs)} samples: {'met' if met else 'MISSED'}")
    for our, their in cases[:example_count]:
        print(f"  {their.sample}")
        for name, stack in ("dverg", our), ("perf ", their):
            print(f"    {name}", *(f"{Path(module).name}+{at}" for module, at in stack.frames))
    return met
