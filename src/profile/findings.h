// All that one profile found: what the summary and the page are made from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dverg/fields.h"
#include "dverg/stacks.h"
#include "dverg/thread_times.h"
#include "profile/aggregate.h"

namespace dverg::profile {

struct Findings {
  std::string title{};  // the command, the process or the recording
  // Its places have lines. If it has several events, the report is of `event`.
  const Aggregate* stacks = nullptr;
  std::uint32_t event = 0;
  bool is_off_cpu = false;      // weights are blocked time
  std::uint64_t wall_time = 0;  // nanoseconds
  StackSummary summary{};
  FieldProfile fields{};
  std::vector<ThreadTimes> threads{};
  // For people, a line each: that waiting dominates, that samples were lost, and the like.
  std::vector<std::string> notes{};
};

}  // namespace dverg::profile
