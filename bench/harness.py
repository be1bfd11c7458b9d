"""Times whole processes in alternation, so that a noisy moment hits dverg and its peers alike."""

import signal
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench import programs

# A peer that takes longer must be beaten twice over. A quicker one must be matched, but for this.
NOTICEABLE_SECONDS = 0.020
SLACK_SECONDS = 0.001
# Where a row caps its peers, they get this many times dverg's time, and at least the seconds.
CAP_FACTOR = 4
CAP_SECONDS = 0.1


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    stdin: Path = Path("/dev/null")
    environment: Mapping[str, str] = field(default_factory=dict)
    # It prints the seconds that its work took, which stand in place of the whole process's cost.
    times_itself: bool = False
    exit_code: int = 0


@dataclass(frozen=True)
class Contender:
    """A program and its work. With several commands, the figures are the median over them."""

    name: str
    commands: Sequence[Command]


@dataclass(frozen=True)
class Target:
    """What dverg must reach. The ratios are against the quickest peer."""

    speedup: float | None = None
    memory_share: float | None = None
    seconds: float | None = None
    extra_bytes: float | None = None  # of peak memory, beyond the peer's
    lead: bool = False  # twice as fast as a peer that takes a noticeable time, or else level


@dataclass(frozen=True)
class Row:
    name: str
    target: Target
    # Gives dverg, then its peers. A function, so that a row fetches its inputs only if it is run.
    contenders: Callable[[], Sequence[Contender]]
    runs: int = 5
    # Slow peers are stopped early, and one that fails or is far behind another is not run again.
    caps_peers: bool = False


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float
    is_capped: bool = False  # it was stopped, and would have taken longer


@dataclass(frozen=True)
class Result:
    row: Row
    dverg: Cost
    peers: dict[str, Cost]

    @property
    def quickest_peer(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name].seconds)

    @property
    def speedup(self) -> float:
        return self.peers[self.quickest_peer].seconds / self.dverg.seconds

    @property
    def memory_share(self) -> float:
        return self.dverg.peak_bytes / self.peers[self.quickest_peer].peak_bytes

    @property
    def extra_bytes(self) -> float:
        return self.dverg.peak_bytes - self.peers[self.quickest_peer].peak_bytes

    @property
    def leads(self) -> bool:
        if not self.peers:
            return True
        peer = self.peers[self.quickest_peer].seconds
        allowed = peer / 2 if peer > NOTICEABLE_SECONDS else peer + SLACK_SECONDS
        return self.dverg.seconds <= allowed

    @property
    def met(self) -> bool:
        target = self.row.target
        return ((not target.lead or self.leads)
                and (target.speedup is None or self.speedup >= target.speedup)
                and (target.memory_share is None or self.memory_share <= target.memory_share)
                and (target.extra_bytes is None or self.extra_bytes <= target.extra_bytes)
                and (target.seconds is None or self.dverg.seconds <= target.seconds))


def run(row: Row, runs: int) -> Result:
    contenders = row.contenders()
    if row.caps_peers:
        return _run_capped(row, contenders, runs)
    # One list for each command, holding the costs of one contender each.
    by_command = [_alternate(commands, runs)
                  for commands in zip(*(each.commands for each in contenders), strict=True)]
    dverg, *peers = (_median(costs) for costs in zip(*by_command))
    return Result(row, dverg, {each.name: cost for each, cost in zip(contenders[1:], peers)})


def _run_capped(row: Row, contenders: Sequence[Contender], runs: int) -> Result:
    (ours,) = contenders[0].commands
    peers = {each.name: each.commands[0] for each in contenders[1:]}
    dverg: list[Cost] = []
    costs: dict[str, list[Cost]] = {name: [] for name in peers}
    for number in range(1 + runs):
        dverg.append(_measure(ours))
        cap = max(CAP_SECONDS, CAP_FACTOR * dverg[-1].seconds)
        for name, command in list(peers.items()):
            try:
                costs[name].append(_measure(command, cap))
            except RuntimeError:
                del peers[name], costs[name]
                continue
            if not costs[name][-1].is_capped:
                cap = min(cap, max(CAP_SECONDS, 2 * costs[name][-1].seconds))
            elif number != 0:  # in the first round, it may have waited for the disk
                del peers[name]
    return Result(row, _median(dverg[1:]),
                  {name: _median(each[1:]) for name, each in costs.items()})


def _alternate(commands: Sequence[Command], runs: int) -> list[Cost]:
    # The first round only brings the programs and inputs into the page cache.
    _, *rounds = ([_measure(command) for command in commands] for _ in range(1 + runs))
    return [_median(costs) for costs in zip(*rounds)]


def _median(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.peak_bytes for cost in costs),
                any(cost.is_capped for cost in costs))


def _measure(command: Command, cap: float = 0) -> Cost:
    timer: list[str | Path] = [] if command.times_itself else [
        programs.tool("measure"), command.stdin, str(cap)]
    with tempfile.TemporaryDirectory() as cache:
        result = subprocess.run([*timer, *command.arguments], capture_output=True, text=True,
                                env={**programs.environment(Path(cache)), **command.environment})
    is_capped = cap != 0 and result.returncode == 128 + signal.SIGALRM
    if result.returncode != command.exit_code and not is_capped:
        raise RuntimeError(f"{' '.join(map(str, command.arguments))} failed:\n{result.stderr}")
    if command.times_itself:
        return Cost(float(result.stdout), peak_bytes=0)
    seconds, kibibytes = result.stdout.split()
    return Cost(float(seconds), 0 if is_capped else int(kibibytes) * 1024, is_capped)
