"""The HTML report of 100,000 distinct stacks: its size, and how soon a browser has drawn it."""

import random
import struct
import subprocess
import sys
from pathlib import Path

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import BUILD, DVERG, ROOT

_STACKS, _CALL_SITES, _LARGEST_REPORT = 100_000, 20_000, 10_000_000
_PYTHON_BASE = 0x400000  # it is not position-independent
_RECORD_MMAP, _RECORD_SAMPLE, _MISC_USER, _CONTEXT_USER = 1, 9, 2, 2**64 - 512
_IP_TID_CALLCHAIN_PERIOD = 0b1_0010_0011


def _stacks() -> list[tuple[int, ...]]:
    """Walks 30 to 70 calls through a random graph of python's code. Innermost first."""
    chance = random.Random(1)
    sites = [int(word, 16) for word in inputs.addresses("python").read_text().split()[:_CALL_SITES]]
    callees = {site: chance.sample(sites, 3) for site in sites}
    stacks: dict[tuple[int, ...], None] = {}
    while len(stacks) < _STACKS:
        stack = sites[:1]
        for choice in chance.choices(range(3), (16, 3, 1), k=chance.randrange(29, 70)):
            stack.append(callees[stack[-1]][choice])
        stacks[tuple(reversed(stack))] = None
    return list(stacks)


def _record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, _MISC_USER, 8 + len(body)) + body


def _write_recording(path: Path) -> None:
    binary = inputs.binary("python").resolve()
    name = bytes(binary)
    records = [_record(_RECORD_MMAP, struct.pack("<IIQQQ", 1, 1, _PYTHON_BASE,
                                                 binary.stat().st_size, 0)
                       + name + bytes(8 - len(name) % 8))]
    records += (_record(_RECORD_SAMPLE, struct.pack(f"<QII{3 + len(stack)}Q", stack[0], 1, 1, 10**6,
                                                    1 + len(stack), _CONTEXT_USER, *stack))
                for stack in _stacks())
    data = b"".join(records)
    cpu_clock = struct.pack("<IIQQQ112x", 1, 128, 0, 10**6, _IP_TID_CALLCHAIN_PERIOD)
    header = struct.pack("<8s6Q48x", b"PERFILE2", 104, len(cpu_clock), 104, len(cpu_clock),
                         104 + len(cpu_clock), len(data))
    path.write_bytes(header + cpu_clock + data)


def _open() -> list[Contender]:
    recording, report = BUILD / "bench/wide.data", BUILD / "bench/wide.html"
    recording.parent.mkdir(parents=True, exist_ok=True)
    _write_recording(recording)
    subprocess.run([DVERG, "profile", recording, "-o", report], check=True, capture_output=True)
    size = report.stat().st_size
    print(f"{report} has {size / 1e6:.1f} MB", file=sys.stderr)
    if size >= _LARGEST_REPORT:
        raise RuntimeError(f"{report} is not under {_LARGEST_REPORT} bytes")
    return [Contender("dverg", [Command([sys.executable, "-m", "bench.browser", report],
                                        environment={"PYTHONPATH": str(ROOT)},
                                        times_itself=True)])]


ROWS = [Row("profile page", Target(seconds=2), _open, runs=3)]
