#include "trace/session.h"

#include "capture/sample_stacks.h"

namespace dverg::trace {
namespace {

using capture::EventScope;

// A record has at most 64 KB, and the kernel cuts the stack to fit.
constexpr std::uint32_t stack_bytes = 32 << 10;

std::vector<perf_event_attr> attributes_for(const Installation& installation,
                                            std::optional<Architecture> stacks) {
  std::vector<perf_event_attr> all;
  for (const auto [kind, id] : installation.events()) {
    perf_event_attr& attributes = all.emplace_back(tracepoint_event(id));
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_RAW;
    if (!stacks) continue;
    capture::request_user_state(attributes, *stacks, stack_bytes);
    if (kind == ProbeKind::kprobe) {
      attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
      attributes.exclude_callchain_user = 1;
    }
  }
  return all;
}

capture::LiveOptions options_for(EventScope scope, bool has_stacks, Anchors& anchors) {
  capture::LiveOptions options{.follows_mappings = has_stacks,
                               .buffer_bytes = std::size_t{has_stacks ? 16U : 4U} << 20};
  if (scope.kind == EventScope::Kind::system) return options;
  options.on_task = [&anchors](std::uint32_t type, const capture::TaskRecord& task) {
    if (task.pid != task.tid) return;
    type == PERF_RECORD_FORK ? anchors.add(task.pid) : anchors.remove(task.pid);
  };
  return options;
}

}  // namespace

Session::Session(Installation& installation, Decoder& decoder, EventScope scope,
                 std::optional<Architecture> stacks)
    : installation_(&installation),
      decoder_(&decoder),
      anchors_(installation.events()),
      events_(scope, attributes_for(installation, stacks),
              options_for(scope, stacks.has_value(), anchors_)) {
  for (const std::int32_t pid : events_.processes()) anchors_.add(pid);
  installation.end_trials();
}

std::span<const Hit> Session::decode(const capture::TimedRecord& sample, std::uint64_t most) {
  if (noted_loss_ != events_.doubtful_until()) {
    noted_loss_ = events_.doubtful_until();
    decoder_->note_loss(noted_loss_);
  }
  const capture::SampleRecord fields = capture::decode_sample(
      sample.record, events_.events().event_of_sample(sample.record).attributes);
  // Printing a hit of `write` would hit it again.
  if (fields.pid == own_pid_) return {};
  HitRecord hit{.pid = fields.pid, .tid = fields.tid, .time = sample.time};
  installation_->read(fields.raw, hit);
  instruction_ = hit.instruction;
  return decoder_->decode(hit, most);
}

}  // namespace dverg::trace
