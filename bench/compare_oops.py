"""Checks the annotation of a guest kernel's logs against its kallsyms and against LLVM."""

import json
import re
import subprocess
from collections import defaultdict
from itertools import pairwise
from typing import Any

from bench import inputs, oops
from bench.programs import DVERG, peer

FRAME = re.compile(r"([\w.]+)\+(0x[0-9a-f]+)/0x[0-9a-f]+")


def _annotate(log: str) -> list[Any]:
    output = subprocess.run([DVERG, "symbolize", "--log", "--json", "--vmlinux",
                             inputs.binary("vmlinux"), "--modules", inputs.CACHE / "modules",
                             "--modules", oops.recorded() / "bad-driver.ko"],
                            input=log, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def _report(what: str, total: int, wrong: list[Any], examples: int) -> bool:
    met = total > 0 and not wrong
    print(f"oops: {total - len(wrong)} of {total} {what}: {'met' if met else 'MISSED'}")
    for answer in wrong[:examples]:
        print(f"  {answer}")
    return met


def _check_sizes(examples: int) -> bool:
    """Spells each function as the kernel would. None may be refused, or taken for a namesake."""
    symbols = defaultdict(list)
    for line in (oops.recorded() / "kallsyms").read_text().splitlines():
        digits, kind, name, *module = line.split()
        symbols["".join(module)].append((int(digits, 16), kind, name))
    functions = [(address, f"{name}+0x0/{following - address:#x} {module}")
                 for module, listed in symbols.items()
                 if not module or module.strip("[]") in oops.MODULES
                 for (address, kind, name), (following, next_kind, _) in pairwise(sorted(listed))
                 if kind in "tT" and next_kind in "tT" and 0 < following - address < 1 << 16]
    answers = _annotate("".join(f"{text}\n" for _, text in functions))
    slide = functions[0][0] - int(answers[0]["address"], 16)
    # Copies of one inline function have the same text, and any of them is the right answer.
    places = defaultdict(set)
    for address, text in functions:
        places[text].add(f"{address - slide:#x}")
    wrong = [answer for (_, text), answer in zip(functions, answers, strict=True)
             if answer["verified_by"] != "size"
             or not ("[" in text or answer["address"] in places[text]
                     or (answer["address"] is None and len(places[text]) > 1))]
    ambiguous = sum("name and size" in answer.get("problem", "") for answer in answers)
    return _report(f"functions are known by their size ({ambiguous} as ambiguous)", len(answers),
                   wrong, examples)


def _check_lines(examples: int) -> bool:
    """Each sure frame of vmlinux is in a call, and has LLVM's lines."""
    log = (oops.recorded() / "tasks").read_text()
    answers = _annotate(log)
    wrong = [each for each in answers if "? " not in each["text"] and not each["frames"]]
    calls = {each["address"]: each for each in answers
             if each["frames"] and re.search(r"\]  [\w.]+\+\S+$", each["text"])}
    vmlinux = inputs.binary("vmlinux")
    theirs = subprocess.run([peer("llvm-symbolizer-22"), "--output-style=JSON", "-e", vmlinux],
                            input="".join(f"{address}\n" for address in calls),
                            stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    for ours, line in zip(calls.values(), theirs, strict=True):
        lines = [frame["Line"] for frame in json.loads(line)["Symbol"]]
        if [frame["line"] or 0 for frame in ours["frames"]] != lines or not _is_in_call(ours):
            wrong.append(ours)
    return (_report(f"distinct frames of {len(answers)} are at their calls", len(calls), wrong,
                    examples) and len(answers) == len(FRAME.findall(log)))


def _is_in_call(answer: Any) -> bool:
    """A booting kernel may shorten an indirect call, so this need not be the call's last byte."""
    end = int(answer["address"], 16) + 1
    start = end - int(FRAME.findall(answer["text"])[0][1], 16)
    code = subprocess.run([peer("llvm-objdump-22"), "-d", f"--start-address={start}",
                           f"--stop-address={end}", inputs.binary("vmlinux")],
                          stdout=subprocess.PIPE, text=True, check=True).stdout
    return "\tcallq" in code.splitlines()[-1]


def compare(examples: int) -> bool:
    return all([_check_sizes(examples), _check_lines(examples)])
