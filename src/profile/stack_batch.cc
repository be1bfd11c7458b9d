#include "profile/stack_batch.h"

#include "base/limits.h"

namespace dverg::profile {

void StackBatch::clear() {
  stacks_.clear();
  ends_.clear();
  frames_used_ = 0;
}

std::span<StackFrame> StackBatch::room(std::size_t frames) {
  if (frames_.size() < frames_used_ + frames) frames_.resize(frames_used_ + frames);
  return std::span(frames_).subspan(frames_used_, frames);
}

// The kernel unwinds itself reliably, so an address outside its known code does not cut the chain.
void StackBatch::add_kernel_frames(const capture::Sample& sample) {
  const std::span frames = room(sample.kernel_chain.size());
  for (std::size_t index = 0; index < frames.size(); ++index) {
    StackFrame& frame = frames[index];
    frame = {.address = sample.kernel_chain[index],
             .origin = index == 0 ? FrameOrigin::registers : FrameOrigin::call_chain,
             .is_return_address = index != 0};
    if (const module::Mapping* mapping = sample.kernel_space->find(frame.instruction())) {
      frame.mapping = sample.kernel_space->index_of(*mapping);
    }
  }
  frames_used_ += frames.size();
}

StackEnd StackBatch::add_user_frames(const capture::Sample& sample) {
  const module::AddressSpace& space = *sample.user_space;
  if (!sample.user_state && sample.user_chain.empty()) {
    if (!sample.has_call_chain || sample.kernel_chain.empty()) return StackEnd::not_recorded;
    const bool is_kernel_thread = space.mappings().empty();
    return is_kernel_thread ? StackEnd::root : StackEnd::call_chain_ended;
  }
  // Few stacks need more than the first room, so those are simply walked again.
  WalkResult walk;
  for (std::size_t most = 1024;; most = std::min(most * 32, limits::stack_frames)) {
    walk = sample.user_state ? unwinder_.walk(*sample.user_state, space, room(most))
                             : unwinder_.follow(sample.user_chain, space, room(most));
    if (walk.end != StackEnd::too_deep || most == limits::stack_frames) break;
  }
  // Within execve, the registers are still those of a program whose code and stack are gone.
  if (walk.end == StackEnd::stack_dump_too_short && !sample.kernel_chain.empty() &&
      sample.user_state && sample.user_state->stack.empty() &&
      frames_[frames_used_].mapping == StackFrame::unmapped)
    return StackEnd::root;
  frames_used_ += walk.frames;
  const bool is_bare = !sample.user_state && !sample.has_call_chain;
  return is_bare && walk.end != StackEnd::root ? StackEnd::not_recorded : walk.end;
}

void StackBatch::add(const capture::Sample& sample, std::uint64_t ordinal, std::string_view event,
                     const Crash* crash) {
  SampledStack& stack = stacks_.emplace_back();
  stack.pid = sample.pid;
  stack.tid = sample.tid;
  stack.thread = sample.thread;
  stack.event = event;
  stack.time = sample.time;
  stack.cpu = sample.cpu;
  stack.weight = sample.weight;
  stack.kernel_frames = sample.kernel_chain.size();
  stack.crash = crash;
  stack.sample = &sample;
  stack.ordinal = ordinal;
  stack.variables = sample.variables;
  add_kernel_frames(sample);
  stack.end = add_user_frames(sample);
  ends_.push_back(frames_used_);
}

std::span<const SampledStack> StackBatch::finish() {
  if (places_.size() < frames_used_) places_.resize(frames_used_);
  std::size_t begin = 0;
  for (std::size_t number = 0; number < stacks_.size(); ++number) {
    SampledStack& stack = stacks_[number];
    const std::span frames = std::span(frames_).subspan(begin, ends_[number] - begin);
    const std::span places = std::span(places_).subspan(begin, frames.size());
    for (std::size_t index = 0; index < stack.kernel_frames; ++index) {
      places[index] = &cache_.find(frames[index], *stack.sample->kernel_space);
    }
    const module::AddressSpace& space = *stack.sample->user_space;
    bool is_guessed = false;
    for (std::size_t index = stack.kernel_frames; index < frames.size(); ++index) {
      places[index] = &cache_.find(frames[index], space);
      is_guessed |= frames[index].origin == FrameOrigin::frame_pointer;
    }
    stack.frames = frames;
    stack.places = places;
    stack.is_guessed = is_guessed;
    begin = ends_[number];
  }
  return stacks_;
}

}  // namespace dverg::profile
