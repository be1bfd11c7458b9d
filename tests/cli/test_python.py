"""The Python package: its own tests, its stubs, and installing it with pip."""

import re
import sys

import pytest
from support import source_copy
from support.command import BUILD, dverg, run
from support.python_package import environment
from support.source_copy import BUILD_TIMEOUT_SECONDS, SOURCE
from support.stepper import IS_WIDE

EXAMPLE = SOURCE / "examples/inlined_bytes.py"


def test_interface():
    result = run(sys.executable, "-X", "dev", "-m", "pytest", "-q", "tests/python", cwd=SOURCE,
                 env=environment(), status=None, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def test_stub_describes_the_extension(tmp_path):
    result = run(sys.executable, "-m", "mypy.stubtest", "dverg._core", cwd=tmp_path, status=None,
                 env={**environment(), "MYPYPATH": f"{BUILD}/python"}, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def check_example(python, scales, env):
    rows = [line.split() for line in run(python, EXAMPLE, scales, env=env).stdout.splitlines()]
    sizes = {function: int(size) for size, function, _ in rows}
    assert set(sizes) == {"clamp", "scale"}
    assert sizes["clamp"] >= 3 * 4  # three copies, each with a mark
    assert all(file.endswith("scale.h") for _, _, file in rows)


def test_example(scales):
    check_example(sys.executable, scales, environment())


@pytest.mark.parametrize("way", ["git", "folder", *(["sdist"] if IS_WIDE else [])])
def test_pip_install(tmp_path, scales, way):
    copy = tmp_path / "source"
    url = source_copy.make_repository(copy)
    source = f"git+{url}" if way == "git" else "."
    if way == "sdist":
        hook = f"import cmake_backend; print(cmake_backend.build_sdist({str(tmp_path)!r}))"
        made = run(sys.executable, "-c", hook, cwd=copy, env={"PYTHONPATH": "python/backend"})
        source = tmp_path / made.stdout.strip()
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", source, cwd=copy,
        env=source_copy.build_environment(), timeout=BUILD_TIMEOUT_SECONDS)
    assert run("git", "status", "--porcelain", cwd=copy).stdout == ""
    copy.rename(tmp_path / "moved")

    check_example(python, scales, {"PYTHONPATH": ""})
    script = ("import dverg, importlib.metadata as m; print(dverg.__version__, m.version('dverg'));"
              "print(*m.files('dverg'))")
    versions, files = run(python, "-I", "-c", script).stdout.splitlines()
    assert versions.split() == 2 * re.findall(r"\d+\.\d+\.\d+", dverg("--version").stdout)
    assert {"dverg/py.typed", "dverg/_core.pyi"} <= set(files.split())
