#include "trace/installation.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>

#include "base/format.h"

namespace dverg::trace {
namespace {

// A record opens with its event's id and three other common fields. Then comes the probe's address,
// and for a return the caller's.
constexpr std::uint32_t address_offset = 8;
constexpr std::uint32_t tag_offset(bool is_return) { return address_offset + (is_return ? 16 : 8); }

// The kernel's default follows only ten calls at once, too few for a function that sleeps.
std::string_view head_of(ProbeKind kind, bool is_return) {
  if (!is_return) return "p";
  return kind == ProbeKind::kprobe ? "r1024" : "r";
}

std::string place_of(const KernelProbe& probe, const TargetFiles& files) {
  std::string place = probe.target->place(probe.site);
  if (probe.target->kind() != probe::Target::Kind::user) return place;
  return format("/proc/self/fd/{}{}", files.at(probe.target).get(), place.substr(place.rfind(':')));
}

// A private mapping, which is the kind that takes breakpoints. Nothing reads it.
class TrialMapping {
 public:
  TrialMapping(const probe::Target& target, const Descriptor& path) {
    const Descriptor file(
        ::open(format("/proc/self/fd/{}", path.get()).c_str(), O_RDONLY | O_CLOEXEC));
    size_ = static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_END));
    start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start_ == MAP_FAILED) throw io_error(target.module().binary().path());
  }
  TrialMapping(const TrialMapping&) = delete;
  TrialMapping& operator=(const TrialMapping&) = delete;
  ~TrialMapping() { ::munmap(start_, size_); }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace

perf_event_attr tracepoint_event(std::uint64_t id) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.config = id;
  attributes.disabled = 1;
  return attributes;
}

Installation::Installation(Tracefs& tracefs, std::span<const KernelProbe> probes,
                           const TargetFiles& files)
    : tracefs_(&tracefs), probes_(probes), fields_(probes.size()) {
  std::vector<Group> groups;
  for (std::uint32_t index = 0; index < probes.size(); ++index) {
    const KernelProbe& probe = probes[index];
    places_.push_back(place_of(probe, files));
    const ProbeKind kind =
        probe.target->kind() == probe::Target::Kind::user ? ProbeKind::uprobe : ProbeKind::kprobe;
    const auto takes = [&](Group& group) {
      return group.kind == kind && group.is_return == probe.site.is_return &&
             group.layout.take(probe.fetches);
    };
    const auto found = std::ranges::find_if(groups, takes);
    const auto position = found - groups.begin();
    if (found == groups.end()) takes(groups.emplace_back(Group{kind, probe.site.is_return}));
    groups[position].probes.push_back(index);
  }
  std::deque<TrialMapping> mappings;
  for (const auto& [target, file] : files) mappings.emplace_back(*target, file);
  for (const Group& group : groups) install(group, group.probes);
}

void Installation::install(const Group& group, std::span<const std::uint32_t> probes) {
  const std::string event = tracefs_->new_event_name();
  std::vector<std::uint32_t> taken;
  for (const std::uint32_t index : probes) {
    const KernelProbe& probe = probes_[index];
    const std::string body = places_[index] + group.layout.arguments(index, probe.fetches);
    if (const auto reason =
            tracefs_->add(group.kind, head_of(group.kind, group.is_return), event, body)) {
      refusals_[index] = format("is refused by the kernel: {}", *reason);
    } else {
      taken.push_back(index);
      fields_[index] = group.layout.fields(probe.fetches);
    }
  }
  if (taken.empty()) return;
  const std::uint64_t id = tracefs_->id_of(event);

  // The kernel looks at a uprobe's instruction only as it sets the breakpoint. If it refuses then,
  // it either fails the whole event or says nothing. This process has mapped the file too, so the
  // event is tried here, and halved until the culprits stand alone.
  if (group.kind == ProbeKind::uprobe) {
    const perf_event_attr attributes = tracepoint_event(id);
    Descriptor trial = capture::open_perf_event(attributes, 0, -1);
    if (const int number = errno; !trial) {
      constexpr int unsupported = 524;  // the kernel's own ENOTSUPP
      if (number != unsupported && number != ENOEXEC && number != EINVAL && number != EOPNOTSUPP)
        throw capture::explain_refused_event(attributes, 0, number);
      tracefs_->remove(group.kind, event);
      if (taken.size() == 1) {
        refusals_[taken.front()] =
            number == EINVAL
                ? "is refused by the kernel: another probe there may have another semaphore"
                : "is an instruction that uprobes refuse";
        return;
      }
      install(group, std::span(taken).first(taken.size() / 2));
      install(group, std::span(taken).subspan(taken.size() / 2));
      return;
    }
    trials_.push_back(std::move(trial));
  }
  events_.push_back({group.kind, id});
  tag_offsets_[static_cast<std::uint16_t>(id)] = tag_offset(group.is_return);
}

void Installation::read(Bytes raw, HitRecord& hit) {
  const std::uint32_t tag = tag_offsets_.at(load<std::uint16_t>(raw.data()));
  const std::uint32_t slots = tag + sizeof(std::uint32_t);
  hit.probe = load<std::uint32_t>(&raw[tag]);
  hit.instruction = load<std::uint64_t>(&raw[address_offset]);
  const std::vector<EventLayout::Field>& fields = fields_.at(hit.probe);
  if (fields.size() <= 1) {
    hit.record = raw;
    hit.first_field = slots + (fields.empty() ? 0 : fields.front().offset);
    return;
  }
  // The fields go behind a copy of the record, in which the strings keep their offsets.
  rearranged_.assign(raw.begin(), raw.end());
  for (const auto [offset, size] : fields) {
    const Bytes field = raw.subspan(slots + offset, size);
    rearranged_.insert(rearranged_.end(), field.begin(), field.end());
  }
  hit.record = rearranged_;
  hit.first_field = static_cast<std::uint32_t>(raw.size());
}

}  // namespace dverg::trace
