"""The builder of CTF dictionaries, against libctf's and against itself on a tenth of the work."""

from functools import partial

from bench.harness import Command, Contender, Row, Target
from bench.programs import target


def _contender(name: str, library: str, work: str, count: int) -> Contender:
    return Contender(name, [Command([target("build_types"), library, work, str(count)],
                                    times_itself=True)])


def _against_libctf(work: str, count: int) -> list[Contender]:
    return [_contender(library, library, work, count) for library in ("dverg", "libctf")]


def _against_a_tenth(work: str) -> list[Contender]:
    return [_contender("dverg", "dverg", work, 100_000),
            _contender("a tenth", "dverg", work, 10_000)]


# Ten times the members may take twenty times as long, for the caches. Quadratic time would be 100.
ROWS = [*(Row(f"builder {work}", Target(speedup=2), partial(_against_libctf, work, 1_000_000))
          for work in ("add", "copy")),
        *(Row(f"builder {work}", Target(speedup=1 / 20), partial(_against_a_tenth, work))
          for work in ("members", "in-turn"))]
