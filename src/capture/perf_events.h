// The events of a recording. Each was opened once for each processor or thread, and each opening
// has an id, which its records carry if there is more than one event.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "capture/perf_records.h"
#include "capture/sample.h"

namespace dverg::capture {

struct PerfEvent {
  perf_event_attr attributes{};
  std::string name{};
  // In `EventTable::describe`. None for the event that perf adds only to hear of mappings.
  std::optional<std::uint32_t> index{};
};

// perf's names for the generic events, by their number. Empty for other types.
std::span<const std::string_view> event_names(std::uint32_t type);

class EventTable {
 public:
  // The attributes may be of any version.
  void add(Bytes attributes, Bytes ids);
  void rename(std::size_t position, std::string_view name);

  const std::vector<PerfEvent>& all() const { return events_; }
  std::vector<Event> describe() const;

  // Null if no event has this id.
  const PerfEvent* find(std::uint64_t id) const;
  // These need at least one event, and throw `Error` on a damaged record.
  const PerfEvent& event_of_sample(const Record& sample) const;
  // 0 if the record has none, or if records cannot be ordered by it.
  std::uint64_t time_of(const Record& record) const;
  // The pid and tid of the thread that ran when the record was written, if it says. Not for
  // samples.
  std::optional<std::pair<std::int32_t, std::int32_t>> thread_of(const Record& record) const;

 private:
  // Of a record that is no sample. Null if perf made it up, to describe the start.
  const perf_event_attr* event_of_other(const Record& record) const;

  std::vector<PerfEvent> events_;
  std::uint32_t described_ = 0;
  HashMap<std::uint64_t, std::size_t> by_id_;
};

}  // namespace dverg::capture
