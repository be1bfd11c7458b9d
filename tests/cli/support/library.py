"""Builds and runs programs that use the shared library."""

import functools
import re
from pathlib import Path

from support.command import BUILD, run
from support.source_copy import cmake_setting

ROOT = Path(__file__).resolve().parents[3]
INCLUDE = ROOT / "include"
FOLDER = BUILD / "lib"
LIBRARY = FOLDER / "libdverg.so"
LINK = [f"-L{FOLDER}", f"-Wl,-rpath,{FOLDER}", "-ldverg"]
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]


@functools.cache
def sanitizers():
    return cmake_setting("DVERG_SANITIZE")


def build(source, program, compiler="gcc -std=c99", include=INCLUDE):
    sanitize = [f"-fsanitize={sanitizers()}"] if sanitizers() else []
    run(*compiler.split(), *STRICT, *sanitize, "-g", "-no-pie", f"-I{include}", source, *LINK,
        "-o", program)
    return program


def runtime_environment():
    """For a program that was linked without the runtime of the library's sanitizer."""
    runtime = re.search(r"lib[at]san\S* => (\S+)", run("ldd", LIBRARY).stdout)
    return {"LD_PRELOAD": runtime[1], "ASAN_OPTIONS": "detect_leaks=0"} if runtime else {}


def c_declarations():
    """Maps each function of the C headers to its result type and its parameters."""
    text = "".join(path.read_text() for path in sorted(INCLUDE.glob("dverg/c/*.h")))
    found = re.findall(r"^(?:DVERG_API )?(\w[\w *]*?)\s+(dverg_\w+)\(([^;]*)\);", text, re.M)
    return {name: (result, [] if parameters == "void" else parameters.split(","))
            for result, name, parameters in found}
