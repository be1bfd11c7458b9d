"""The unwinder alone: the time for a frame, with samples in memory and warm caches."""

from functools import partial

from bench import recordings
from bench.harness import Command, Contender, Row, Target
from bench.programs import target


def _walk(name: str) -> list[Contender]:
    command = Command([target("walk_samples"), recordings.recording(name)], times_itself=True,
                      environment={"PERF_BUILDID_DIR": str(recordings.BUILD_IDS)})
    return [Contender("dverg", [command])]


ROWS = [Row("unwind frame python", Target(seconds=20e-9), partial(_walk, "python")),
        Row("unwind frame build", Target(), partial(_walk, "build"))]
