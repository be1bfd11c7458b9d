#include "capture/blocked_samples.h"

#include "capture/thread_clocks.h"

namespace dverg::capture {
namespace {

// A long wait must not keep the block that its sample shares with many others.
TimedRecord own_copy(const TimedRecord& timed) {
  const auto block = std::make_shared<const std::vector<std::uint8_t>>(timed.record.bytes.begin(),
                                                                       timed.record.bytes.end());
  return {{*block, block}, timed.time, timed.position};
}

}  // namespace

std::optional<BlockedSamples::Wait> BlockedSamples::follow(const TimedRecord& timed) {
  const Record& record = timed.record;
  if (record.type() == PERF_RECORD_SAMPLE) {
    const std::int32_t tid = decode_sample(record, events_->event_of_sample(record).attributes).tid;
    by_tid_[tid] = {own_copy(timed)};
    return std::nullopt;
  }
  const auto ids = events_->thread_of(record);
  const auto found = ids ? by_tid_.find(ids->second) : by_tid_.end();
  if (found == by_tid_.end()) return std::nullopt;
  const ThreadClocks::State state = ThreadClocks::state_after(record);
  if (state == ThreadClocks::State::blocked) {
    found->second.blocked_at = timed.time;
    return std::nullopt;
  }
  Pending pending = std::move(by_tid_.extract(found).mapped());
  if (state != ThreadClocks::State::running || !pending.blocked_at) return std::nullopt;
  return Wait{std::move(pending.sample),
              std::max(timed.time, *pending.blocked_at) - *pending.blocked_at};
}

std::vector<BlockedSamples::Wait> BlockedSamples::finish(std::uint64_t time) {
  std::vector<Wait> waits;
  for (auto& [tid, pending] : std::exchange(by_tid_, {})) {
    if (pending.blocked_at && *pending.blocked_at < time)
      waits.push_back({std::move(pending.sample), time - *pending.blocked_at});
  }
  return waits;
}

}  // namespace dverg::capture
