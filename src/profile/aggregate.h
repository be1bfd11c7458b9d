// The distinct stacks of a source, with their weights. It grows with their number, not with the
// number of samples.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "profile/pipeline.h"

namespace dverg::profile {

class Aggregate {
 public:
  // The samples of one thread and one event that have the same instructions on their stack.
  struct Entry {
    std::span<const std::uint32_t> places;  // their ids, innermost first
    std::string_view thread;
    std::int32_t pid = -1;
    std::int32_t tid = -1;
    std::uint32_t event = 0;
    StackEnd end = StackEnd::root;
    bool is_guessed = false;

    std::uint64_t samples = 0;
    std::uint64_t weight = 0;
    std::uint64_t first_ordinal = 0;
  };

  // Runs the pipeline, which must outlive the aggregate. Without `lines`, places have only names.
  // `also` sees the same stacks, on all workers at once.
  explicit Aggregate(Pipeline& pipeline, bool lines = true, const Pipeline::Stage& also = nullptr);

  // In the order of their first samples.
  auto entries() const {
    return entries_ | std::views::transform([](const Entry* entry) -> auto& { return *entry; });
  }
  const PlaceTable& places() const { return pipeline_->places(); }
  const capture::SourceInfo& source() const { return pipeline_->source(); }
  // The indexes of those that have samples, rising. A source without events has only event 0.
  const std::vector<std::uint32_t>& events() const { return events_; }
  // From the first sample to the last, in nanoseconds.
  std::uint64_t duration() const { return duration_; }
  // Of the event's samples; 0 if it has none.
  std::uint64_t mean_weight(std::uint32_t event) const;

 private:
  const Pipeline* pipeline_;
  Arena storage_;
  std::vector<const Entry*> entries_;
  std::vector<std::uint32_t> events_;
  std::uint64_t duration_ = 0;
};

}  // namespace dverg::profile
