"""perf recordings of real programs. Each is made on first use and kept with the other inputs."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import inputs, wide_inputs
from bench.programs import ROOT, peer

FOLDER = inputs.CACHE / "recordings"
# perf copies each sampled binary here, so a recording outlives an upgrade of the system.
BUILD_IDS = FOLDER / "build-ids"
_BUILT_SOURCES = ["base/error.cc", "base/json.cc", "base/parallel.cc", "base/output_file.cc",
                  "elf/file.cc", "dwarf/unit.cc"]


def recording(name: str) -> Path:
    path = FOLDER / f"{name}.data"
    if not path.exists():
        print(f"Recording {path}", file=sys.stderr)
        BUILD_IDS.mkdir(parents=True, exist_ok=True)
        frequency, workload = _RECIPES[name]()
        unfinished = path.with_suffix(".partial")
        unfinished.unlink(missing_ok=True)
        subprocess.run([*perf(), "record", "--quiet", "-e", "cpu-clock:u", "-F", str(frequency),
                        "--call-graph", "dwarf,16384", "-m", "32M" if os.getuid() == 0 else "512K",
                        "-o", unfinished, "--", *workload], check=True, cwd=FOLDER)
        unfinished.rename(path)
    return path


def perf() -> list[str | Path]:
    return [peer("perf"), "--buildid-dir", BUILD_IDS]


def _python(seconds: int) -> tuple[int, list[str | Path]]:
    return 5000, [inputs.binary("python").resolve(), "-I", "-S",
                  ROOT / "bench/workloads/interpreter.py", str(seconds)]


def _build() -> tuple[int, list[str | Path]]:
    sources = FOLDER / "sources"
    sources.write_text("".join(f"{ROOT}/src/{source}\n" for source in _BUILT_SOURCES))
    return 2500, ["xargs", "--arg-file", sources, r"--delimiter=\n", "-n1", "-P2", peer("g++"),
                  "-std=c++20", "-O2", f"-I{ROOT}/src", f"-I{ROOT}/include", "-c", "-o", os.devnull]


def _rust() -> tuple[int, list[str | Path]]:
    return 5000, [wide_inputs.binary("rust")]


def _go() -> tuple[int, list[str | Path]]:
    sources = (wide_inputs.GO_SOURCE / "encoding/xml").glob("*.go")
    return 5000, [wide_inputs.binary("go"), "-p", "xml", "-o", FOLDER / "xml.o",
                  *(source for source in sources if not source.stem.endswith("_test"))]


_RECIPES: dict[str, Callable[[], tuple[int, list[str | Path]]]] = {
    "python": partial(_python, 4),
    "python-long": partial(_python, 40),
    "build": _build,
    "rust": _rust,
    "go": _go,
}
