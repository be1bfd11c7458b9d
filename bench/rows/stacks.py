"""Unwinding and symbolizing perf recordings. dverg shows inlined frames, and perf does not."""

from functools import partial

from bench import recordings
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG


def _dverg(name: str, form: str) -> list[Command]:
    return [Command([DVERG, "stacks", recordings.recording(name), "--format", form],
                    environment={"PERF_BUILDID_DIR": str(recordings.BUILD_IDS)})]


def _against_perf(name: str, form: str) -> list[Contender]:
    perf = Command([*recordings.perf(), "script", "--no-inline", "-i", recordings.recording(name)])
    return [Contender("dverg", _dverg(name, form)), Contender("perf script", [perf])]


def _against_a_tenth(form: str) -> list[Contender]:
    return [Contender("dverg", _dverg("python-long", form)),
            Contender("dverg on a tenth", _dverg("python", form))]


_SPEEDUPS = {"folded": 10, "text": 5, "pprof": None, "json": None}

ROWS = [
    *(Row(f"stacks {form} {name}", Target(speedup), partial(_against_perf, name, form))
      for name in ("python", "build") for form, speedup in _SPEEDUPS.items()),
    *(Row(f"stacks {form} python-long", Target(speedup=0.1, extra_bytes=300e6),
          partial(_against_a_tenth, form))
      for form in ("folded", "text")),
]
