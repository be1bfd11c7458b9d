// Where a thread's time went during a recording.
//
// Ownership: these own their data. Threads: they are plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dverg {

// In nanoseconds. What the recording cannot tell is empty.
struct ThreadTimes {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::string name{};
  std::string process{};
  std::optional<std::uint64_t> wall{};  // the three below add up to it
  std::optional<std::uint64_t> cpu{};
  std::optional<std::uint64_t> blocked{};
  std::optional<std::uint64_t> preempted{};  // ready to run, but without a processor
};

}  // namespace dverg
