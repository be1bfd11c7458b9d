"""A real oops: a small faulty module, built for Debian's cloud kernel and loaded in QEMU."""

import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import inputs
from bench.programs import ROOT

SCRIPT = """
sh -c 'insmod bad-driver.ko' || true
dmesg >/out/oops
"""
# Debian's own modules, and the stacks of all tasks.
MODULES = ("fuse", "loop", "binfmt_misc", "configfs")
SURVEY = f"""
for name in {' '.join(MODULES)}; do insmod $name.ko; done
echo t >/proc/sysrq-trigger
dmesg >/out/tasks
cat /proc/kallsyms >/out/kallsyms
"""


def build_module(folder: Path) -> Path:
    """Makes the folder, and returns the module in it. Its sources stay beside it."""
    source, objects = inputs.kernel_headers()
    shutil.copytree(ROOT / "tests/kernel/oops", folder)
    subprocess.run(["make", "-s", "-C", objects, "-f", source / "Makefile", f"M={folder}",
                    "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"], check=True)
    return folder / "bad-driver.ko"


def recorded() -> Path:
    """Returns a folder with the module, and the guest's `oops`, `tasks` and `kallsyms`."""
    folder = inputs.CACHE / "oops"
    if not (folder / "oops").exists():
        sys.path.append(str(ROOT / "tests/cli"))
        guest = importlib.import_module("support.guest")
        shutil.rmtree(folder, ignore_errors=True)
        files = [build_module(folder),
                 *(next(inputs.kernel_package().rglob(f"{name}.ko")) for name in MODULES)]
        with tempfile.TemporaryDirectory() as scratch:
            results = guest.run_script(Path(scratch) / "guest", SCRIPT + SURVEY, files)
            for name in ("kallsyms", "tasks", "oops"):
                shutil.copy(results.out / name, folder)
    return folder
