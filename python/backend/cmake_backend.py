"""The build backend (PEP 517): CMake builds the package, and this packs it into a wheel."""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

# A frontend runs the hooks in the root of the source.
PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r"^project\(dverg VERSION (\S+)", Path("CMakeLists.txt").read_text(), re.M)[0]
STEM = f"{PROJECT['name']}-{VERSION}"
METADATA = (f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {VERSION}\n"
            f"Summary: {PROJECT['description']}\nLicense: {PROJECT['license']['text']}\n"
            f"Requires-Python: {PROJECT['requires-python']}\n")


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: object = None) -> str:
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA)
    return folder.name


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: str | None = None) -> str:
    python = f"cp{sysconfig.get_config_var('py_version_nodot')}"
    tag = f"{python}-{python}{sys.abiflags}-{re.sub(r'[-.]', '_', sysconfig.get_platform())}"
    info = f"{STEM}.dist-info"
    files = {**_build_package(),
             f"{info}/METADATA": METADATA.encode(),
             f"{info}/LICENSE": Path("LICENSE").read_bytes(),
             f"{info}/WHEEL": (f"Wheel-Version: 1.0\nGenerator: {__name__}\n"
                               f"Root-Is-Purelib: false\nTag: {tag}\n").encode()}
    record = "".join(f"{name},{_digest(data)},{len(data)}\n" for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    path = Path(wheel_directory, f"{STEM}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    with tarfile.open(path, "w:gz") as archive, tempfile.TemporaryDirectory() as folder:
        Path(folder, "PKG-INFO").write_text(METADATA)
        archive.add(Path(folder, "PKG-INFO"), f"{STEM}/PKG-INFO")
        for name in tracked:
            archive.add(name, f"{STEM}/{name}")
    return path.name


def _build_package() -> dict[str, bytes]:
    environment = {"CMAKE_GENERATOR": "Ninja",
                   "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))), **os.environ}
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["cmake", "-S", ".", "-B", build, "-DDVERG_BUILD_PYTHON=ON",
                        "-DDVERG_BUILD_COMMAND=OFF", "-DDVERG_INSTALL=OFF",
                        f"-DPython3_EXECUTABLE={sys.executable}"], env=environment, check=True)
        subprocess.run(["cmake", "--build", build, "--target", "dverg_python"], env=environment,
                       check=True)
        return {f"dverg/{path.name}": path.read_bytes()
                for path in sorted(Path(build, "python/dverg").iterdir())}


def _digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
