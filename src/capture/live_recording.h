// Samples a command or a running process, with all its threads and descendants. A thread of its own
// empties the kernel's buffers, so none is lost while the reader is busy for a while.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/sources.h"
#include "capture/timeline.h"

namespace dverg::capture {

struct SamplingOptions {
  static constexpr std::uint32_t most_stack_bytes = 65'528;  // what the kernel allows

  std::vector<std::string> command{};  // or else `pid`
  std::int32_t pid = -1;
  std::optional<std::chrono::nanoseconds> duration{};
  std::uint32_t frequency = 1000;  // samples a second, of each thread that runs
  std::string event{};             // as perf spells it; empty for cycles, or else the CPU clock
  // Of each sample; 0 takes the registers alone. Empty for as much as the buffers have room for.
  std::optional<std::uint32_t> stack_bytes{};
  // A sample for each time that a thread blocks, whose weight is how long, in nanoseconds.
  bool is_off_cpu = false;
  RecordingOptions kernel{};
};

// It has one event. The command starts with the first call of `next`, which throws `Error` if it
// cannot be run. `next` waits for samples, and returns false when the command or process has
// exited, the duration is over, or after `stop`.
class LiveRecording : public TimedSource {
 public:
  // Ends the recording; the samples so far still come. Safe in a signal handler and on any thread.
  virtual void stop() noexcept = 0;
  // After the last sample. A command that still runs is sent SIGTERM, and waited for. The status is
  // as a shell gives it, but 0 if that signal ended the command. Empty for a process.
  virtual std::optional<int> finish() = 0;
};

// Borrows the cache, and uses it only here and within `next`. Throws `Error`, which names the
// privilege or setting that is missing.
std::unique_ptr<LiveRecording> record_live(const SamplingOptions& options,
                                           module::ImageCache& images);

}  // namespace dverg::capture
