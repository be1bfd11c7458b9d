#include "profile/live_stacks.h"

#include <algorithm>

#include "base/format.h"
#include "capture/procfs.h"
#include "capture/sample_stacks.h"

namespace dverg::profile {

Architecture LiveStacks::architecture() {
  const auto facts = capture::RecordingFacts::of_this_machine();
  if (const std::optional<Architecture> known = capture::architecture_of(facts, {})) return *known;
  throw Error(ErrorCode::unsupported, format("stacks of {} cannot be unwound", facts.machine));
}

LiveStacks::LiveStacks(const capture::LiveEvents& events, const capture::RecordingOptions& kernel,
                       module::ImageCache& images)
    : replay_(events.events(), facts_, kernel, images), places_({.modules = images.options()}, {}) {
  const auto has_kernel_chain = [](const capture::PerfEvent& event) {
    return (event.attributes.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  };
  if (std::ranges::any_of(events.events().all(), has_kernel_chain)) replay_.adopt_running_kernel();
  for (const std::int32_t pid : events.processes()) replay_.adopt_running_process(pid);
  if (!events.processes().empty()) return;
  for (const std::int32_t pid : capture::list_processes()) replay_.adopt_running_process(pid);
}

void LiveStacks::follow(const capture::TimedRecord& record) {
  capture::BatchBuilder builder(samples_);
  replay_.apply(record, builder);
}

void LiveStacks::unwind(const capture::TimedRecord& record, std::uint64_t probed) {
  follow(record);
  capture::Sample& sample = samples_.samples.at(0);
  // On x86, a kprobe's chain starts after its breakpoint, which may be in the next line.
  kernel_chain_.assign(sample.kernel_chain.begin(), sample.kernel_chain.end());
  if (!kernel_chain_.empty() && kernel_chain_.front() == probed + 1) kernel_chain_.front() = probed;
  sample.kernel_chain = kernel_chain_;
  stacks_.clear();
  stacks_.add(sample, 0, {}, nullptr);
  stack_ = &stacks_.finish().front();
}

}  // namespace dverg::profile
