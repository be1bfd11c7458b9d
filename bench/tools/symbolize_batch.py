"""As symbolize_batch.cc, through Python. `call` leaves the answers unread.

Usage: symbolize_batch.py call|read cold|warm FILE ADDRESS_LIST BATCH_SIZE
"""

import statistics
import sys
import time
from array import array
from pathlib import Path

import dverg


def call(symbolizer: dverg.Symbolizer, batches: list["array[int]"]) -> None:
    for batch in batches:
        symbolizer.symbolize(batch)


def read(symbolizer: dverg.Symbolizer, batches: list["array[int]"]) -> None:
    for batch in batches:
        for location in symbolizer.symbolize(batch):
            for frame in location.frames:
                _function, _file, _line = frame.function, frame.file, frame.line  # noqa: F841


def main(how: str, warmth: str, path: str, address_list: str, batch_size: str) -> None:
    work = {"call": call, "read": read}[how]
    addresses = array("Q", (int(word, 16) for word in Path(address_list).read_text().split()))
    size = int(batch_size)
    batches = [addresses[start:start + size] for start in range(0, len(addresses), size)]
    times = [time.perf_counter()]
    symbolizer = dverg.Symbolizer(dverg.Module(path))
    for _ in range({"cold": 1, "warm": 12}[warmth]):
        work(symbolizer, batches)
        times.append(time.perf_counter())
    first, *later = (end - start for start, end in zip(times, times[1:]))
    print(statistics.median(later) if later else first)


if __name__ == "__main__":
    main(*sys.argv[1:])
