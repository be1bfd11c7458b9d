"""Formats benchmark results as the rows of a Markdown table."""

from bench.harness import NOTICEABLE_SECONDS, SLACK_SECONDS, Cost, Result

_COLUMNS = {"Work": 30, "dverg": 18, "Quickest peer": 38, "Speed-up": 8, "Memory": 6,
            "Target": 18, "Result": 6}


def header() -> str:
    return _line(*_COLUMNS) + "\n" + _line(*("-" * width for width in _COLUMNS.values()))


def row(result: Result) -> str:
    comparison = ["", "", ""]
    if result.peers:
        peer = result.quickest_peer
        decimals = 1 if result.speedup >= 1 else 2
        cost = result.peers[peer]
        over = ">" if cost.is_capped else ""
        comparison = [f"{peer} {over}{_cost(cost)}", f"{over}{result.speedup:.{decimals}f}x",
                      f"{result.memory_share:.0%}" if cost.peak_bytes else ""]
    target = _target(result)
    verdict = "met" if result.met else "MISSED"
    return _line(result.row.name, _cost(result.dverg), *comparison, target,
                 verdict if target else "")


def _line(*cells: str) -> str:
    padded = (cell.ljust(width) for cell, width in zip(cells, _COLUMNS.values(), strict=True))
    return f"| {' | '.join(padded)} |"


def _duration(seconds: float) -> str:
    if seconds < 1e-6:
        return f"{seconds * 1e9:.3g} ns"
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def _cost(cost: Cost) -> str:
    memory = f", {cost.peak_bytes / 1e6:.0f} MB" if cost.peak_bytes else ""
    return _duration(cost.seconds) + memory


def _target(result: Result) -> str:
    target = result.row.target
    parts = []
    if target.lead and result.peers:
        is_slow = result.peers[result.quickest_peer].seconds > NOTICEABLE_SECONDS
        parts.append("2x" if is_slow else f"+{_duration(SLACK_SECONDS)}")
    if target.speedup is not None:
        parts.append(f"{target.speedup:g}x")
    if target.memory_share is not None:
        parts.append(f"{target.memory_share:.0%} memory")
    if target.extra_bytes is not None:
        parts.append(f"+{target.extra_bytes / 1e6:.0f} MB")
    if target.seconds is not None:
        parts.append(_duration(target.seconds))
    return ", ".join(parts)
