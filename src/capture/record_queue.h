// Carries records from the thread that empties the kernel's buffers to the one that replays them.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "capture/limits.h"
#include "capture/record_order.h"
#include "module/image.h"

namespace dverg::capture {

struct QueuedRecord {
  TimedRecord timed{};
  std::shared_ptr<const module::Image> image{};  // what a mapping shows, if that is held
  std::optional<std::uint64_t> weight{};         // of a sample, in place of its period
};

// All methods may be called from any thread.
class RecordQueue {
 public:
  struct Round {
    std::vector<QueuedRecord> records{};
    std::size_t bytes = 0;  // of the blocks that they keep
  };

  // Nothing makes the writer wait: it is up to it to leave samples out.
  bool is_full() const {
    const std::scoped_lock lock(mutex_);
    return bytes_ >= limits::queued_record_bytes;
  }

  void push(Round round) {
    if (round.records.empty()) return;
    const std::scoped_lock lock(mutex_);
    bytes_ += round.bytes;
    rounds_.push_back(std::move(round));
    changed_.notify_one();
  }

  // `pop` throws the failure, if there is one, after the last round.
  void close(std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    failure_ = std::move(failure);
    changed_.notify_one();
  }

  // Empty if there is none: for now, or if it waits, for good.
  std::vector<QueuedRecord> pop(bool waits) {
    std::unique_lock lock(mutex_);
    if (waits) changed_.wait(lock, [this] { return is_closed_ || !rounds_.empty(); });
    if (rounds_.empty() && failure_) std::rethrow_exception(failure_);
    if (rounds_.empty()) return {};
    Round round = std::move(rounds_.front());
    rounds_.pop_front();
    bytes_ -= round.bytes;
    return std::move(round.records);
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Round> rounds_;
  std::size_t bytes_ = 0;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace dverg::capture
