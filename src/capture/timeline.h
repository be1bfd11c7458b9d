// How long a recording took, and where each thread's time went.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "capture/sample.h"
#include "dverg/thread_times.h"

namespace dverg::capture {

struct Timeline {
  std::uint64_t wall_time = 0;         // nanoseconds; 0 if the recording does not tell
  std::vector<ThreadTimes> threads{};  // in order of appearance
  // For people, a line each: that waiting dominates, that the kernel's time is not sampled. Lost
  // samples are not among them: `SourceInfo` counts those.
  std::vector<std::string> notes{};
};

// Samples that were taken over time.
class TimedSource : public SampleSource {
 public:
  // Complete once `next` has returned false.
  virtual Timeline timeline() const = 0;
};

}  // namespace dverg::capture
