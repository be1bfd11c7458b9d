// From samples to symbolized stacks, on all cores. Each worker in turn takes a batch from the
// source, then filters, unwinds and symbolizes it and hands it on, so the memory in use is one
// batch for each worker, however long the source is.
#pragma once

#include <functional>
#include <span>

#include "capture/sample.h"
#include "profile/filter.h"
#include "profile/places.h"
#include "profile/stack_batch.h"
#include "profile/tally.h"

namespace dverg::profile {

class Pipeline {
 public:
  // The stacks of one batch. They are valid until the last stage returns; their places for good.
  using Stage = std::function<void(std::span<const SampledStack> stacks, unsigned worker)>;

  // Borrows the source and the crash.
  Pipeline(capture::SampleSource& source, const StackOptions& options,
           const Crash* crash = nullptr);

  unsigned workers() const { return workers_; }
  const capture::SourceInfo& source() const { return source_->info(); }

  // Reads the source to its end, once. `side_by_side` runs on all workers at once. `in_order`
  // follows it on the same worker, for one batch at a time and in the source's order. Either may be
  // null. Throws `Error` if there are samples and the filter rejects them all.
  void run(Symbolizing symbolizing, const Stage& side_by_side, const Stage& in_order);

  // Complete once `run` has returned.
  const PlaceTable& places() const { return *places_; }
  const Tally& tally() const { return tally_; }

 private:
  class Run;

  std::optional<PlaceTable> places_;
  StackOptions options_;
  capture::SampleSource* source_;
  const Crash* crash_;
  Filter filter_;
  unsigned workers_;
  Tally tally_;
};

}  // namespace dverg::profile
