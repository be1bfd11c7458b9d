"""The benchmark's rows, one module for each feature."""

from bench.rows import frames, stacks, start, symbolize

ALL = [*start.ROWS, *symbolize.ROWS, *stacks.ROWS, *frames.ROWS]
