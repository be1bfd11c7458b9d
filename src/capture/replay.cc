#include "capture/replay.h"

#include <algorithm>

#include "base/limits.h"
#include "capture/procfs.h"
#include "capture/running_kernel.h"
#include "capture/running_process.h"
#include "capture/sample_stacks.h"

namespace dverg::capture {
namespace {

// Not a guest's, nor the hypervisor's.
bool is_host(const Record& record) { return record.mode() <= PERF_RECORD_MISC_USER; }

// The kernel lets a timer ask for precision, and perf does so by default, but it has none. Level 1
// promises only a constant skid.
bool is_precise(const Record& record, const perf_event_attr& event) {
  if (event.type != PERF_TYPE_SOFTWARE)
    return record.has_flag(PERF_RECORD_MISC_EXACT_IP) || event.precise_ip >= 2;
  return event.config == PERF_COUNT_SW_PAGE_FAULTS ||
         event.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
         event.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
         record.has_flag(PERF_RECORD_MISC_EXACT_IP);
}

}  // namespace

Replay::Replay(const EventTable& events, const RecordingFacts& facts,
               const RecordingOptions& options, module::ImageCache& images)
    : events_(&events),
      images_(&images),
      architecture_(architecture_of(facts, events)),
      user_images_(facts, images),
      kernel_(options, facts, images) {}

bool Replay::needs(std::uint32_t record_type) {
  constexpr std::uint32_t types[] = {
      PERF_RECORD_SAMPLE,  PERF_RECORD_MMAP2,    PERF_RECORD_MMAP, PERF_RECORD_COMM,
      PERF_RECORD_FORK,    PERF_RECORD_EXIT,     PERF_RECORD_LOST, PERF_RECORD_LOST_SAMPLES,
      PERF_RECORD_KSYMBOL, record_deferred_chain};
  return std::ranges::find(types, record_type) != std::end(types);
}

void Replay::apply(const TimedRecord& timed, BatchBuilder& batch) {
  const Record& record = timed.record;
  Fields fields(record.body());
  switch (record.type()) {
    case PERF_RECORD_SAMPLE:
      add_sample(record, batch);
      break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      add_mapping(record);
      break;
    case PERF_RECORD_COMM: {
      const std::int32_t pid = fields.i32();
      const std::int32_t tid = fields.i32();
      processes_.rename(pid, tid, fields.string(), record.has_flag(PERF_RECORD_MISC_COMM_EXEC));
      break;
    }
    case PERF_RECORD_FORK: {
      const auto task = fields.whole<TaskRecord>();
      processes_.fork(task, task.time == 0 || record.has_flag(PERF_RECORD_MISC_FORK_EXEC));
      break;
    }
    case PERF_RECORD_EXIT:
      processes_.exit(fields.whole<TaskRecord>());
      break;
    case PERF_RECORD_KSYMBOL:
      kernel_.change_symbol(record);
      break;
    case record_deferred_chain: {
      const std::uint64_t cookie = fields.u64();
      complete(cookie, fields.array(fields.u64()), batch);
      break;
    }
    case PERF_RECORD_LOST:
      fields.skip(8);  // id
      lost_in_buffers_ += fields.u64();
      break;
    case PERF_RECORD_LOST_SAMPLES:
      if (record.has_flag(1U << 15)) break;  // a filter dropped them, as it was asked to
      (timed.time == 0 ? lost_in_summary_ : lost_in_hardware_) += fields.u64();
      break;
  }
}

// perf ends a recording with its own count of what the ring buffers lost.
std::uint64_t Replay::lost_samples() const {
  return std::max(lost_in_buffers_, lost_in_summary_) + lost_in_hardware_;
}

void Replay::add_mapping(const Record& record) {
  if (!is_host(record)) return;
  const MappingRecord mapping = decode_mapping(record);
  if (record.mode() == PERF_RECORD_MISC_KERNEL) {
    kernel_.map(mapping);
    return;
  }
  map(mapping, mapping.is_code ? user_images_.image_of(mapping) : nullptr);
}

void Replay::map(const MappingRecord& mapping, std::shared_ptr<const module::Image> image) {
  module::AddressSpaceBuilder& space = processes_.space(mapping.pid, mapping.tid);
  if (image) {
    space.map({mapping.begin, mapping.end, mapping.offset, std::move(image)});
  } else {
    space.unmap(mapping.begin, mapping.end);
  }
}

void Replay::adopt_running_process(std::int32_t pid) {
  for (const std::int32_t tid : list_threads(pid))
    processes_.rename(pid, tid, thread_name(tid), false);
  const std::shared_ptr<const module::AddressSpace> code = map_running_process(pid, *images_);
  for (const module::Mapping& mapping : code->mappings()) processes_.space(pid, pid).map(mapping);
}

void Replay::adopt_running_kernel() {
  for (MappingRecord& mapping : running_kernel_mappings()) kernel_.map(std::move(mapping));
}

void Replay::renew_file(const std::string& path) {
  for (const auto& [old, image] : user_images_.renew(path)) processes_.replace_image(*old, image);
}

void Replay::add_sample(const Record& record, BatchBuilder& batch) {
  const PerfEvent& event = events_->event_of_sample(record);
  const SampleRecord fields = decode_sample(record, event.attributes);
  const ProcessTable::Thread& thread = processes_.thread(fields.pid, fields.tid);
  static const module::AddressSpace foreign_space;
  Sample sample{
      .pid = fields.pid,
      .tid = fields.tid,
      .thread = thread.name,
      .time = fields.time,
      .cpu = fields.cpu,
      .weight = fields.period,
      .has_call_chain = (event.attributes.sample_type & PERF_SAMPLE_CALLCHAIN) != 0,
      .precise_address = is_precise(record, event.attributes) ? fields.address : std::nullopt,
      .data_address = fields.data_address,
      .user_space = &foreign_space,
      .kernel_space = &foreign_space};

  CallChain chain;
  if (is_host(record)) {
    sample.user_space = batch.keep_space(thread.space->snapshot());
    sample.kernel_space = batch.keep_space(kernel_.snapshot());
    chain = split_chain(fields.chain, record.mode(), batch.make_chain(fields.chain.size() / 8));
    if (architecture_) sample.user_state = user_state_of(fields, event.attributes, *architecture_);
  }
  if (sample.user_state) {
    batch.keep_block(record.block);
    chain.cookie.reset();
  } else if (architecture_ && !chain.cookie && !fields.registers.empty()) {
    if (const std::optional registers = registers_of(fields, event.attributes, *architecture_))
      sample.bare_registers = batch.keep_registers(*registers);
  }
  const bool in_kernel = record.mode() == PERF_RECORD_MISC_KERNEL;
  auto& innermost = in_kernel ? chain.kernel : chain.user;
  if (fields.address && innermost.empty() && (in_kernel || !sample.user_state)) {
    const std::span<std::uint64_t> single = batch.make_chain(1);
    single[0] = *fields.address;
    innermost = single;
  }
  sample.kernel_chain = chain.kernel;
  sample.user_chain = chain.user;

  const auto emit_as = [&](const PerfEvent* as, std::uint64_t weight) {
    if (as == nullptr || !as->index) return;
    sample.event = *as->index;
    sample.weight = weight;
    emit(sample, chain.cookie, batch);
  };
  if (fields.counts.bytes.empty()) emit_as(&event, fields.period);
  // The sample reads a group of counters: it stands for what each counted since the last.
  for (Bytes rest = fields.counts.bytes; !rest.empty(); rest = rest.subspan(fields.counts.stride)) {
    const auto count = load<std::uint64_t>(rest.data());
    const auto id = load<std::uint64_t>(&rest[fields.counts.id_offset]);
    const PerfEvent* member = events_->find(id);
    if (member == nullptr) continue;
    // Inherited counters share an id, and count for each thread.
    const std::uint64_t last =
        std::exchange(last_counts_[{id, event.attributes.inherit != 0 ? fields.tid : -1}], count);
    if (count != last) emit_as(member, count > last ? count - last : count);
  }
}

void Replay::emit(const Sample& sample, std::optional<std::uint64_t> cookie, BatchBuilder& batch) {
  if (!cookie) {
    batch.add(sample);
    return;
  }
  if (deferred_.size() >= limits::deferred_samples) complete(deferred_.begin()->first, {}, batch);
  deferred_.emplace(*cookie, Deferred{sample,
                                      {sample.kernel_chain.begin(), sample.kernel_chain.end()},
                                      processes_.space(sample.pid, sample.tid).snapshot(),
                                      kernel_.snapshot()});
}

void Replay::complete(std::uint64_t cookie, Bytes chain, BatchBuilder& batch) {
  const auto [first, last] = deferred_.equal_range(cookie);
  if (first == last) return;
  const auto user =
      split_chain(chain, PERF_RECORD_MISC_USER, batch.make_chain(chain.size() / 8)).user;
  for (auto each = first; each != last; ++each) {
    auto& [sample, kernel_chain, user_space, kernel_space] = each->second;
    const std::span<std::uint64_t> kernel = batch.make_chain(kernel_chain.size());
    std::ranges::copy(kernel_chain, kernel.begin());
    sample.kernel_chain = kernel;
    sample.user_chain = user;
    batch.keep_space(user_space);
    batch.keep_space(kernel_space);
    batch.add(sample);
  }
  deferred_.erase(first, last);
}

void Replay::finish(BatchBuilder& batch) {
  while (!deferred_.empty() && !batch.is_full()) complete(deferred_.begin()->first, {}, batch);
}

}  // namespace dverg::capture
