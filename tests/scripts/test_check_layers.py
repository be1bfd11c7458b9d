"""The layer check accepts includes that point down the layers and names every other one."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / "scripts/check_layers.py"


def check(root, file, include):
    path = root / file
    path.parent.mkdir(parents=True)
    path.write_text(f"#pragma once\n#include {include}\n")
    return subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)


@pytest.mark.parametrize("file, include", [
    ("src/dwarf/unit.cc", '"dwarf/unit.h"'),
    ("src/dwarf/unit.cc", '"base/cursor.h"'),
    ("src/dwarf/unit.cc", '"dverg/error.h"'),
    ("src/dwarf/unit.cc", "<absl/container/flat_hash_map.h>"),
    ("include/dverg/module.h", '"dverg/error.h"'),
    ("include/dverg/module.h", "<string_view>"),
])
def test_accepts(tmp_path, file, include):
    result = check(tmp_path, file, include)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("file, include, reason", [
    ("src/elf/file.cc", '"dwarf/unit.h"', "elf may not use dwarf"),
    ("src/elf/file.cc", "<dwarf/unit.h>", "elf may not use dwarf"),
    ("src/dwarf/unit.h", '"code/decoder.h"', "dwarf may not use code"),
    ("src/elf/file.cc", '"elf/../dwarf/unit.h"', "relative path"),
    ("src/engine/module.cc", '"cli/output.h"', "layer/file.h"),
    ("include/dverg/module.h", '"base/cursor.h"', "public header"),
    ("include/dverg/module.h", "<fmt/format.h>", "public header"),
    ("include/dverg/module.h", "<elf.h>", "public header"),
])
def test_refuses(tmp_path, file, include, reason):
    result = check(tmp_path, file, include)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{file}:2: ")
    assert reason in result.stderr


def test_refuses_a_folder_that_is_no_layer(tmp_path):
    result = check(tmp_path, "src/misc/util.h", "<vector>")
    assert result.returncode == 1
    assert "not in a layer" in result.stderr
