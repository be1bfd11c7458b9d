// A plan's probes, attached to what is traced, and the records that they give.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "capture/live_events.h"
#include "trace/anchors.h"
#include "trace/decoder.h"
#include "trace/installation.h"

namespace dverg::trace {

// For one thread.
class Session {
 public:
  // Borrows the installation and the decoder. With `stacks`, which names this machine, the records
  // are also all that a `Replay` needs. Throws `Error`.
  Session(Installation& installation, Decoder& decoder, capture::EventScope scope,
          std::optional<Architecture> stacks);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  capture::LiveEvents& events() { return events_; }
  const Anchors& anchors() const { return anchors_; }

  // The hits of a SAMPLE record, as `Decoder::decode` gives them.
  std::span<const Hit> decode(const capture::TimedRecord& sample, std::uint64_t most);
  // The probed instruction of the last of them.
  std::uint64_t instruction() const { return instruction_; }

 private:
  Installation* installation_;
  Decoder* decoder_;
  Anchors anchors_;
  capture::LiveEvents events_;
  std::int32_t own_pid_ = ::getpid();
  std::uint64_t noted_loss_ = 0;
  std::uint64_t instruction_ = 0;
};

}  // namespace dverg::trace
