"""Each input past a limit, through the command that it is hardest on."""

from functools import partial

from bench import extremes, inputs
from bench.harness import Command, Contender, Row, Target
from bench.programs import DVERG, peer


def _contenders(extreme: extremes.Extreme) -> list[Contender]:
    folder = inputs.CACHE / "extremes" / extreme.name
    folder.mkdir(parents=True, exist_ok=True)
    extreme.write(folder)
    script = f'cd "$1" && "$0" {extreme.command} 2>/dev/null; [ $? = {extreme.status} ]'
    return [Contender("dverg", [Command([peer("sh"), "-c", script, DVERG, folder],
                                        stdin=folder / "addresses")])]


ROWS = [Row(f"limits {extreme.name}", Target(seconds=10), partial(_contenders, extreme), runs=1)
        for extreme in extremes.ALL]
