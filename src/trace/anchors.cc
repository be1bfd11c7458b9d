#include "trace/anchors.h"

namespace dverg::trace {

Anchors::Anchors(std::span<const Installation::Event> events) {
  for (const auto [kind, id] : events) {
    if (kind == ProbeKind::uprobe) attributes_.push_back(tracepoint_event(id));
  }
}

void Anchors::add(std::int32_t pid) {
  std::vector<Descriptor> anchors;
  for (const perf_event_attr& attributes : attributes_) {
    if (anchors.emplace_back(capture::open_perf_event(attributes, pid, -1))) continue;
    if (errno != ESRCH) ++failures_;
    return;
  }
  by_pid_[pid] = std::move(anchors);
}

}  // namespace dverg::trace
