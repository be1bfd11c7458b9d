// A thread is sampled as it leaves its processor, but what the sample weighs is known only when the
// thread is back. Until then the sample waits here.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "capture/perf_events.h"
#include "capture/record_order.h"

namespace dverg::capture {

class BlockedSamples {
 public:
  struct Wait {
    TimedRecord sample;
    std::uint64_t nanoseconds = 0;
  };

  // Borrows the events.
  explicit BlockedSamples(const EventTable& events) : events_(&events) {}

  // A sample or a switch, in its turn. Returns the wait that it ends.
  std::optional<Wait> follow(const TimedRecord& timed);
  // The waits that last until the end of the recording.
  std::vector<Wait> finish(std::uint64_t time);

 private:
  struct Pending {
    TimedRecord sample;
    std::optional<std::uint64_t> blocked_at{};
  };

  const EventTable* events_;
  std::map<std::int32_t, Pending> by_tid_;
};

}  // namespace dverg::capture
