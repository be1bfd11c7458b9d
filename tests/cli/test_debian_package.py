"""The Debian package, against what dpkg and the binaries themselves say."""

import re
from pathlib import Path

import pytest

from support.command import BUILD, dverg, run
from support.source_copy import SOURCE

pytestmark = pytest.mark.xdist_group("debian_package")  # or each worker would make one


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    made = run(SOURCE / "packaging/make-deb", BUILD, tmp_path_factory.mktemp("deb"),
               env={"DPKG_DEB_COMPRESSOR_LEVEL": "0"}, timeout=300)
    return Path(made.stdout.strip())


@pytest.fixture(scope="module")
def root(package):
    run("dpkg-deb", "--raw-extract", package, package.parent / "root")
    return package.parent / "root"


@pytest.fixture(scope="module")
def binaries(root):
    return [root / "usr/bin/dverg", next(root.glob("usr/lib/**/libdverg.so.0"))]


def packages_in(package, field):
    return {each.split()[0] for each in run("dpkg-deb", "-f", package, field).stdout.split(",")}


def owners(*patterns):
    """The installed packages that have such files."""
    lines = run("dpkg-query", "--search", *patterns).stdout.splitlines()
    return {line.partition(":")[0] for line in lines if not line.startswith("diversion")}


def test_depends_on_exactly_the_needed_libraries(package, binaries):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", *binaries).stdout)
    multiarch = run("gcc", "-print-multiarch").stdout.strip()
    assert packages_in(package, "Depends") == owners(
        *(f"*/lib/{multiarch}/{library}" for library in set(needed)))


def test_suggests_the_library_that_is_loaded_on_demand(package, binaries):
    [name] = set(re.findall(rb"libdebuginfod\.so\.\d+", binaries[0].read_bytes()))
    assert owners(f"*/{name.decode()}") <= packages_in(package, "Suggests")


def test_copyright_covers_every_linked_archive(root):
    link = run("ninja", "-C", BUILD, "-t", "commands", "-s", "bin/dverg").stdout
    archives = {word for word in link.split() if word.startswith("/usr/") and word.endswith(".a")}
    assert archives
    for name in owners(*archives):
        assert name in (root / "usr/share/doc/dverg/copyright").read_text()
        assert (root / f"usr/share/doc/dverg/embedded/{name}.copyright").stat().st_size


def test_contents(root, binaries):
    assert ".symtab" not in run("readelf", "--sections", *binaries).stdout
    assert {page.suffix for page in root.glob("usr/share/man/man1/*")} == {".gz"}
    assert "ldconfig" in (root / "DEBIAN/triggers").read_text()
    name, major = (root / "DEBIAN/shlibs").read_text().split()[:2]
    assert f"soname: [{name}.so.{major}]" in run("readelf", "-d", binaries[1]).stdout
    run("md5sum", "--check", "--quiet", "DEBIAN/md5sums", cwd=root)


def test_the_command_runs(package, root):
    version = run(root / "usr/libexec/dverg/addr2line", "--version").stdout
    assert version == dverg("addr2line", "--version").stdout
    assert package.name.startswith(f"dverg_{dverg('--version').stdout.split()[1]}-")
