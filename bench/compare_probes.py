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

# Each refusal is saved with what the kernel logged about it.
SCRIPT = """
mount -t tracefs tracefs /sys/kernel/tracing
cd /sys/kernel/tracing
cat /work/example >>kprobe_events
echo 1 >events/example/enable
dd if=/work/a-telling-name of=/dev/null 2>/dev/null
echo 0 >events/example/enable
cat trace >/out/trace
touch /out/refused /out/allowed
dmesg -c >/dev/null
while read -r line; do
  echo "$line" >>kprobe_events 2>/dev/null && continue
  echo "$line|$(grep error: error_log)|$(dmesg -c | grep trace_kprobe)" >>/out/refused
  echo >error_log
done </work/lines
cat kprobe_events >/out/accepted
while read -r name; do
  if echo "p:withheld/probe $name" >>kprobe_events 2>/dev/null; then echo $name >>/out/allowed; fi
done </work/withheld
grep ' _text$' /proc/kallsyms >/out/text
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


def _cause(refusal: str, text: int, blacklist: list[range]) -> str | None:
    """Names the kernel's own evidence that it forbids the place, if it has given any."""
    line, error, message = refusal.split("|")
    # It registers a probe only after it has parsed all of the line.
    if "Failed to register" not in error:
        return None
    if "Could not probe notrace function" in message:
        return "notrace"
    address = text + int(line.split()[1].removeprefix("_text+"))
    return "blacklisted" if any(address in code for code in blacklist) else None


def _described_by_dwarf(specs: list[str]) -> list[str]:
    """Those whose function has code and the parameter there, as LLVM reads it."""
    names = [f"--name={spec.split()[0]}" for spec in specs]
    dump = subprocess.run([peer("llvm-dwarfdump-22"), "--show-children", "--recurse-depth=1",
                           *names, inputs.binary("vmlinux")],
                          check=True, text=True, stdout=subprocess.PIPE).stdout if specs else ""
    functions = [entry for entry in re.split(r"^\w+: DW_TAG_subprogram", dump, flags=re.M)
                 if re.search("DW_AT_(low_pc|ranges)", entry)]
    return [spec for spec in specs
            if any(all(f'"{word}")' in entry for word in spec.split()) for entry in functions)]


def compare(example_count: int) -> bool:
    sys.path.append(str(ROOT / "tests/cli"))
    guest = import_module("support.guest")
    specs = _random_specs()
    answer = _define(*(f"s{number}={spec}" for number, spec in enumerate(specs)))
    definitions = [json.loads(line)["definition"] for line in answer.stdout.splitlines()]
    served = set(map(int, re.findall(r"p:probe/s(\d+)", answer.stdout)))
    unknown = set(map(int, re.findall(r"^dverg: no variable.*\n  s(\d+)=", answer.stderr, re.M)))
    # The kernel must also refuse the functions for which dverg gives no site.
    withheld = [spec.split()[0] for number, spec in enumerate(specs)
                if number not in served | unknown]
    with tempfile.TemporaryDirectory() as name:
        files = {"lines": definitions, "withheld": withheld, "a-telling-name": ["text"],
                 "example": [json.loads(_define(EXAMPLE).stdout)["definition"]]}
        for file, lines in files.items():
            Path(name, file).write_text("".join(f"{line}\n" for line in lines))
        results = guest.run_script(Path(name, "guest"), SCRIPT, list(Path(name).iterdir()))
        out = {file.name: file.read_text() for file in results.out.iterdir()}

    blacklist = [range(int(begin, 16), int(end, 16))
                 for begin, end in re.findall(r"(0x\w+)-(0x\w+)", out["blacklist"])]
    causes = {refusal: _cause(refusal, int(out["text"].split()[0], 16), blacklist)
              for refusal in out["refused"].splitlines()}
    counts = Counter(causes.values())
    faults = [f"refused for no known cause: {line}" for line, cause in causes.items() if not cause]
    faults += [f"no site, but the kernel takes {name}" for name in out["allowed"].split()]
    faults += [f"no variable, but DWARF has {spec}"
               for spec in _described_by_dwarf([specs[number] for number in sorted(unknown)])]
    faults += [line for line in answer.stderr.splitlines()
               if re.match("dverg: (?!no variable|warning|.*left out)", line)]
    accepted = out["accepted"].count("p:probe/")
    shows_name = 'name="a-telling-name"' in out["trace"]
    met = shows_name and not faults and accepted + len(causes) == len(definitions) > 0

    print(f"probes: of {SPEC_COUNT} specs, {len(unknown)} name what DWARF lacks and "
          f"{len(withheld)} have no site; the rest gave {len(definitions)} definitions, "
          f"{sum('=' in line for line in definitions)} with their parameter; the kernel accepts "
          f"{accepted}, and refuses {counts['notrace']} as notrace and {counts['blacklisted']} as "
          f"blacklisted; {len(faults)} faults; vfs_read {'shows' if shows_name else 'LACKS'} the "
          f"file's name: {'met' if met else 'MISSED'}")
    for fault in faults[:example_count]:
        print(f"  {fault}")
    return met
