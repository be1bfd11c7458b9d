"""The fuzz targets, run over their seeds without a fuzzer."""

import shutil

import pytest

from support import elf, fuzz_seeds
from support.command import BUILD, run

FUZZER = BUILD / "bin/dverg_fuzz"
pytestmark = pytest.mark.xdist_group("fuzz")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return fuzz_seeds.prepare(tmp_path_factory.mktemp("fuzz"))


def answers(programs, target, files):
    output = run(FUZZER, f"--target={target}", *files, cwd=programs.folder.parent).stdout
    return list(map(int, output.split()))


def test_each_target_has_seeds():
    assert fuzz_seeds.step_counts(FUZZER).keys() == fuzz_seeds.MAKERS.keys()


@pytest.mark.parametrize("target", fuzz_seeds.MAKERS)
def test_each_seed_and_each_step_gives_answers(programs, target):
    seeds = fuzz_seeds.write(programs, target, fuzz_seeds.step_counts(FUZZER)[target])
    table = [answers(programs, target, files) for files in seeds]
    assert table and all(map(any, table)) and all(map(any, zip(*table))), table


def test_files_outside_the_folder_are_missing(programs, tmp_path):
    inside = programs / "probed"
    outside = shutil.copy(inside, tmp_path)
    address = elf.symbols(inside)["walk"].address + 1
    logs = []
    for path in (inside, outside, f"{programs.folder}{'/..' * len(inside.parts)}{outside}"):
        logs.append(tmp_path / f"{len(logs)}.log")
        logs[-1].write_text(f"\0{path}(+{address:#x})[0x55d0]\n")
    assert [count != 0 for count in answers(programs, "logs", logs)] == [True, False, False]
