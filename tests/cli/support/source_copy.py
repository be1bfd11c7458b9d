"""Builds dverg from a copy of its source, as a user would, without compiling it all again.

    url = make_repository(tmp_path / "dverg")
    run("pip", "install", f"git+{url}", env=build_environment(), timeout=BUILD_TIMEOUT_SECONDS)
"""

import os
import re
import sys
from pathlib import Path

from support.command import BUILD, run

SOURCE = Path(__file__).resolve().parents[3]
BRANCH = "main"
# No object of a build with sanitizers fits, so there everything is compiled.
BUILD_TIMEOUT_SECONDS = 3600


def make_repository(folder):
    """Commits the working tree, but for what git ignores, to a new repository. Returns its URL."""
    run("git", "init", "--quiet", f"--initial-branch={BRANCH}", folder)
    if BUILD.is_relative_to(SOURCE):
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/exclude").write_text(f"/{BUILD.relative_to(SOURCE)}/\n")
    run("git", f"--git-dir={folder}/.git", f"--work-tree={SOURCE}", "add", "--all", cwd=SOURCE)
    run("git", "-c", "user.name=dverg", "-c", "user.email=tests@dverg.invalid", "commit", "--quiet",
        "--message=Copy the working tree", cwd=folder)
    run("git", "checkout", "--quiet", "--", ".", cwd=folder)
    return folder.as_uri()


def cmake_setting(name, build=BUILD):
    return re.search(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M)[1]


def build_environment():
    """Variables with which a new CMake build reuses the objects of the build under test."""
    launcher = [sys.executable, "-IS", Path(__file__).with_name("reuse_objects.py"), BUILD]
    return {"CXX": cmake_setting("CMAKE_CXX_COMPILER"),
            "CMAKE_CXX_COMPILER_LAUNCHER": ";".join(map(str, launcher)),
            "CMAKE_GENERATOR": "Ninja",
            "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())}
