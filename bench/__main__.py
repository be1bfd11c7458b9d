"""Times dverg against its peers and prints a table. Exits 1 if a target is missed."""

import argparse
import sys

from bench import harness, report, rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD",
                        help="run only the rows whose names hold all of these words")
    parser.add_argument("--list", action="store_true", help="print the rows' names and exit")
    parser.add_argument("--runs", type=int, help="timed runs of each command")
    options = parser.parse_args()
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")

    words = set(" ".join(options.words).split())
    chosen = [row for row in rows.ALL if words <= set(row.name.split())]
    if not chosen:
        parser.error("no row matches; --list shows them")
    if options.list:
        print("\n".join(row.name for row in chosen))
        return 0

    print(report.header(), flush=True)
    all_met = True
    for row in chosen:
        result = harness.run(row, options.runs or row.runs)
        print(report.row(result), flush=True)
        all_met &= result.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
