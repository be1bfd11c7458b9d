"""Attributing a recording to fields, and what following a suggested order gains."""

import subprocess
from functools import partial

from bench import recordings
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, DVERG, ROOT, peer


def _against_stacks(name: str) -> list[Contender]:
    return [Contender(f"dverg {verb}",
                      [Command([DVERG, verb, recordings.recording(name)],
                               environment={"PERF_BUILDID_DIR": str(recordings.BUILD_IDS)})])
            for verb in ("fields", "stacks")]


def _particles(name: str, *flags: str) -> Contender:
    program = BUILD / "bench" / f"particles-{name}"
    program.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([peer("gcc"), "-O2", *flags, ROOT / "examples/particles.c", "-o", program],
                   check=True)
    return Contender(name, [Command([program])])


ROWS = [
    *(Row(f"fields {name}", Target(speedup=0.5), partial(_against_stacks, name))
      for name in ("python", "build")),
    Row("fields example", Target(speedup=1.2),
        lambda: [_particles("reordered", "-DREORDERED"), _particles("original")]),
]
