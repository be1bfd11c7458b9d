// The output formats. Each writes the same bytes for any number of workers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "profile/aggregate.h"
#include "profile/pipeline.h"

namespace dverg::profile {

using Sink = std::function<void(std::string_view bytes)>;

// These run the pipeline. The first two write as they go.
void write_perf_script(Pipeline& pipeline, const Sink& sink);
void write_json_lines(Pipeline& pipeline, const Sink& sink);
// Numbered frames, and each distinct stack once, under the threads that have it.
void write_threads(Pipeline& pipeline, const Sink& sink);

// A line has one weight, so it holds one event.
void write_folded(const Aggregate& aggregate, std::uint32_t event, const Sink& sink);
// Without a wall time, in nanoseconds, it states that from the first sample to the last.
void write_pprof(const Aggregate& aggregate, const Sink& sink,
                 std::optional<std::uint64_t> wall_time = {});

}  // namespace dverg::profile
