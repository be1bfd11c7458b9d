"""Builds programs/awkward.c, and all that it takes to run every command on it."""

import os
import shlex
import subprocess

from support import elf, perf_data
from support.command import DVERG, TIMEOUT_SECONDS

PLACEHOLDER = b"Z" * 48

# Those that take -o and --json. ADDRESS stands for a store in the function that crashes.
REPORTS = [
    "symbolize program ADDRESS GLOBAL", "symbolize --log log", "info program", "info core",
    "info perf.data", "dump program units", "dump program entries", "dump program lines",
    "dump program frames", "lines program work*", "vars program work* --externs",
    "probe program 'work* $vars' %provider*:marker*", "accesses program work*",
    "accesses program ADDRESS", "accesses program --all", "layout program",
    "layout program record* mood* --expand", "layout program record* --reorder",
    "layout --diff program other", "layout types.ctf record*", "layout types.btf record*",
    "types program", "stacks perf.data", "stacks core --exe program --vars", "fields perf.data",
    "index program"]
TEXTS = ["types program --to c", "stacks perf.data -f folded", "profile perf.data",
         "profile perf.data -f folded"]
BINARIES = ["types program --to ctf", "types program --to btf", "stacks perf.data -f pprof"]
STAND_INS = ["addr2line -afi -e program ADDRESS GLOBAL", "llvm-symbolizer -e program ADDRESS",
             "llvm-symbolizer -e program --verbose ADDRESS 'DATA GLOBAL' 'FRAME ADDRESS'",
             "llvm-symbolizer -e program --output-style=JSON ADDRESS 'DATA GLOBAL' 'FRAME ADDRESS'"]


class Stage:
    """`name` becomes a part of every name, of the program's real path, and of its source."""

    def __init__(self, workshop, name=PLACEHOLDER):
        self.folder = workshop.folder
        name = name.ljust(len(PLACEHOLDER), b"_")
        source = (workshop / "awkward.c").rename(workshop / f"{PLACEHOLDER.decode()}.c")
        built = workshop.compile(f"gcc -g -no-pie -Wl,--build-id {source.name}", "built")
        symbols = {key.split("_Z")[0]: each for key, each in elf.symbols(built).items()}
        self.addresses = symbols["work"].addresses
        code = workshop.run(f"objdump -d --start-address={self.addresses[0]}", built).stdout
        self.store = int(next(line for line in code.split("\n") if "%rdx,0x8(" in line)
                         .split(":")[0], 16)
        self.data = symbols["global"].address + 8
        (workshop / "other.c").write_text("struct other { int member; } other; int main() {}")
        workshop.compile("gcc -g other.c", "other")

        self.binary = workshop / os.fsdecode(b"p" + name.replace(b"/", b"_"))
        self.binary.write_bytes(built.read_bytes().replace(PLACEHOLDER, name))
        self.binary.chmod(0o755)
        (workshop / "program").symlink_to(self.binary)
        renamed = workshop / os.fsdecode(name + b".c")
        renamed.parent.mkdir(parents=True, exist_ok=True)
        renamed.write_bytes(source.read_bytes().replace(PLACEHOLDER, name.replace(b"\n", b"")))

        perf_data.write(workshop / "perf.data", self.binary, elf.sections(built)[".text"],
                        [*self.addresses] * 4)
        (workshop / "log").write_text(f"./program[{self.store + 4:#x}]\n")
        workshop.run("gdb -nx -batch --readnever -ex", "set startup-with-shell off", "-ex", "run",
                     "-ex", "gcore core", "./program")
        for kind in ("ctf", "btf"):
            assert self.run(f"types program --to {kind} -o types.{kind}").returncode == 0

    def words(self, command):
        command = command.replace("ADDRESS", hex(self.store)).replace("GLOBAL", hex(self.data))
        return [DVERG, *shlex.split(command)]

    def run(self, command, under=(), env=None, **options):
        """Output stays bytes, and any status will do."""
        options = {"stdout": subprocess.PIPE, "cwd": self.folder, "input": b"", **options}
        return subprocess.run([*under, *self.words(command)], stderr=subprocess.PIPE,
                              env={**os.environ, **(env or {})}, timeout=TIMEOUT_SECONDS, **options)
