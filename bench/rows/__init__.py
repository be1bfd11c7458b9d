"""The benchmark's rows, one module for each feature."""

from bench.rows import frames, start, symbolize

ALL = [*start.ROWS, *symbolize.ROWS, *frames.ROWS]
