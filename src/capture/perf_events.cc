#include "capture/perf_events.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/format.h"
#include "base/limits.h"
#include "capture/software_event.h"

namespace dverg::capture {
namespace {

constexpr std::string_view hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};
constexpr std::string_view software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults",
};

// What follows the time in a record that is no sample.
constexpr auto id_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID;
constexpr auto after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

// For a recording that has lost the names.
std::string name_of(const perf_event_attr& event) {
  const std::span<const std::string_view> names = event_names(event.type);
  std::string name = event.config < names.size()
                         ? std::string(names[event.config])
                         : format("event-{}-{:#x}", event.type, event.config);
  if (event.exclude_kernel != event.exclude_user) name += event.exclude_kernel != 0 ? ":u" : ":k";
  return name;
}

std::size_t count_of(const perf_event_attr& event, std::uint64_t fields) {
  return std::popcount(event.sample_type & fields);
}

std::uint64_t word_at(const Record& record, std::size_t index) {
  if (index >= record.body().size() / 8) throw Error(ErrorCode::truncated, "it is too short");
  return load<std::uint64_t>(&record.body()[index * 8]);
}

std::uint64_t word_from_end(const Record& record, std::size_t index) {
  return word_at(record, (record.body().size() / 8) - 1 - index);
}

}  // namespace

std::span<const std::string_view> event_names(std::uint32_t type) {
  if (type == PERF_TYPE_HARDWARE) return hardware_names;
  if (type == PERF_TYPE_SOFTWARE) return software_names;
  return {};
}

void EventTable::add(Bytes attributes, Bytes ids) {
  if (events_.size() >= limits::recorded_events ||
      by_id_.size() + (ids.size() / 8) > limits::recorded_event_ids) {
    throw Error(ErrorCode::limit, "there are too many events");
  }
  PerfEvent& event = events_.emplace_back();
  std::ranges::copy(attributes.first(std::min(attributes.size(), sizeof event.attributes)),
                    reinterpret_cast<std::uint8_t*>(&event.attributes));
  event.name = name_of(event.attributes);
  if (!is_software(event.attributes, {PERF_COUNT_SW_DUMMY})) event.index = described_++;
  for (Fields list(ids); list.remaining() >= 8;) by_id_[list.u64()] = events_.size() - 1;
}

void EventTable::rename(std::size_t position, std::string_view name) {
  if (position < events_.size() && !name.empty()) events_[position].name = name;
}

std::vector<Event> EventTable::describe() const {
  std::vector<Event> described;
  for (const auto& [event, name, index] : events_) {
    if (!index) continue;
    described.push_back(
        {.name = name,
         .counts_time = is_software(event, {PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK}),
         .stack_size = count_of(event, PERF_SAMPLE_STACK_USER) != 0 ? event.sample_stack_user : 0});
  }
  return described;
}

const PerfEvent* EventTable::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &events_[found->second];
}

// perf makes sure that the id has the same place in the records of all events.
const PerfEvent& EventTable::event_of_sample(const Record& sample) const {
  const perf_event_attr& first = events_.front().attributes;
  if (events_.size() == 1 || count_of(first, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) == 0) {
    return events_.front();
  }
  constexpr auto before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
  const bool leads = count_of(first, PERF_SAMPLE_IDENTIFIER) != 0;
  const PerfEvent* event = find(word_at(sample, leads ? 0 : count_of(first, before_id)));
  if (event == nullptr) throw Error(ErrorCode::malformed, "it belongs to no event");
  return *event;
}

std::uint64_t EventTable::time_of(const Record& record) const {
  const perf_event_attr* event = &events_.front().attributes;
  if (event->sample_id_all == 0) return 0;
  if (record.type() == PERF_RECORD_SAMPLE) {
    event = &event_of_sample(record).attributes;
    constexpr auto before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    if (count_of(*event, PERF_SAMPLE_TIME) == 0) return 0;
    return word_at(record, count_of(*event, before_time));
  }
  event = event_of_other(record);
  if (event == nullptr || count_of(*event, PERF_SAMPLE_TIME) == 0) return 0;
  return word_from_end(record, count_of(*event, id_fields | after_id));
}

const perf_event_attr* EventTable::event_of_other(const Record& record) const {
  const perf_event_attr& first = events_.front().attributes;
  if (events_.size() == 1 || count_of(first, id_fields) == 0) return &first;
  const bool is_last = count_of(first, PERF_SAMPLE_IDENTIFIER) != 0;
  const PerfEvent* own = find(word_from_end(record, is_last ? 0 : count_of(first, after_id)));
  return own != nullptr ? &own->attributes : nullptr;
}

std::optional<std::pair<std::int32_t, std::int32_t>> EventTable::thread_of(
    const Record& record) const {
  if (events_.front().attributes.sample_id_all == 0) return std::nullopt;
  const perf_event_attr* event = event_of_other(record);
  if (event == nullptr || count_of(*event, PERF_SAMPLE_TID) == 0) return std::nullopt;
  const auto ids = std::bit_cast<std::array<std::int32_t, 2>>(
      word_from_end(record, count_of(*event, id_fields | after_id | PERF_SAMPLE_TIME)));
  return std::pair(ids[0], ids[1]);
}

}  // namespace dverg::capture
