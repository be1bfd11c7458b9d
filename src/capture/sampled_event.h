// From what the user asks to sample to an event that this kernel grants.
#pragma once

#include <linux/perf_event.h>

#include <string>

#include "capture/live_recording.h"

namespace dverg::capture {

struct SampledEvent {
  perf_event_attr attributes{};
  std::string name{};             // as perf spells it
  bool is_kernel_denied = false;  // it was wanted, and is left out
};

// Throws `Error` if the options make no sense, or the machine or the user's rights do not suffice.
SampledEvent choose_event(const SamplingOptions& options);

}  // namespace dverg::capture
