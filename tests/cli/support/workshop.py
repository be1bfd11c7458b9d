"""A folder with a copy of programs/, in which a test builds its inputs."""

import shutil
from pathlib import Path

from support.command import run

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
LINKERS = {
    "bfd": "-fuse-ld=bfd",
    "gold": "-fuse-ld=gold",
    "lld": "-fuse-ld=lld -B/usr/lib/llvm-22/bin",
    "mold": "-fuse-ld=mold",
}


class Workshop:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(PROGRAMS, folder)

    def __truediv__(self, name):
        return self.folder / name

    def run(self, command, *arguments, **options):
        """Runs a command in the folder. Only `command` is split into words."""
        return run(*command.split(), *arguments, cwd=self.folder, **options)

    def compile(self, command, name="program"):
        self.run(command, "-o", name)
        return self / name

    def compile_units(self, compiler, sources, name="program"):
        """Compiles each source by itself, which gives its .o and .dwo files predictable names."""
        self.run(f"{compiler} -c", *sources)
        objects = " ".join(str(Path(source).with_suffix(".o")) for source in sources)
        return self.compile(f"{compiler} -Wl,--build-id {objects}", name)

    def scales(self, compiler="gcc -O2 -g", name="scales"):
        return self.compile_units(compiler, ["scales.c", "balance.c"], name)

    def objcopy(self, binary, flags, name):
        self.run(f"objcopy {flags}", binary, name)
        return self / name

    def split_debug_file(self, binary):
        """Returns a stripped copy and its debug file, in a folder that no search looks at."""
        (self / "unsearched").mkdir(exist_ok=True)
        return (self.objcopy(binary, "--strip-all", f"{binary.name}-stripped"),
                self.objcopy(binary, "--only-keep-debug", f"unsearched/{binary.name}.debug"))


def place(file, destination):
    """Moves a file, making the folders on the way."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    return file.rename(destination)
