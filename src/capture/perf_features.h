// Features are what perf adds to the kernel's records: sections after a file's data, or records at
// the start of a stream. Both functions throw `Error` on damage.
#pragma once

#include <cstdint>
#include <string>

#include "capture/perf_events.h"
#include "capture/recording_facts.h"

namespace dverg::capture {

enum class Feature : std::uint8_t {
  build_ids = 2,
  host = 3,
  release = 4,
  machine = 6,
  event_names = 12,
  sample_times = 21,
  directory = 24,
};
inline constexpr Feature features_read[] = {Feature::build_ids,   Feature::host,
                                            Feature::release,     Feature::machine,
                                            Feature::event_names, Feature::sample_times};

void read_feature(Feature feature, Bytes bytes, RecordingFacts& facts, EventTable& events);

// Returns the file's path.
std::string read_build_id(const Record& record, RecordingFacts& facts);

}  // namespace dverg::capture
