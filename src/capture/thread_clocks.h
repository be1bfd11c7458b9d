// Sums up each thread's time from the records that the kernel writes when a thread leaves or gets a
// processor. They tell why it left, but not when it was woken: blocked time lasts until it runs.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "capture/perf_events.h"
#include "capture/record_order.h"
#include "capture/timeline.h"

namespace dverg::capture {

class ThreadClocks {
 public:
  enum class State : std::uint8_t { running, blocked, preempted, unknown, ended };

  // Borrows the events.
  explicit ThreadClocks(const EventTable& events);

  static bool is_switch(const Record& record) {
    return record.type() == PERF_RECORD_SWITCH || record.type() == PERF_RECORD_SWITCH_CPU_WIDE;
  }
  // The state into which a switch puts its thread.
  static State state_after(const Record& record);

  // Otherwise the recording lasts from its first record to its last.
  void advance_to(std::uint64_t time);
  // A thread that is there at the start, and may never have a record.
  void adopt(std::int32_t pid, std::int32_t tid, std::string name, State state);
  // Any record, in its turn. Throws `Error` if it is damaged.
  void follow(const TimedRecord& timed);

  // With `suggests_off_cpu`, the note on waiting says how to find out where.
  Timeline timeline(bool suggests_off_cpu = true) const;

 private:
  struct Thread {
    std::int32_t pid = -1;
    std::int32_t tid = -1;
    std::string name{};
    std::size_t leader = 0;  // in `threads_`
    State state = State::unknown;
    std::uint64_t since = 0;               // 0 for the start
    std::array<std::uint64_t, 3> spent{};  // by state
    std::uint64_t sampled = 0;             // nanoseconds
    bool was_seen = false;
    bool is_parent = false;
  };

  std::size_t find_or_add(std::int32_t pid, std::int32_t tid);
  void enter(Thread& thread, State state, State charged);
  void enter(Thread& thread, State state) { enter(thread, state, thread.state); }
  void add_switch(const Record& record);
  void add_sample(const Record& record);
  void add_birth(const TaskRecord& task);
  void rename(const Record& record, bool is_from_before);
  ThreadTimes times_of(const Thread& thread) const;
  std::string describe_waiting() const;

  const EventTable* events_;
  bool has_switches_ = false;
  std::optional<std::uint32_t> clock_event_;  // the first whose weights are nanoseconds
  std::vector<Thread> threads_;
  HashMap<std::int32_t, std::size_t> by_tid_;
  std::uint64_t start_ = 0;
  std::uint64_t now_ = 0;
  std::size_t active_ = 0;  // running or preempted
  std::uint64_t idle_ = 0;  // the time in which none was
};

}  // namespace dverg::capture
