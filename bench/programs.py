"""The programs that the benchmarks run: dverg, its peers, and the helpers in tools/."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("DVERG_BUILD_DIR", "build")
DVERG = BUILD / "bin/dverg"


def peer(name: str) -> Path:
    """Returns the full path of a peer, so that no timing includes a search of PATH."""
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not installed: run scripts/install-packages bench")
    return Path(path)


@functools.cache
def tool(name: str) -> Path:
    """Compiles tools/NAME.cc and returns the program."""
    source = ROOT / f"bench/tools/{name}.cc"
    program = BUILD / "bench" / name
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        # Static, because a tool's start-up time and memory are a floor under what it measures.
        subprocess.run(["g++", "-std=c++20", "-O2", "-static", source, "-o", program], check=True)
    return program


@functools.cache
def target(name: str) -> Path:
    """Builds one of the tools that use the library, and returns the program."""
    subprocess.run(["cmake", "--build", BUILD, "--target", name], stdout=sys.stderr, check=True)
    return BUILD / "bin" / name


def environment(cache: Path) -> dict[str, str]:
    """Returns an environment in which no program finds an index, a cache or a server."""
    inherited = {key: value for key, value in os.environ.items() if key != "DEBUGINFOD_URLS"}
    return {**inherited, "XDG_CACHE_HOME": str(cache)}
