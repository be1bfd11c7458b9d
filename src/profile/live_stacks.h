// The stacks of live events, one sample at a time, for output that cannot wait for a batch.
#pragma once

#include "capture/live_events.h"
#include "capture/replay.h"
#include "profile/frame_lists.h"
#include "profile/stack_batch.h"

namespace dverg::profile {

// For one thread.
class LiveStacks {
 public:
  // This machine's. Throws `Error` if its stacks cannot be walked.
  static Architecture architecture();

  // Borrows the events and the cache. The events follow mappings and have started, so that none is
  // missed from here on.
  LiveStacks(const capture::LiveEvents& events, const capture::RecordingOptions& kernel,
             module::ImageCache& images);
  LiveStacks(const LiveStacks&) = delete;
  LiveStacks& operator=(const LiveStacks&) = delete;

  // Each record that is no sample, in its turn.
  void follow(const capture::TimedRecord& record);
  // `probed` is the instruction of the probe that gave the sample.
  void unwind(const capture::TimedRecord& record, std::uint64_t probed);

  // These print the stack that was unwound last.
  void add_text(Text& text) const { add_numbered_frames(text, *stack_, 16); }
  void add_json_members(Text& text) { json_.add(text, *stack_); }

 private:
  capture::RecordingFacts facts_ = capture::RecordingFacts::of_this_machine();
  capture::Replay replay_;
  capture::SampleBatch samples_;
  PlaceTable places_;
  StackBatch stacks_{places_};
  JsonFrames json_;
  std::vector<std::uint64_t> kernel_chain_;
  const Stack* stack_ = nullptr;
};

}  // namespace dverg::profile
