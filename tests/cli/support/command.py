"""Runs dverg and other programs."""

import json
import os
import subprocess
from pathlib import Path

BUILD = Path(__file__).resolve().parents[3] / os.environ.get("DVERG_BUILD_DIR", "build")
DVERG = BUILD / "bin/dverg"
STAND_INS = BUILD / "libexec/dverg"
TIMEOUT_SECONDS = 60


def run(*command, stdin="", status=0, cwd=None, env=None, timeout=TIMEOUT_SECONDS):
    """Runs a command, which must exit with `status` unless that is None. `env` adds variables."""
    result = subprocess.run([str(part) for part in command], input=stdin, cwd=cwd,
                            env={**os.environ, **(env or {})}, capture_output=True,
                            encoding="utf-8", errors="backslashreplace", timeout=timeout)
    assert status in (None, result.returncode), f"{result.args}:\n{result.stderr}"
    assert result.returncode >= 0, f"{result.args} was killed:\n{result.stderr}"
    return result


def dverg(*arguments, **options):
    return run(DVERG, *arguments, **options)


def json_lines(result):
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def address_lines(addresses):
    """Makes one line of each number or text, such as symbol+offset."""
    return "".join(f"{each:#x}\n" if isinstance(each, int) else f"{each}\n" for each in addresses)


def symbolize(binary, addresses, *flags, **options):
    """Returns the JSON answer for each address."""
    answers = json_lines(dverg("symbolize", "--json", *flags, binary,
                               stdin=address_lines(addresses), **options))
    assert len(answers) == len(addresses)
    return answers


def functions(answer):
    return [frame["function"] for frame in answer["frames"]]


def only_line(text):
    lines = text.splitlines()
    assert len(lines) == 1, text
    return lines[0]
