"""A throwaway Linux machine, for tests that need root or change the kernel's state.

It is Debian's cloud kernel under QEMU, with BusyBox and no network. A boot takes seconds, so give
one script all the work that you can.
"""

import re
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from bench import inputs
from support.command import run

BUSYBOX = "/bin/busybox"
DISK_BYTES = 1 << 30
TIMEOUT_SECONDS = 300  # one boot serves many tests

# The results leave as a tar archive on a disk. NVMe is the one driver built into that kernel.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
cd /work
sh -e /script >/results/output 2>&1
echo $? >/results/status
until [ -e /dev/nvme0n1 ]; do usleep 10000; done
tar -cf /dev/nvme0n1 -C / results out
sync
reboot -f
"""


@dataclass(frozen=True)
class Results:
    output: str  # the script's stdout and stderr
    out: Path  # what it left in /out
    root: Path  # the machine's files as it booted: a sysroot


def kernel():
    return next(inputs.kernel_package().glob("boot/vmlinuz-*"))


def run_script(folder, script, files=(), memory_megabytes=256, processors=1):
    """Runs a shell script as root in /work, which holds `files`. Any command that fails ends it.

    The shared libraries that those files need come along. `folder` is made, and takes the results.
    """
    root = folder / "root"
    for name in ("bin", "dev", "out", "proc", "results", "sys", "tmp", "work"):
        (root / name).mkdir(parents=True)
    shutil.copy(BUSYBOX, root / "bin")
    for file in files:
        shutil.copy(file, root / "work")
        _copy_libraries(file, root)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    run("sh", "-c", f"find . | {BUSYBOX} cpio -o -H newc -R 0:0 >../initramfs", cwd=root)
    with open(folder / "disk", "wb") as disk:
        disk.truncate(DISK_BYTES)
    # The files live in memory, and a sanitizer build's are large.
    memory_megabytes += 4 * (folder / "initramfs").stat().st_size >> 20

    console = run("qemu-system-x86_64", "-nic", "none", "-nodefaults", "-display", "none",
                  "-serial", "stdio", "-no-reboot", "-m", memory_megabytes, "-smp", processors,
                  "-kernel", kernel(), "-initrd", "initramfs",
                  "-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check "
                             "cryptomgr.notests",
                  "-drive", "file=disk,format=raw,if=none,id=disk,cache=unsafe",
                  "-device", "nvme,drive=disk,serial=results", cwd=folder,
                  timeout=TIMEOUT_SECONDS).stdout

    with tarfile.open(folder / "disk") as archive:
        assert archive.getnames(), f"the guest left no results:\n{console}"
        archive.extractall(folder)
    (folder / "disk").unlink()
    output = (folder / "results/output").read_text(errors="backslashreplace")
    assert (folder / "results/status").read_text() == "0\n", f"{output}\n{console}"
    return Results(output, folder / "out", root)


def _copy_libraries(file, root):
    for library in re.findall(r"(/\S+) \(0x", run("ldd", file, status=None).stdout):
        _copy_library(library, root)


def _copy_library(library, root):
    copy = root / library.lstrip("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(library, copy)
