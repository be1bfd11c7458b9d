// A sample's two ways to a stack: a chain of addresses that the kernel walked, or registers and a
// dump to unwind.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "capture/perf_events.h"
#include "capture/recording_facts.h"
#include "dverg/thread_state.h"

namespace dverg::capture {

struct CallChain {
  std::span<const std::uint64_t> kernel{};
  std::span<const std::uint64_t> user{};
  std::optional<std::uint64_t> cookie{};  // names the record that will bring the user's part
};

// Marks within a chain say whose the next addresses are; before the first, `mode` does. The result
// lies in `room`, which is as long as the chain.
CallChain split_chain(Bytes chain, unsigned mode, std::span<std::uint64_t> room);

// That of the recorded kernel, if its stacks can be walked.
std::optional<Architecture> architecture_of(const RecordingFacts& facts, const EventTable& events);

// Has an event's samples hold what `user_state_of` needs. The kernel allows just under 64 KB.
void request_user_state(perf_event_attr& event, Architecture kernel, std::uint32_t stack_bytes);

// None unless the sample has a dump and enough registers to start a walk.
std::optional<ThreadState> user_state_of(const SampleRecord& sample, const perf_event_attr& event,
                                         Architecture kernel);
// The user's. Empty if the sample has none.
std::optional<Registers> registers_of(const SampleRecord& sample, const perf_event_attr& event,
                                      Architecture kernel);

}  // namespace dverg::capture
