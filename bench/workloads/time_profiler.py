"""Runs a profiler's shell command, whose program writes when it began and ended to ./times.

Prints the seconds of the program's work ("work"), or from its end to the profiler's ("report").
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    figure, command = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        done = time.monotonic()
        began, ended = map(float, Path(folder, "times").read_text().split())
    print(ended - began if figure == "work" else done - ended)


main()
