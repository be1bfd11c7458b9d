#include "capture/thread_clocks.h"

#include <algorithm>

#include "base/format.h"

namespace dverg::capture {
namespace {

using State = ThreadClocks::State;

bool is_active(State state) { return state == State::running || state == State::preempted; }

// The idle task has the id 0 on every processor, and a thread that is past its exit has -1.
bool is_thread(std::int32_t tid) { return tid > 0; }

std::uint64_t percent(std::uint64_t part, std::uint64_t whole) {
  return static_cast<std::uint64_t>(100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

ThreadClocks::ThreadClocks(const EventTable& events) : events_(&events) {
  for (const PerfEvent& event : events.all()) has_switches_ |= event.attributes.context_switch != 0;
  const std::vector<Event> described = events.describe();
  const auto clock = std::ranges::find_if(described, &Event::counts_time);
  if (clock != described.end()) clock_event_ = clock - described.begin();
}

State ThreadClocks::state_after(const Record& record) {
  if (!record.has_flag(PERF_RECORD_MISC_SWITCH_OUT)) return State::running;
  return record.has_flag(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? State::preempted : State::blocked;
}

void ThreadClocks::advance_to(std::uint64_t time) {
  if (time <= now_) return;
  if (start_ == 0) start_ = now_ = time;
  if (active_ == 0) idle_ += time - now_;
  now_ = time;
}

std::size_t ThreadClocks::find_or_add(std::int32_t pid, std::int32_t tid) {
  const auto known = by_tid_.find(tid);
  if (known != by_tid_.end() && threads_[known->second].pid == pid) return known->second;
  const std::size_t leader = tid != pid ? find_or_add(pid, pid) : threads_.size();
  threads_.push_back({.pid = pid, .tid = tid, .leader = leader});
  return by_tid_[tid] = threads_.size() - 1;
}

void ThreadClocks::enter(Thread& thread, State state, State charged) {
  if (thread.state == State::ended) return;
  if (charged < State::unknown)
    thread.spent[static_cast<std::size_t>(charged)] += now_ - std::max(thread.since, start_);
  active_ = active_ + (is_active(state) ? 1 : 0) - (is_active(thread.state) ? 1 : 0);
  thread.state = state;
  thread.since = now_;
  thread.was_seen = true;
}

void ThreadClocks::adopt(std::int32_t pid, std::int32_t tid, std::string name, State state) {
  Thread& thread = threads_[find_or_add(pid, tid)];
  thread.name = std::move(name);
  enter(thread, state);
}

void ThreadClocks::follow(const TimedRecord& timed) {
  const Record& record = timed.record;
  advance_to(timed.time);
  if (record.type() == PERF_RECORD_SAMPLE) {
    add_sample(record);
  } else if (is_switch(record)) {
    add_switch(record);
  } else if (record.type() == PERF_RECORD_COMM) {
    rename(record, timed.time == 0);
  } else if (record.type() == PERF_RECORD_FORK) {
    const auto task = Fields(record.body()).whole<TaskRecord>();
    if (task.time != 0 && !record.has_flag(PERF_RECORD_MISC_FORK_EXEC)) add_birth(task);
  } else if (record.type() == PERF_RECORD_EXIT) {
    const auto task = Fields(record.body()).whole<TaskRecord>();
    enter(threads_[find_or_add(task.pid, task.tid)], State::ended, State::running);
  }
}

// A switch also tells what the thread did before it, which corrects a guess at the start.
void ThreadClocks::add_switch(const Record& record) {
  const auto ids = events_->thread_of(record);
  if (!ids || !is_thread(ids->first) || !is_thread(ids->second)) return;
  Thread& thread = threads_[find_or_add(ids->first, ids->second)];
  const State state = state_after(record);
  const State waited = is_active(thread.state) ? State::preempted : State::blocked;
  enter(thread, state, state == State::running ? waited : State::running);
}

void ThreadClocks::add_sample(const Record& record) {
  const PerfEvent& event = events_->event_of_sample(record);
  const SampleRecord sample = decode_sample(record, event.attributes);
  if (!is_thread(sample.pid) || !is_thread(sample.tid)) return;
  Thread& thread = threads_[find_or_add(sample.pid, sample.tid)];
  if (event.index == clock_event_) thread.sampled += sample.period;
  if (thread.state == State::unknown) enter(thread, State::running, State::running);
}

void ThreadClocks::add_birth(const TaskRecord& task) {
  Thread& parent = threads_[find_or_add(task.parent_pid, task.parent_tid)];
  parent.is_parent = true;
  std::string name = parent.name;
  const auto known = by_tid_.find(task.tid);
  if (known != by_tid_.end() && threads_[known->second].state == State::ended) by_tid_.erase(known);
  Thread& child = threads_[find_or_add(task.pid, task.tid)];
  if (child.state != State::unknown) return;  // it was born during the attach
  child.name = std::move(name);
  enter(child, State::preempted);
}

void ThreadClocks::rename(const Record& record, bool is_from_before) {
  Fields fields(record.body());
  const std::int32_t pid = fields.i32();
  const std::int32_t tid = fields.i32();
  const std::size_t index = find_or_add(pid, tid);
  Thread& thread = threads_[index];
  thread.name = fields.string();
  if (is_from_before || !record.has_flag(PERF_RECORD_MISC_COMM_EXEC)) return;
  if (thread.state == State::ended) {
    // Another thread has called exec, and goes on under the id of the first.
    for (Thread& other : std::span(threads_).subspan(index)) {
      if (other.leader == index) enter(other, State::ended);
    }
    thread.state = State::unknown;
  }
  if (thread.state == State::unknown) enter(thread, State::running);
}

ThreadTimes ThreadClocks::times_of(const Thread& thread) const {
  ThreadTimes times{.pid = thread.pid,
                    .tid = thread.tid,
                    .name = thread.name,
                    .process = threads_[thread.leader].name};
  if (!has_switches_) {
    if (clock_event_) times.cpu = thread.sampled;
    return times;
  }
  const auto spent = [&](State state) {
    const std::uint64_t open = thread.state == state ? now_ - std::max(thread.since, start_) : 0;
    return thread.spent[static_cast<std::size_t>(state)] + open;
  };
  times.cpu = spent(State::running);
  times.blocked = spent(State::blocked);
  times.preempted = spent(State::preempted);
  times.wall = spent(State::running) + spent(State::blocked) + spent(State::preempted);
  return times;
}

// Either nothing runs, or those that do the work take turns. A thread that starts others, or has
// little to do, is expected to wait.
std::string ThreadClocks::describe_waiting() const {
  constexpr std::uint64_t least_wait = 50'000'000;
  constexpr std::uint64_t worker_share = 10;  // of the busiest, at least one in so many
  if (idle_ >= least_wait && idle_ > (now_ - start_) / 2)
    return format("no thread was running for {}% of the time", percent(idle_, now_ - start_));

  std::uint64_t most_cpu = 0;
  for (const Thread& thread : threads_)
    most_cpu = std::max(most_cpu, times_of(thread).cpu.value_or(0));
  std::size_t workers = 0;
  std::uint64_t wall = 0;
  std::uint64_t blocked = 0;
  for (const Thread& thread : threads_) {
    const ThreadTimes times = times_of(thread);
    if (!thread.was_seen || thread.is_parent || times.cpu < most_cpu / worker_share) continue;
    ++workers;
    wall += times.wall.value_or(0);
    blocked += times.blocked.value_or(0);
  }
  if (workers < 2 || blocked < least_wait || blocked <= wall / 2) return {};
  return format("the {} threads that do the work were blocked for {}% of their time", workers,
                percent(blocked, wall));
}

Timeline ThreadClocks::timeline(bool suggests_off_cpu) const {
  Timeline result{.wall_time = now_ - start_};
  for (const Thread& thread : threads_) {
    if (thread.was_seen) result.threads.push_back(times_of(thread));
  }
  if (const std::string waiting = has_switches_ ? describe_waiting() : ""; !waiting.empty()) {
    result.notes.push_back(
        format("waiting dominates: {}{}", waiting,
               suggests_off_cpu ? "; 'dverg profile --off-cpu' shows where" : ""));
  }
  return result;
}

}  // namespace dverg::capture
