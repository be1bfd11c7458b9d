// Chooses samples, and remembers enough of the others to say what there is if none passes.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "base/hash_map.h"
#include "capture/sample.h"
#include "dverg/stacks.h"

namespace dverg::profile {

class Filter {
 public:
  // Throws `Error` if the source lacks an event that is asked for.
  Filter(StackFilter wanted, const capture::SourceInfo& source);

  bool passes(const capture::Sample& sample) const;

 private:
  StackFilter wanted_;
  std::vector<bool> events_;  // empty if all pass
};

class Census {
 public:
  void add(const capture::Sample& sample);
  void merge(const Census& other);

  // For when these were all the samples.
  Error nothing_passes(const capture::SourceInfo& source) const;

 private:
  // The threads, events and times of the samples.
  std::string describe(const capture::SourceInfo& source) const;

  using Thread = std::tuple<std::int32_t, std::int32_t, std::string_view>;  // pid, tid, name

  HashMap<Thread, std::uint64_t> threads_;
  HashMap<std::uint32_t, std::uint64_t> events_;
  std::uint64_t first_time_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last_time_ = 0;
};

}  // namespace dverg::profile
