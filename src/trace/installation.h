// A plan's probes in the kernel. They do nothing until a perf event is opened on their events.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "capture/ring_buffer.h"
#include "trace/event_layout.h"
#include "trace/hit_record.h"
#include "trace/tracefs.h"

namespace dverg::trace {

// A descriptor of each program's or library's file. The kernel is given that in place of a path,
// which it would split at blanks, and which may lead to another file by now.
using TargetFiles = std::map<const probe::Target*, Descriptor>;

class Installation {
 public:
  // Borrows the first two. A probe that the kernel refuses costs only itself.
  Installation(Tracefs& tracefs, std::span<const KernelProbe> probes, const TargetFiles& files);

  // The kernel's reason, which follows "it", for each probe that is left out.
  const std::map<std::uint32_t, std::string>& refusals() const { return refusals_; }

  struct Event {
    ProbeKind kind;
    std::uint64_t id;
  };
  std::span<const Event> events() const { return events_; }
  // Call it once they are opened on what is traced. Before that, it would cost a wait for each.
  void end_trials() { trials_.clear(); }

  // Fills in what the kernel's record tells. The result lasts until the next call.
  void read(Bytes raw, HitRecord& hit);

 private:
  struct Group {
    ProbeKind kind;
    bool is_return;
    EventLayout layout{};
    std::vector<std::uint32_t> probes{};
  };

  void install(const Group& group, std::span<const std::uint32_t> probes);

  Tracefs* tracefs_;
  std::span<const KernelProbe> probes_;
  std::vector<std::string> places_;  // by probe
  std::map<std::uint32_t, std::string> refusals_;
  std::vector<Event> events_;
  std::vector<Descriptor> trials_;
  HashMap<std::uint16_t, std::uint32_t> tag_offsets_;    // by event id
  std::vector<std::vector<EventLayout::Field>> fields_;  // by probe
  std::vector<std::uint8_t> rearranged_;
};

// A disabled perf event that counts the hits of an event of tracefs.
perf_event_attr tracepoint_event(std::uint64_t id);

}  // namespace dverg::trace
