// The sample stream. A recording, a core file and a stopped process all yield the same thing:
// registers, stack bytes and an address space that no longer changes. One thread at a time replays
// the source; the samples that it hands out are independent, and are unwound on all cores.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/frame_variables.h"
#include "dverg/thread_state.h"
#include "module/address_space.h"

namespace dverg::capture {

struct Sample {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::string_view thread{};            // its name then; valid while the source lives
  std::optional<std::uint64_t> time{};  // nanoseconds
  std::optional<std::uint32_t> cpu{};
  std::uint64_t weight = 1;  // the sampling period
  std::uint32_t event = 0;   // an index into `SourceInfo::events`

  // Innermost first, without context markers. The first address of each is exact, and the others
  // are return addresses. A sample that recorded only its instruction has that as a chain of one.
  std::span<const std::uint64_t> kernel_chain{};
  std::span<const std::uint64_t> user_chain{};
  bool has_call_chain = false;
  // Where there is one, the user stack is unwound from it, and `user_chain` is not used.
  std::optional<ThreadState> user_state{};
  const Registers* bare_registers = nullptr;  // the user's, if they came without a stack

  // The instruction that caused the event, where that is known. Otherwise the innermost address is
  // that of the next one to run.
  std::optional<std::uint64_t> precise_address{};
  std::uint64_t data_address = 0;  // that the event was about; 0 if it is not known

  StackVariables variables{};  // of a stopped thread, if they were asked for

  // Never null.
  const module::AddressSpace* user_space = nullptr;
  const module::AddressSpace* kernel_space = nullptr;
};

// Owns what its samples point to, until it is given to `next` again or destroyed. Releasing that
// takes time, so a worker clears `storage` itself when it is done.
struct SampleBatch {
  std::vector<Sample> samples;
  std::vector<std::shared_ptr<const void>> storage;
};

enum class SourceKind : std::uint8_t { recording, core, process };

struct Event {
  std::string name;              // as perf spells it: "cpu-clock:u"
  bool counts_time = false;      // weights are nanoseconds
  std::uint32_t stack_size = 0;  // of each dump; 0 if none was asked for
};

struct SourceInfo {
  SourceKind kind = SourceKind::recording;
  std::optional<Architecture> architecture{};
  std::vector<Event> events{};  // empty unless it is a recording
  std::uint64_t lost_samples = 0;
  bool is_live = false;  // the recording is being made as it is read
};

// For one thread at a time.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  // The events are known from the start; the counts grow as the source is read.
  virtual const SourceInfo& info() const = 0;
  // Replaces the batch with the next samples, in order of time; but one whose user chain the kernel
  // deferred comes when that chain does. Where batches end depends only on the input. False, with
  // an empty batch, at the end.
  virtual bool next(SampleBatch& batch) = 0;
  // What did not stop the reading, since the last call: a recording cut short, a damaged record.
  virtual std::vector<Error> take_warnings() = 0;
};

}  // namespace dverg::capture
