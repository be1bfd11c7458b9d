"""The installed tree, and projects that use the library from there or from its source."""

import json
import os
import shlex
from pathlib import Path

import pytest

from support import source_copy
from support.command import BUILD, dverg, json_lines, run
from support.source_copy import SOURCE, cmake_setting
from support.workshop import PROGRAMS

pytestmark = pytest.mark.xdist_group("install")  # or each worker would install

CONSUMER = PROGRAMS / "consumer"


def version():
    return dverg("--version").stdout.split()[1]


def sanitizer_flags():
    sanitizers = cmake_setting("DVERG_SANITIZE")
    return [f"-fsanitize={sanitizers}"] if sanitizers else []


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged under DESTDIR for one prefix, and then moved to another."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first", env={"DESTDIR": f"{folder}/s"})
    assert not (folder / "first").exists()
    return Path(f"{folder}/s{folder}/first").rename(folder / "moved here")


def configure(build, language, *settings, **options):
    environment = {**source_copy.build_environment(), "LDFLAGS": " ".join(sanitizer_flags())}
    return run("cmake", "-S", CONSUMER, "-B", build, f"-DLANGUAGE={language}", *settings,
               env=environment, **options)


def compile_all(build):
    run("cmake", "--build", build, timeout=source_copy.BUILD_TIMEOUT_SECONDS)


def assert_prints_version(program, **options):
    assert run(program, **options).stdout == f"{version()}\n"


def assert_names_main(program):
    symbols = [line.split() for line in run("nm", program).stdout.splitlines()]
    [address] = [words[0] for words in symbols if words[-1] == "main"]
    assert run(program, address).stdout == "main\n"


def test_nothing_refers_to_another_place(prefix):
    places = [str(SOURCE), str(BUILD), str(prefix.parent)]
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
        if path.suffix in (".cmake", ".pc"):
            assert not [place for place in places if place in path.read_text()], path
    for binary in (prefix / "bin/dverg", *prefix.glob("lib*/**/libdverg.so")):
        assert "PATH)" not in run("readelf", "--dynamic", binary).stdout


def test_what_is_installed(prefix):
    assert files_under(prefix / "bin") == {"dverg"}
    assert files_under(prefix / "include") == files_under(SOURCE / "include")
    assert files_under(prefix / "share/man") == files_under(BUILD / "share/man")
    assert {"bash-completion/completions/dverg", "man/man1/dverg.1", "doc/dverg/LICENSE",
            "doc/dverg/docs/install.md"} <= files_under(prefix / "share")


def test_profile(prefix, workshop):
    program = workshop.compile("gcc -O2 -g consumer/spin.c")
    run(prefix / "bin/dverg", "profile", "--event", "cpu-clock", "--", program,
        cwd=workshop.folder)
    assert "<html" in (workshop / "dverg-profile.html").read_text()
    run(prefix / "bin/dverg", "profile", "--event", "cpu-clock", "--format", "folded", "-o",
        "folded", "--", program, cwd=workshop.folder)
    assert ";main;spin" in (workshop / "folded").read_text()


def test_symbolize_and_stand_ins(prefix, scales):
    [answer] = json_lines(run(prefix / "bin/dverg", "symbolize", "--json", scales, "weigh"))
    assert answer["frames"][-1]["function"] == "weigh"
    stand_ins = prefix / "libexec/dverg"
    assert run(stand_ins / "addr2line", "-fe", scales, answer["address"]).stdout[:6] == "weigh\n"
    assert run(stand_ins / "llvm-symbolizer", "-e", scales, answer["address"]).stdout[:6] == \
        "weigh\n"
    assert run(stand_ins / "pahole", "--version").stdout == dverg("pahole", "--version").stdout


def test_find_package_from_c(prefix, tmp_path):
    configure(tmp_path, "C", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED={version()}")
    compile_all(tmp_path)
    assert_prints_version(tmp_path / "version")
    assert f"{prefix}/" in run("ldd", tmp_path / "version").stdout


def test_find_package_from_cpp(prefix, tmp_path):
    configure(tmp_path, "CXX", f"-DCMAKE_PREFIX_PATH={prefix}")
    compile_all(tmp_path)
    assert_names_main(tmp_path / "own_name")


def test_find_package_through_a_linked_folder(prefix, tmp_path):
    """As with /lib, which is a link to usr/lib."""
    for folder in prefix.glob("lib*"):
        (tmp_path / folder.name).symlink_to(folder)
    configure(tmp_path / "build", "C", f"-DCMAKE_PREFIX_PATH={tmp_path}")
    compile_all(tmp_path / "build")
    assert_prints_version(tmp_path / "build/version")


def test_find_package_refuses_another_version(prefix, tmp_path):
    result = configure(tmp_path, "C", f"-DCMAKE_PREFIX_PATH={prefix}", "-DWANTED=0.0", status=1)
    assert f"version: {version()}" in result.stderr


def test_pkg_config(prefix, tmp_path):
    [description] = prefix.glob("**/dverg.pc")

    def ask(*flags):
        answer = run("pkg-config", *flags, "dverg", env={"PKG_CONFIG_PATH": description.parent})
        return shlex.split(answer.stdout)

    assert ask("--modversion") == [version()]
    run("gcc", "-std=c99", CONSUMER / "version.c", *ask("--cflags", "--libs"), *sanitizer_flags(),
        "-o", tmp_path / "version")
    assert_prints_version(tmp_path / "version", env={"LD_LIBRARY_PATH": description.parents[1]})


def test_fetch_content(tmp_path):
    build = tmp_path / "build"
    url = source_copy.make_repository(tmp_path / "dverg")
    configure(build, "C", f"-DURL={url}", f"-DDVERG_SANITIZE={cmake_setting('DVERG_SANITIZE')}")
    compile_all(build)
    assert_prints_version(build / "version")

    assert cmake_setting("CMAKE_BUILD_TYPE", build) == ""
    assert not (build / "compile_commands.json").exists()
    linked = [path for path in (build / "_deps/dverg-build").rglob("*")
              if path.is_file() and os.access(path, os.X_OK) and "CMakeFiles" not in path.parts]
    assert {path.resolve().name for path in linked} == {f"libdverg.so.{version()}"}
    run("cmake", "--install", build, "--prefix", tmp_path / "alone")
    assert files_under(tmp_path / "alone") == {"bin/version"}

    configure(build, "C;CXX", "-DDVERG_INSTALL=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    compile_all(build)
    assert_names_main(build / "own_name")
    run("cmake", "--install", build, "--prefix", tmp_path / "with")
    assert list(tmp_path.glob("with/**/libdverg.so.0"))

    flags = {Path(entry["file"]).name: entry["command"].split(" -o ")[0].split()[1:]
             for entry in json.loads((build / "compile_commands.json").read_text())}
    include = f"-I{build}/_deps/dverg-src/include"
    assert flags["version.c"] == [include]
    assert flags["own_name.cc"] == [include, "-std=gnu++20"]
    assert "-O2" in flags["arena.cc"]
