"""Checks which share of a whole file's memory accesses gets a type."""

import json
import subprocess

from bench import inputs
from bench.programs import DVERG

REQUIRED_COVERAGE = {"vmlinux": 0.93, "python": 0.90, "ceph": 0.85}


def _check(name: str, required: float) -> bool:
    result = subprocess.run([DVERG, "accesses", "--summary", "--json", *inputs.with_code(name)],
                            stdout=subprocess.PIPE, text=True, check=True)
    totals = json.loads(result.stdout)
    counted = int(totals["typed"] + totals["unknown"])
    coverage = int(totals["typed"]) / counted
    met = coverage >= required
    print(f"accesses {name}: {coverage:.1%} of {counted} have a type, {required:.0%} must: "
          f"{'met' if met else 'MISSED'}\n"
          f"  {totals['bare_scalars'] / counted:.1%} are bare scalars, and "
          f"{totals['several_arms'] / counted:.1%} name several arms of a union", flush=True)
    return met


def compare() -> bool:
    results = [_check(name, required) for name, required in REQUIRED_COVERAGE.items()]
    return all(results)
