"""Lets an interpreter import the Python package of the build under test."""

from support.command import BUILD, run
from support.source_copy import SOURCE, cmake_setting


def environment():
    """An interpreter that was built without sanitizers needs their runtime before all else."""
    variables = {"PYTHONPATH": f"{BUILD}/python:{SOURCE}/tests/cli"}
    sanitizers = cmake_setting("DVERG_SANITIZE")
    for sanitizer, runtime in (("address", "libasan.so"), ("thread", "libtsan.so")):
        if sanitizer in sanitizers:
            path = run("g++", f"-print-file-name={runtime}").stdout.strip()
            variables |= {"LD_PRELOAD": f"{path} libstdc++.so.6", "ASAN_OPTIONS": "detect_leaks=0"}
    return variables
