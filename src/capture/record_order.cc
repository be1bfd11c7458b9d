#include "capture/record_order.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace dverg::capture {

void RecordOrder::add(TimedRecord record, std::uint64_t most_bytes) {
  if (record.time != 0 && record.time < forced_until_) ++late_count_;
  newest_ = std::max(newest_, record.time);
  waiting_.push_back(std::move(record));
  if (waiting_.size() > limits::waiting_records ||
      waiting_.back().position - waiting_.front().position > most_bytes) {
    const auto older = std::span(waiting_).first(waiting_.size() / 2);
    forced_until_ = std::ranges::max_element(older, {}, &TimedRecord::time)->time;
    release(forced_until_);
  }
}

void RecordOrder::end_round() { release(std::exchange(newest_of_last_round_, newest_)); }

void RecordOrder::release(std::uint64_t newest) {
  const auto first = static_cast<std::ptrdiff_t>(ready_.size());
  std::size_t kept = 0;
  for (TimedRecord& record : waiting_) {
    if (record.time <= newest) {
      ready_.push_back(std::move(record));
    } else {
      std::swap(waiting_[kept++], record);
    }
  }
  waiting_.resize(kept);
  const std::ranges::subrange released(ready_.begin() + first, ready_.end());
  if (!std::ranges::is_sorted(released, {}, &TimedRecord::time)) {
    std::ranges::stable_sort(released, {}, &TimedRecord::time);
  }
}

std::optional<TimedRecord> RecordOrder::take() {
  if (taken_ < ready_.size()) return std::move(ready_[taken_++]);
  ready_.clear();
  taken_ = 0;
  return std::nullopt;
}

}  // namespace dverg::capture
