// This process's probes in tracefs. They are in a group of their own, named "dverg_PID_START". For
// as long as it lives, the owner locks byte START of a file of tracefs. Unlike a pid, that lock
// means the same in every namespace, so anyone can tell which groups were left behind.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace dverg::trace {

enum class ProbeKind : std::uint8_t { kprobe, uprobe };

class Tracefs {
 public:
  // Removes the groups whose owner is dead. Throws `Error` that says what is missing: the mount,
  // or a privilege.
  Tracefs();
  Tracefs(const Tracefs&) = delete;
  Tracefs& operator=(const Tracefs&) = delete;
  // Removes its events. No perf event may be open on them any more.
  ~Tracefs();

  // Adds a probe to the event, which the first one makes. `head` is "p" or "r", and `body` the
  // place and the arguments. Returns the kernel's reason if it refuses this probe.
  std::optional<std::string> add(ProbeKind kind, std::string_view head, const std::string& event,
                                 std::string_view body);
  void remove(ProbeKind kind, const std::string& event);
  // The `config` of a perf event.
  std::uint64_t id_of(const std::string& event) const;
  // A name that no event of any group has.
  std::string new_event_name();
  // How often its kprobes were hit and could not run.
  std::uint64_t missed_kprobe_hits() const;

 private:
  std::string path_of(ProbeKind kind) const;
  // Returns the errno, or 0.
  int append(ProbeKind kind, const std::string& line) const;
  std::string reason_for(const std::string& line, int number) const;
  bool is_locked(std::uint64_t byte) const;
  void sweep(ProbeKind kind) const;

  std::string root_;
  Descriptor lock_;
  std::string group_;
  unsigned event_count_ = 0;
  std::set<std::pair<ProbeKind, std::string>> events_;
};

}  // namespace dverg::trace
