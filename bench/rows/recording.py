"""Recording ten seconds of Python at 1 kHz: how long its work takes, and then the report."""

import shlex
import sys
from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, ROOT, peer

WORKLOADS = ROOT / "bench/workloads"
STACK_BYTES = 65528


def _contenders(figure: str) -> list[Contender]:
    program = shlex.join([str(inputs.binary("python").resolve()), "-I", "-S",
                          str(WORKLOADS / "fixed_work.py"), "times"])
    dverg, perf = shlex.quote(str(DVERG)), shlex.quote(str(peer("perf")))
    with_perf = f"{perf} record -q -N -F 1000 --call-graph dwarf,{STACK_BYTES} -- {program}"
    commands = {
        "dverg": f"{dverg} profile --frequency 1000 --stack-size {STACK_BYTES} -- {program}",
        "perf": with_perf if figure == "work" else f"{with_perf} && {perf} script",
    }
    return [Contender(name, [Command([sys.executable, WORKLOADS / "time_profiler.py", figure, line],
                                     times_itself=True)])
            for name, line in commands.items()]


ROWS = [
    Row("profile overhead", Target(speedup=1), partial(_contenders, "work"), runs=3),
    Row("profile report", Target(speedup=10), partial(_contenders, "report"), runs=1),
]
