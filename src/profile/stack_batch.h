// Turns samples into stacks, on one thread.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/sample.h"
#include "profile/places.h"
#include "unwind/unwinder.h"

namespace dverg::profile {

struct SampledStack : Stack {
  const capture::Sample* sample = nullptr;
  std::uint64_t ordinal = 0;  // of the sample, in its source
  bool is_guessed = false;    // some frame was found by frame pointer
};

// Keeps its memory from batch to batch.
class StackBatch {
 public:
  explicit StackBatch(PlaceTable& places) : cache_(places) {}

  void clear();
  // The stack borrows the sample.
  void add(const capture::Sample& sample, std::uint64_t ordinal, std::string_view event,
           const Crash* crash);
  // Finds their places. Valid until the next `clear`.
  std::span<const SampledStack> finish();

 private:
  std::span<StackFrame> room(std::size_t frames);
  void add_kernel_frames(const capture::Sample& sample);
  StackEnd add_user_frames(const capture::Sample& sample);

  unwind::Unwinder unwinder_;
  PlaceCache cache_;
  std::vector<SampledStack> stacks_;
  std::vector<std::size_t> ends_;  // of each stack's frames
  std::vector<StackFrame> frames_;
  std::size_t frames_used_ = 0;
  std::vector<const CodePlace*> places_;
};

}  // namespace dverg::profile
