// Counts how stacks ended, and turns the counts into advice.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "base/hash_map.h"
#include "capture/sample.h"
#include "dverg/stacks.h"
#include "profile/stack_batch.h"

namespace dverg::profile {

struct Tally {
  void add(const SampledStack& stack);
  void merge(const Tally& other);

  std::uint64_t samples = 0;
  std::uint64_t stacks = 0;
  std::uint64_t guessed_stacks = 0;
  std::array<std::uint64_t, stack_end_count> ends{};
  // Where incomplete stacks ended. The image is null where nothing is mapped.
  HashMap<std::pair<StackEnd, const module::Image*>, std::uint64_t> last_images;
  HashMap<const module::Image*, std::uint64_t> innermost_images;
};

StackSummary summarize(const Tally& tally, const capture::SourceInfo& source,
                       const PlaceTable& places);

}  // namespace dverg::profile
