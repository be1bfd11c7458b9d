#include "capture/live_events.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "base/format.h"
#include "base/limits.h"
#include "capture/procfs.h"

namespace dverg::capture {
namespace {

constexpr std::size_t task_buffer_bytes = std::size_t{128} << 10;
constexpr std::size_t all_buffers_bytes = std::size_t{256} << 20;
constexpr std::size_t least_dump = 8192;

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

perf_event_attr task_event(bool follows_mappings) {
  perf_event_attr attributes = dummy_event();
  attributes.task = 1;
  if (follows_mappings) attributes.comm = attributes.mmap = attributes.mmap2 = 1;
  return attributes;
}

void complete(perf_event_attr& attributes, EventScope::Kind kind) {
  attributes.size = sizeof attributes;
  attributes.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.read_format = PERF_FORMAT_LOST;
  attributes.use_clockid = 1;
  attributes.clockid = dummy_event().clockid;
  attributes.inherit = kind != EventScope::Kind::system ? 1 : 0;
  attributes.enable_on_exec = kind == EventScope::Kind::held_command ? 1 : 0;
  // Enabling an event later would miss a thread that is inheriting it at that moment.
  attributes.disabled = attributes.enable_on_exec;
}

template <typename T>
Bytes bytes_of(std::span<T> items) {
  return {reinterpret_cast<const std::uint8_t*>(items.data()), items.size_bytes()};
}

}  // namespace

LiveEvents::LiveEvents(EventScope scope, std::span<const perf_event_attr> events,
                       LiveOptions options)
    : scope_(scope),
      options_(std::move(options)),
      attributes_(events.begin(), events.end()),
      ids_(events.size() + 1) {
  raise_descriptor_limit();
  attributes_.push_back(task_event(options_.follows_mappings));
  for (perf_event_attr& attributes : attributes_) complete(attributes, scope.kind);
  const std::size_t buffer_bytes = make_buffers();
  if (options_.buffered_dumps != 0) {
    const std::size_t room = std::max(buffer_bytes / options_.buffered_dumps / 8 * 8, least_dump);
    for (perf_event_attr& attributes : attributes_)
      attributes.sample_stack_user =
          std::min(attributes.sample_stack_user, static_cast<std::uint32_t>(room));
  }

  if (scope.kind == EventScope::Kind::process) {
    attach_to_family(scope.pid);
  } else if (attach(scope.pid) && scope.kind == EventScope::Kind::held_command) {
    processes_.insert(scope.pid);
  }
  if (openings_.empty())
    throw Error(ErrorCode::invalid_argument, format("process {} has exited", scope.pid));
  for (std::size_t event = 0; event < attributes_.size(); ++event)
    table_.add(bytes_of(std::span(&attributes_[event], 1)), bytes_of(std::span(ids_[event])));
}

// All get one size, or the first would leave the last nothing of what an ordinary user may lock.
std::size_t LiveEvents::make_buffers() {
  constexpr std::size_t smallest = std::size_t{128} << 10;  // holds the largest record
  const auto page_size = static_cast<std::size_t>(::getpagesize());
  const std::vector<int> cpus = online_processors();
  std::size_t bytes =
      std::min(options_.buffer_bytes, std::bit_floor(all_buffers_bytes / cpus.size()));
  const auto add = [&](int cpu) {
    const std::size_t for_tasks = std::clamp(bytes / 8, page_size, task_buffer_bytes);
    processors_.push_back({cpu, {cpu, for_tasks, true}, {cpu, bytes, false}});
    return processors_.back().tasks.has_memory() && processors_.back().samples.has_memory();
  };
  while (!std::ranges::all_of(cpus, add)) {
    processors_.clear();
    bytes /= 2;
    if (bytes >= smallest) continue;
    throw Error(ErrorCode::io,
                "the kernel refuses memory for a ring buffer; raise 'ulimit -l', or run 'sudo "
                "sysctl kernel.perf_event_mlock_kb=8192'");
  }
  return bytes;
}

// A thread that is born to one that has the events inherits them. So each pass leaves fewer that
// can bear one without, and a process that never stops making threads needs no last, empty pass.
void LiveEvents::attach_to_family(std::int32_t pid) {
  constexpr int most_passes = 16;
  std::set<std::int32_t> seen;
  for (int pass = 0; pass < most_passes; ++pass) {
    std::vector<std::int32_t> found;
    for (const std::int32_t process : list_family(pid)) {
      processes_.insert(process);
      for (const std::int32_t tid : list_threads(process)) {
        if (seen.insert(tid).second) found.push_back(tid);
      }
    }
    if (found.empty()) return;
    may_repeat_ = pass != 0;
    // The youngest first, as a thread that has just been born is the likeliest to bear another.
    for (const std::int32_t tid : std::views::reverse(found)) attach(tid);
  }
}

bool LiveEvents::attach(std::int32_t tid) {
  std::uint32_t slot = 0;
  for (std::size_t event = 0; event < attributes_.size(); ++event) {
    perf_event_attr& attributes = attributes_[event];
    for (const Processor& processor : processors_) {
      Descriptor opened = open_perf_event(attributes, tid, processor.number);
      if (!opened && errno == EINVAL && attributes.read_format != 0) {
        attributes.read_format = 0;  // before Linux 6.0
        opened = open_perf_event(attributes, tid, processor.number);
      }
      if (!opened && errno == ESRCH) return false;
      const RingBuffer& ring =
          event + 1 == attributes_.size() ? processor.tasks : processor.samples;
      std::uint64_t id = 0;
      if (!opened || ::ioctl(opened.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.descriptor()) != 0 ||
          ::ioctl(opened.get(), PERF_EVENT_IOC_ID, &id) != 0) {
        throw explain_refused_event(attributes, tid, errno);
      }
      ids_[event].push_back(id);
      slot_of_id_[id] = slot++;
      openings_.push_back({std::move(opened), event});
    }
  }
  return true;
}

void LiveEvents::start() {
  for (Processor& processor : processors_) processor.samples.take([](Bytes) {});
}

void LiveEvents::read(std::chrono::milliseconds longest_wait, int wake) {
  std::vector<pollfd> watched{{wake, POLLIN, 0}};
  for (const Processor& processor : processors_) {
    watched.push_back({processor.tasks.descriptor(), POLLIN, 0});
    watched.push_back({processor.samples.descriptor(), POLLIN, 0});
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(longest_wait.count()));
  for (Processor& processor : processors_) drain(processor.tasks);
  for (Processor& processor : processors_) {
    if (!drain(processor.samples) || !processor.samples.was_full()) continue;
    doubtful_until_ =
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  order_.end_round();
}

// A dump takes its full size in the buffer, however little of it the stack fills.
void LiveEvents::copy_record(Bytes record, std::vector<std::uint8_t>& into) const {
  const auto append = [&](Bytes part) { into.insert(into.end(), part.begin(), part.end()); };
  const Record whole{record};
  const perf_event_attr* event =
      whole.type() == PERF_RECORD_SAMPLE ? &table_.event_of_sample(whole).attributes : nullptr;
  const bool has_dump = event != nullptr && (event->sample_type & PERF_SAMPLE_STACK_USER) != 0;
  const Bytes stack = has_dump ? decode_sample(whole, *event).stack : Bytes();
  const std::size_t begin = into.size();
  if (stack.empty()) {
    append(record);
    return;
  }
  const auto offset = static_cast<std::size_t>(stack.data() - record.data());
  const std::uint64_t kept = align_up(stack.size(), 8);
  append(record.first(offset + kept));
  append(record.subspan(offset + load<std::uint64_t>(&record[offset - 8])));
  perf_event_header header = whole.header();
  header.size = static_cast<std::uint16_t>(into.size() - begin);
  std::memcpy(&into[begin], &header, sizeof header);
  std::memcpy(&into[begin + offset - 8], &kept, sizeof kept);
}

bool LiveEvents::drain(RingBuffer& ring) {
  copied_.clear();
  if (!ring.take([this](Bytes record) { copy_record(record, copied_); })) return false;
  const auto block = std::make_shared<const std::vector<std::uint8_t>>(copied_);
  for (Bytes rest = *block; !rest.empty();) {
    Record record{rest.first(load<perf_event_header>(rest.data()).size), block};
    rest = rest.subspan(record.bytes.size());
    position_ += record.bytes.size();
    const std::uint32_t type = record.type();
    if (options_.on_task && (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT))
      options_.on_task(type, load<TaskRecord>(record.body().data()));
    const std::uint64_t time = table_.time_of(record);
    TimedRecord timed{std::move(record), time, position_};
    if (options_.on_mapping && type == PERF_RECORD_MMAP2) options_.on_mapping(timed);
    order_.add(std::move(timed), limits::waiting_mapped_bytes);
  }
  return true;
}

void LiveEvents::stop() {
  for (const Opening& opening : openings_)
    ::ioctl(opening.descriptor.get(), PERF_EVENT_IOC_DISABLE, 0);
  read({});
  order_.end_input();
  // A LOST record is written only ahead of the next that fits, so the last losses have none.
  for (std::size_t event = 0; event < attributes_.size(); ++event)
    lost_at_stop_ += lost_by(event).value_or(0);
}

std::optional<std::uint64_t> LiveEvents::lost_by(std::size_t event) const {
  if (attributes_[event].read_format == 0) return std::nullopt;
  std::uint64_t lost = 0;
  for (const Opening& opening : openings_) {
    std::uint64_t count_and_lost[2] = {};
    if (opening.event == event &&
        ::read(opening.descriptor.get(), count_and_lost, sizeof count_and_lost) > 0) {
      lost += count_and_lost[1];
    }
  }
  return lost;
}

bool LiveEvents::is_repeat(const Record& sample) {
  Fields fields(sample.body());
  const std::uint64_t id = fields.u64();
  if ((table_.find(id)->attributes.sample_type & PERF_SAMPLE_IP) != 0) fields.skip(8);
  fields.skip(4);  // pid
  return chosen_ids_[fields.i32()].try_emplace(slot_of_id_[id], id).first->second != id;
}

std::optional<TimedRecord> LiveEvents::take() {
  while (std::optional<TimedRecord> timed = order_.take()) {
    const Record& record = timed->record;
    if (record.type() == PERF_RECORD_LOST) {
      lost_ += load<std::uint64_t>(&record.body()[8]);
    } else if (record.type() == PERF_RECORD_EXIT) {
      chosen_ids_.erase(load<TaskRecord>(record.body().data()).tid);
    } else if (may_repeat_ && record.type() == PERF_RECORD_SAMPLE && is_repeat(record)) {
      continue;
    }
    return timed;
  }
  lost_ = std::max(lost_, lost_at_stop_);
  return std::nullopt;
}

}  // namespace dverg::capture
