"""Compares the BTF of `dverg pahole` with what Debian's kernel and modules shipped with."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import inputs
from bench.bpftool import Btf
from bench.programs import DVERG

# What Linux 6.1 passes to pahole 1.24.
FLAGS = ("--btf_gen_floats", "-j2", "--lang_exclude=rust")
MODULE_COUNT = 3
GROUPS = (("types", ("STRUCT", "UNION", "ENUM", "ENUM64"), 0.999),
          ("functions", ("FUNC",), 0.99),
          ("variables", ("VAR",), 0.99))
LARGEST_SIZE = 1.02


def _shipped_size(binary: Path) -> int:
    table = subprocess.run(["readelf", "--sections", "--wide", binary], check=True, text=True,
                           stdout=subprocess.PIPE).stdout
    return int(re.findall(r" \.BTF +PROGBITS +\w+ \w+ (\w+)", table)[0], 16)


def _verdict(text: str, met: bool) -> bool:
    print(f"{text}: {'met' if met else 'MISSED'}", flush=True)
    return met


def _compare_group(title: str, theirs: dict[str, list[str]], ours: dict[str, list[str]],
                   required: float, example_count: int) -> bool:
    differences = defaultdict(list)
    for name, definitions in theirs.items():
        own = set(ours.get(name, ()))
        for definition in definitions:
            if definition not in own:
                instead = f"\n      dverg:  {ours[name][0]}" if own and name != "(anon)" else ""
                differences["differ" if instead else "are missing"].append(
                    f"{name}\n      pahole: {definition}{instead}")
    total = sum(map(len, theirs.values()))
    same = total - sum(map(len, differences.values()))
    met = _verdict(f"{title}: {same} of {total} are identical", same >= required * total)
    for kind, examples in differences.items():
        print(f"  {len(examples)} {kind}")
        for example in examples[:example_count]:
            print(f"    {example}")
    return met


def _keep_one_of_each_name(theirs: dict[str, list[str]], ours: dict[str, list[str]]) -> int:
    """Each thread of pahole 1.24 writes a function of a name, but the kernel finds only one."""
    surplus = sum(map(len, theirs.values())) - len(theirs)
    for name, definitions in theirs.items():
        theirs[name] = [max(definitions, key=lambda each: each in ours.get(name, ()))]
    return surplus


def _compare(shipped: Btf, base: Btf | None, folder: Path, example_count: int) -> bool:
    binary, output = shipped.path, folder / "dverg.btf"
    subprocess.run([DVERG, "pahole", *FLAGS, f"--btf_encode_detached={output}",
                    *([f"--btf_base={base.path}"] if base else []), binary], check=True)
    ours = Btf(output, base)
    title = f"BTF of {binary.name}"
    met = True
    for group, kinds, required in GROUPS:
        # pahole repeats some of the kernel's types in a module.
        theirs = shipped.definitions(*kinds)
        own = ours.definitions(*kinds, with_base=group == "types")
        surplus = _keep_one_of_each_name(theirs, own) if group == "functions" else 0
        met &= _compare_group(f"{title}, {group}", theirs, own, required, example_count)
        if surplus:
            print(f"  {surplus} more of pahole's repeat a name, and are not counted")
        if extra := sorted(ours.definitions(*kinds).keys() - theirs.keys()):
            print(f"  {len(extra)} only in dverg's: {', '.join(extra[:example_count])}")
    copies = len(ours.definitions("STRUCT", with_base=True)["task_struct"])
    met &= _verdict(f"{title}: copies of task_struct: {copies}", copies == 1)
    share = output.stat().st_size / _shipped_size(binary)
    return _verdict(f"{title}: {share:.1%} of pahole's size", share <= LARGEST_SIZE) and met


def compare(example_count: int) -> bool:
    kernel = Btf(inputs.binary("vmlinux"))
    modules = sorted(inputs.modules(), key=lambda path: -path.stat().st_size)[:MODULE_COUNT]
    with tempfile.TemporaryDirectory() as folder:
        met = _compare(kernel, None, Path(folder), example_count)
        for module in modules:
            met &= _compare(Btf(module, kernel), kernel, Path(folder), example_count)
    return met
