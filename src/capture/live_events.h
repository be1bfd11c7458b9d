// Perf events on what runs now, and their records in order of time. The kernel lets children
// inherit only events that are bound to a processor, so each event is opened for each thread and
// processor, and all of one processor write to the same ring buffer.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "capture/perf_events.h"
#include "capture/record_order.h"
#include "capture/ring_buffer.h"

namespace dverg::capture {

struct EventScope {
  enum class Kind : std::uint8_t {
    held_command,  // from its exec on
    process,       // with its threads and descendants, but for this process
    system,
  };
  Kind kind = Kind::system;
  std::int32_t pid = -1;
};

struct LiveOptions {
  // Besides births and exits, report names and mappings of code, as a `Replay` needs them.
  bool follows_mappings = false;
  // For each processor; a power of two. It is halved until so much memory may be locked.
  std::size_t buffer_bytes = std::size_t{4} << 20;
  // If not 0, stack dumps are cut until a buffer holds so many, but not below 8 KB.
  std::size_t buffered_dumps = 0;
  // Hears of each FORK and EXIT as soon as it is read, which is ahead of its turn.
  std::function<void(std::uint32_t type, const TaskRecord& task)> on_task{};
  // Likewise of each MMAP2, while the file is likeliest to be still there.
  std::function<void(const TimedRecord& mapping)> on_mapping{};
};

// For one thread at a time. Times are on CLOCK_MONOTONIC.
class LiveEvents {
 public:
  // The attributes say what to count and what a sample holds; ids, pids and times are added.
  // It raises this process's soft limit on descriptors; a held command keeps its own.
  // Throws `Error`, which names the privilege or setting that is missing.
  LiveEvents(EventScope scope, std::span<const perf_event_attr> events, LiveOptions options);

  // The events have the indexes that they were given with.
  const EventTable& events() const { return table_; }
  // Those that ran at the start. Empty for the whole system.
  const std::set<std::int32_t>& processes() const { return processes_; }

  // Drops the samples so far, which are of only some threads and events.
  void start();
  // Empties the buffers, when one fills up, a signal comes, `wake` is readable or the time is over.
  // A record gets its turn in the call after the one that read it.
  void read(std::chrono::milliseconds longest_wait, int wake = -1);
  // Then all records that are left get their turn.
  void stop();
  std::optional<TimedRecord> take();

  // Records that found no room, up to the last that was taken. In the end, all of them.
  std::uint64_t lost() const { return lost_; }
  // Those of one event so far; the one after the last follows tasks. Empty before Linux 6.0.
  std::optional<std::uint64_t> lost_by(std::size_t event) const;
  // No sample is missing after this time, as far as records have had their turn. It is known at
  // once, while a count of losses comes only with that processor's next record.
  std::uint64_t doubtful_until() const { return doubtful_until_; }

 private:
  struct Processor {
    int number;
    // Apart, so that a flood of samples costs no mapping and a birth is heard of at once.
    RingBuffer tasks;
    RingBuffer samples;
  };
  struct Opening {
    Descriptor descriptor;
    std::size_t event;
  };

  // Returns the size of those for samples.
  std::size_t make_buffers();
  void attach_to_family(std::int32_t pid);
  // False if the thread has ended.
  bool attach(std::int32_t tid);
  // False if it was empty.
  bool drain(RingBuffer& ring);
  void copy_record(Bytes record, std::vector<std::uint8_t>& into) const;
  bool is_repeat(const Record& sample);

  EventScope scope_;
  LiveOptions options_;
  std::vector<perf_event_attr> attributes_;  // the last is the one that follows tasks
  std::vector<Processor> processors_;
  std::vector<Opening> openings_;
  std::set<std::int32_t> processes_;
  EventTable table_;
  RecordOrder order_;
  std::vector<std::uint8_t> copied_;
  std::uint64_t position_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t lost_at_stop_ = 0;
  std::uint64_t doubtful_until_ = 0;

  // A thread that was born during the attach may have both inherited an event and been given it.
  // So for each thread, and each slot (an event on a processor), one id's samples count.
  using ChosenIds = HashMap<std::uint32_t, std::uint64_t>;
  HashMap<std::int32_t, ChosenIds> chosen_ids_;
  HashMap<std::uint64_t, std::uint32_t> slot_of_id_;
  std::vector<std::vector<std::uint64_t>> ids_;  // by event
  bool may_repeat_ = false;
};

}  // namespace dverg::capture
