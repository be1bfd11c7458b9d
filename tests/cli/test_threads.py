"""Eight threads on one module. scripts/test-full also runs these under ThreadSanitizer."""

import pytest

from support.command import BUILD, dverg, run


def check(binary, function):
    result = run(BUILD / "bin/dverg_thread_checker", binary, function, timeout=600)
    assert result.stderr == ""
    return [int(size) for size in result.stdout.split()]


@pytest.mark.parametrize("indexed", [False, True])
def test_the_c_library_with_its_compressed_debug_file(indexed):
    library = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    if indexed:
        dverg("index", library)
    assert min(check(library, "_int_malloc")) > 0


@pytest.mark.parametrize("compiler", ["g++ -O2 -g -gsplit-dwarf -gdwarf-4",
                                      "clang++-22 -O2 -g -gz -fdebug-types-section"])
def test_cpp(workshop, compiler):
    assert check(workshop.compile_units(compiler, ["shapes.cc"]), "main")[0] > 0
