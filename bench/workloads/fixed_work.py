"""About ten seconds of a fixed amount of work. Writes when it began and ended to a file."""

import json
import re
import sys
import time
from pathlib import Path

ROUNDS = 3000


def main() -> None:
    records = [{"id": number, "name": f"item {number * 7919 % 1000}"} for number in range(1000)]
    began = time.monotonic()
    for _ in range(ROUNDS):
        text = json.dumps(sorted(records, key=lambda record: str(record["name"])))
        re.findall(r"item (\d+)", text)
        json.loads(text)
    Path(sys.argv[1]).write_text(f"{began} {time.monotonic()}")


main()
