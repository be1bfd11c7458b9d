"""Has Debian's kernel, in a guest, judge the definitions of random functions' parameters."""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

from bench import inputs
from bench.programs import DVERG, ROOT, peer

SPEC_COUNT = 500
EXAMPLE = "example:read=vfs_read file->f_path.dentry->d_name.name:string"

# The kernel logs where a line went wrong. It refuses a place, such as a function that must not be
# traced, only after it has parsed all of the line.
SCRIPT = """
mount -t tracefs tracefs /sys/kernel/tracing
cd /sys/kernel/tracing
cat /work/example >>kprobe_events
echo 1 >events/example/enable
dd if=/work/a-telling-name of=/dev/null 2>/dev/null
echo 0 >events/example/enable
cat trace >/out/trace
touch /out/refused
while read -r line; do
  echo "$line" >>kprobe_events 2>/dev/null && continue
  echo "$line $(grep error: error_log | tail -n 1)" >>/out/refused
  echo >error_log
done </work/lines
cat kprobe_events >/out/accepted
cat available_filter_functions >/out/traceable
cat /proc/kallsyms >/out/symbols
mount -t debugfs debugfs /sys/kernel/debug
cat /sys/kernel/debug/kprobes/blacklist >/out/blacklist
"""


def _define(*specs: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([DVERG, "probe", "--json", inputs.binary("vmlinux")], text=True,
                          input="\n".join(specs), capture_output=True, check=False)


def _random_specs() -> list[str]:
    """Takes the functions and their parameters from the kernel's own BTF."""
    dump = subprocess.run([peer("bpftool"), "-j", "btf", "dump", "file", inputs.binary("vmlinux")],
                          check=True, stdout=subprocess.PIPE).stdout
    types = {each["id"]: each for each in json.loads(dump)["types"]}
    pairs = [f"{each['name']} {parameter['name']}" for each in types.values()
             if each["kind"] == "FUNC" for parameter in types[each["type_id"]]["params"]
             if parameter["name"] != "(anon)"]
    return random.Random(1).sample(pairs, SPEC_COUNT)


def _holders(addresses: list[str]) -> list[str]:
    output = subprocess.run([DVERG, "symbolize", "--json", inputs.binary("vmlinux"), *addresses],
                            input="", check=True, text=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line)["frames"][-1]["function"] for line in output.splitlines()]


def compare(example_count: int) -> bool:
    sys.path.append(str(ROOT / "tests/cli"))
    guest = import_module("support.guest")
    answer = _define(*_random_specs())
    definitions = {each["definition"]: each for each in map(json.loads, answer.stdout.splitlines())}
    with tempfile.TemporaryDirectory() as name:
        files = {"lines": "".join(f"{line}\n" for line in definitions), "a-telling-name": "text",
                 "example": json.loads(_define(EXAMPLE).stdout)["definition"] + "\n"}
        for file, text in files.items():
            Path(name, file).write_text(text)
        results = guest.run_script(Path(name, "guest"), SCRIPT, list(Path(name).iterdir()))
        out = {file.name: file.read_text() for file in results.out.iterdir()}

    refused = [line.partition(" [") for line in out["refused"].splitlines()]
    traceable, blacklist, symbols = (Counter(re.findall(r"\s(\w+)\S*$", "\n" + out[file], re.M))
                                     for file in ("traceable", "blacklist", "symbols"))
    # Static functions share names, so one is sure to be allowed only if all of its name are.
    allowed = {name for name in traceable if traceable[name] == symbols[name]} - set(blacklist)
    holders = _holders([definitions[line]["address"] for line, _, _ in refused])
    faults = [f"{line} in {holder}: {log}"
              for (line, _, log), holder in zip(refused, holders, strict=True)
              if "Failed to register" not in log or holder in allowed]
    accepted = out["accepted"].count("p:probe/")
    # BTF also names the parameters of a few functions whose code no DWARF covers.
    unknown = answer.stderr.count("dverg: no variable")
    faults += [line for line in answer.stderr.splitlines()
               if re.match("dverg: (?!no variable|.*left out)", line)]
    shows_name = 'name="a-telling-name"' in out["trace"]
    met = (shows_name and not faults and unknown <= SPEC_COUNT // 100
           and accepted + len(refused) == len(definitions) > 0)

    print(f"probes: {SPEC_COUNT} specs, {unknown} of them with a name that DWARF lacks, "
          f"gave {len(definitions)} definitions, "
          f"{sum('=' in line for line in definitions)} with their parameter; the kernel accepts "
          f"{accepted} and refuses {len(refused)}; {len(faults)} faults; vfs_read "
          f"{'shows' if shows_name else 'LACKS'} the file's name: {'met' if met else 'MISSED'}")
    for fault in faults[:example_count]:
        print(f"  {fault}")
    return met
