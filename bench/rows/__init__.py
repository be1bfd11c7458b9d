"""The benchmark's rows, one module for each feature."""

from bench.rows import (accesses, btf, builder, c_api, fields, frames, host, index, layout, limits,
                        logs, page, probes, python, recording, stacks, start, symbolize, threads,
                        trace, types, unwind, wide)

ALL = [*start.ROWS, *symbolize.ROWS, *stacks.ROWS, *frames.ROWS, *threads.ROWS, *unwind.ROWS,
       *types.ROWS, *builder.ROWS, *btf.ROWS, *layout.ROWS, *probes.ROWS, *trace.ROWS,
       *accesses.ROWS, *recording.ROWS, *c_api.ROWS,
       *fields.ROWS, *page.ROWS, *logs.ROWS, *index.ROWS, *host.ROWS, *python.ROWS,
       *wide.ROWS, *limits.ROWS]
