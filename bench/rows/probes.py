"""Defining a probe, and listing the variables at one, in vmlinux and ceph."""

from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer

# A function with a parameter. The second is inlined at about 400 sites.
PLAIN = ("vfs_read", "file->f_path.dentry->d_name.name:string")
INLINED = ("kref_put", "kref")
# The method's unit only declares the type of `osd`.
METHOD = "PrimaryLogPG::do_op this->osd->whoami"


def _against_vmlinux() -> list[Contender]:
    plain = " ".join(PLAIN).removesuffix(":string")
    return [Contender("dverg", [Command([DVERG, "vars", inputs.binary("ceph"), METHOD])]),
            Contender("dverg on vmlinux",
                      [Command([DVERG, "vars", inputs.binary("vmlinux"), plain])])]


def _contenders(command: str, perf_option: str, spec: str) -> list[Contender]:
    binary = inputs.binary("vmlinux")
    return [Contender("dverg", [Command([DVERG, command, binary, spec])]),
            Contender("perf probe", [Command([peer("perf"), "probe", "--max-probes=1000",
                                              "-k", binary, perf_option, spec])])]


ROWS = [
    Row(f"{command} {kind} vmlinux", Target(speedup=6), partial(_contenders, command, option, spec))
    for kind, (function, argument) in (("plain", PLAIN), ("inlined", INLINED))
    for command, option, spec in (("probe", "-D", f"{function} {argument}"),
                                  ("vars", "-V", function))
] + [Row("vars method ceph", Target(speedup=1 / (2 * inputs.CEPH_PER_VMLINUX)), _against_vmlinux)]
