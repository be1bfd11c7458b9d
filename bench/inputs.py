"""Real binaries from Debian's packages, unpacked into a cache folder and never installed.

An input is fetched on first use and kept until its cache folder is deleted, so figures taken on
one machine stay comparable when Debian publishes a newer version.
"""

import fcntl
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dverg-inputs"
ADDRESS_COUNT = 100_000

# .debug_info is 363 MB in ceph, and 155 MB in vmlinux.
CEPH_PER_VMLINUX = 363 / 155


def binary(name: str) -> Path:
    """Returns the path of the named input, fetching it if need be."""
    path = CACHE / name
    if not path.exists():
        source = _RECIPES[name]()
        path.unlink(missing_ok=True)
        path.symlink_to(source.relative_to(CACHE))
    return path


def with_code(name: str) -> list[str | Path]:
    """Returns the arguments that give dverg the input's code as well as its debug info."""
    debug = binary(name)
    if not name.startswith("ceph"):
        return [debug]
    return [unpacked("ceph-osd") / "usr/bin/ceph-osd", "--debug-file", debug]


def addresses(name: str) -> Path:
    """Returns a file of uniformly random code addresses of the input, the same on every run."""
    path = CACHE / f"{name}.addresses"
    if not path.exists():
        sections = code_sections(binary(name))
        generator = random.Random(1)
        chosen = generator.choices(sections, weights=[len(s) for s in sections], k=ADDRESS_COUNT)
        partial = path.with_suffix(".partial")
        partial.write_text("".join(f"{generator.choice(section):#x}\n" for section in chosen))
        partial.rename(path)
    return path


def modules() -> list[Path]:
    """Returns the modules of vmlinux, in a fixed order."""
    binary("vmlinux")
    return sorted((CACHE / "modules").rglob("*.ko"))


def kernel_package() -> Path:
    """Returns the unpacked package of Debian's cloud kernel, which the tests boot in QEMU."""
    link = CACHE / "kernel-package"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "kernel-package.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run side by side
        if not link.exists():
            root = unpacked(_kernel_behind("linux-image-cloud-amd64"))
            link.unlink(missing_ok=True)
            link.symlink_to(root.relative_to(CACHE))
    return link


def kernel_headers() -> tuple[Path, Path]:
    """Returns the source and object folders for building modules of `kernel_package`."""
    release = kernel_package().resolve().name.removeprefix("linux-image-")
    root = CACHE / f"kernel-headers-{release}"
    objects = f"linux-headers-{release}"
    source = objects.removesuffix("cloud-amd64") + "common"
    with open(CACHE / "kernel-package.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            # They link to each other, so they share a root.
            partial = root.with_name(f"{root.name}.partial")
            for package in (objects, source, f"linux-kbuild-{'.'.join(release.split('.')[:2])}"):
                output("dpkg", "-x", _download(package), partial)
            partial.rename(root)
    return root / "usr/src" / source, root / "usr/src" / objects


def kernel_script(name: str) -> Path:
    """Returns a file of the scripts folder of the kernel's source."""
    path = CACHE / "kernel-scripts" / name
    if not path.exists():
        package = re.findall(r"Depends: (\S+)", output("apt-cache", "depends", "linux-source"))[0]
        path.parent.mkdir(exist_ok=True)
        output("tar", "-xf", unpacked(package) / f"usr/src/{package}.tar.xz", "-C", path.parent,
               "--strip-components=2", "--occurrence", f"{package}/scripts/{name}")
    return path


def output(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, cwd="/",
                            env={**os.environ, "LC_ALL": "C"})
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def code_sections(path: Path) -> list[range]:
    table = output("readelf", "--sections", "--wide", path)
    row = r"\b([0-9a-f]{16}|[0-9a-f]{8}) [0-9a-f]+ ([0-9a-f]+) [0-9a-f]{2} +\w*X"
    return [range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size in re.findall(row, table)]


def _download(package: str) -> Path:
    downloads = CACHE / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    # The line reads: 'URI' FILE SIZE HASH.
    _, file_name, size, _ = output("apt-get", "download", "--print-uris", package).split()
    archive = downloads / file_name
    if not archive.exists() or archive.stat().st_size != int(size):
        print(f"Downloading {file_name} ({int(size) >> 20} MB) to {downloads}", file=sys.stderr)
        subprocess.run(["apt-get", "download", "-q", package], cwd=downloads, check=True,
                       stdout=sys.stderr)
    return archive


def unpacked(package: str) -> Path:
    root = CACHE / "packages" / package
    if not root.exists():
        archive = _download(package)
        print(f"Unpacking {archive.name}", file=sys.stderr)
        partial = root.with_name(f"{package}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        subprocess.run(["dpkg", "-x", archive, partial], check=True)
        partial.rename(root)
    return root


def _python() -> Path:
    return unpacked("python3.11-dbg") / "usr/bin/python3.11d"


def _kernel_behind(metapackage: str) -> str:
    dependencies = output("apt-cache", "depends", metapackage)
    return str(re.findall(r"Depends: (linux-image-\S+)", dependencies)[0])


def _vmlinux() -> Path:
    debug = unpacked(_kernel_behind("linux-image-cloud-amd64-dbg")) / "usr/lib/debug"
    modules = CACHE / "modules"
    modules.unlink(missing_ok=True)
    modules.symlink_to(next(debug.glob("lib/modules/*/kernel")).relative_to(CACHE))
    return next(debug.glob("boot/vmlinux-*"))


def _ceph_compressed() -> Path:
    notes = output("readelf", "--notes", unpacked("ceph-osd") / "usr/bin/ceph-osd")
    build_id = re.findall(r"Build ID: (\w+)", notes)[0]
    store = unpacked("ceph-osd-dbg") / "usr/lib/debug/.build-id"
    return store / f"{build_id[:2]}/{build_id[2:]}.debug"


def _ceph() -> Path:
    path = CACHE / "packages/ceph-osd-decompressed.debug"
    output("llvm-objcopy-22", "--decompress-debug-sections", binary("ceph-z"), path)
    return path


_RECIPES: dict[str, Callable[[], Path]] = {
    "python": _python,
    "vmlinux": _vmlinux,
    "ceph": _ceph,
    "ceph-z": _ceph_compressed,
}
NAMES = tuple(_RECIPES)
