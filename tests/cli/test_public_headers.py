"""The headers of include/dverg, as a user includes them."""

import pytest

from support.command import run
from support.library import INCLUDE

HEADERS = sorted((INCLUDE / "dverg").glob("*.h"))


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_they_compile_together(compiler):
    source = "".join(f"#include <dverg/{header.name}>\n" for header in HEADERS)
    run(compiler, "-std=c++20", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only",
        f"-I{INCLUDE}", "-xc++", "-", stdin=source)


def test_each_states_ownership_and_thread_safety():
    texts = {header.name: header.read_text().lower() for header in HEADERS}
    silent = [name for name, text in texts.items()
              if "ownership" not in text or "threads" not in text]
    assert silent == ["export.h"]
