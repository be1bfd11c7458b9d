// The kernel keeps a uprobe's breakpoints in a process for as long as some perf event names one of
// its threads. But to switch quickly between two tasks that inherited the same events, it lets them
// swap those. When one of them then exits, it closes the events that name the other, which silently
// loses its breakpoints. An anchor is an event that is not inherited, and counts nothing. It names
// a process for good, and a task that has one shares its events with none of its children.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "trace/installation.h"

namespace dverg::trace {

class Anchors {
 public:
  explicit Anchors(std::span<const Installation::Event> events);

  // Does nothing if the process has ended.
  void add(std::int32_t pid);
  void remove(std::int32_t pid) { by_pid_.erase(pid); }
  // Processes that got none, for lack of descriptors or of privilege.
  std::uint64_t failures() const { return failures_; }

 private:
  std::vector<perf_event_attr> attributes_;
  HashMap<std::int32_t, std::vector<Descriptor>> by_pid_;
  std::uint64_t failures_ = 0;
};

}  // namespace dverg::trace
