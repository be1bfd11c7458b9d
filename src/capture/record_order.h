// Puts records in order of time. Each processor has its own ring buffer, and a round is one pass
// that empties them all. Adjacent rounds overlap, but nothing that follows a round is older than
// the newest record of the round before it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "capture/perf_records.h"

namespace dverg::capture {

struct TimedRecord {
  Record record{};
  std::uint64_t time = 0;
  std::uint64_t position = 0;  // in the input; it rises, and breaks ties
};

class RecordOrder {
 public:
  // Some writers mark no rounds. So if the waiting records stretch over more than `most_bytes` of
  // input, or are too many, the older half stops waiting.
  void add(TimedRecord record, std::uint64_t most_bytes);
  void end_round();
  void end_input() { release(~std::uint64_t{0}); }

  // The next record whose turn has come.
  std::optional<TimedRecord> take();
  // How many came after newer ones had been let go for lack of room.
  std::uint64_t late_count() const { return late_count_; }

 private:
  void release(std::uint64_t newest);

  std::vector<TimedRecord> waiting_;  // by position
  std::vector<TimedRecord> ready_;    // by time
  std::size_t taken_ = 0;
  std::uint64_t newest_ = 0;
  std::uint64_t newest_of_last_round_ = 0;
  std::uint64_t forced_until_ = 0;
  std::uint64_t late_count_ = 0;
};

}  // namespace dverg::capture
