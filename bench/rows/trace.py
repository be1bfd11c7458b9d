"""The decoder of `trace` alone: the time to make a hit of a record and print it."""

from functools import partial

from bench import inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import target

SPEC = "PyObject_Call $params callable->ob_type->tp_name *args"


def _decode(form: str) -> list[Contender]:
    command = Command([target("decode_hits"), inputs.binary("python"), SPEC, form],
                      times_itself=True)
    return [Contender("dverg", [command])]


ROWS = [Row(f"trace decode {form}", Target(seconds=1e-6), partial(_decode, form))
        for form in ("text", "json")]
