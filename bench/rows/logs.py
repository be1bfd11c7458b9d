"""Annotating a kernel's oops, and passing on a log that has no frames."""

import random
from pathlib import Path

from bench import inputs, oops
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer

PLAIN_BYTES = 200_000_000
PLAIN_LINES = (
    "2026-03-14T09:26:{s:02}.{n:06}+01:00 web-3 nginx[{n}]: 10.0.{s}.7 - - [14/Mar/2026:09:26:53"
    ' +0100] "GET /index.html?q=a+b&x={h:x} HTTP/1.1" 200 {n} "Mozilla/5.0 (X11; Linux x86_64)"',
    "[{n:6}.{n:06}] pci 0000:00:{s:02x}.0: BAR 0 [mem {h:#x}-{h:#x} 64bit pref]",
    "[{n:6}.{n:06}] RAX: {h:016x} RBX: {h:016x} RCX: {h:016x}",
    "Mar 14 09:26:{s:02} db-1 app[{n}]: [debug] (pool.cc:{n}) slot[{h:#x}] = base+{n:#x} (next)",
    '{{"level":"info","trace":"{h:x}","msg":"context expired (max+1)","shards":[{s},{n}]}}',
    "I0314 09:26:{s:02}.{n:06} {n} cache.cc:88] Buffer::flush(this={h:#x}) wrote [{n:#x}, +{s})",
)


def _oops() -> list[Contender]:
    folder, vmlinux = oops.recorded(), inputs.binary("vmlinux")
    ours = Command([DVERG, "symbolize", "--log", "--vmlinux", vmlinux, "--modules", folder],
                   stdin=folder / "oops")
    theirs = Command([peer("bash"), inputs.kernel_script("decode_stacktrace.sh"), vmlinux, "auto",
                      folder], stdin=folder / "oops")
    return [Contender("dverg", [ours]), Contender("decode_stacktrace.sh", [theirs])]


def _plain_log() -> Path:
    path = inputs.CACHE / "plain.log"
    if not path.exists():
        generator = random.Random(1)
        block = "".join(generator.choice(PLAIN_LINES).format(
            s=generator.randrange(60), n=generator.randrange(10**6), h=generator.getrandbits(48))
            + "\n" for _ in range(100_000))
        partial = path.with_suffix(".partial")
        partial.write_text((block * (PLAIN_BYTES // len(block) + 1))[:PLAIN_BYTES])
        partial.rename(path)
    return path


def _plain() -> list[Contender]:
    return [Contender("dverg", [Command([DVERG, "symbolize", "--log"], stdin=_plain_log())])]


ROWS = [Row("log oops", Target(speedup=20), _oops, runs=3),
        Row("log plain", Target(seconds=1), _plain)]
