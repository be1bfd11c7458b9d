#include "capture/perf_records.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <bit>

#include "base/format.h"

namespace dverg::capture {
namespace {

constexpr std::uint64_t branch_counters = 1U << 19;  // PERF_SAMPLE_BRANCH_COUNTERS

SampleRecord::Counts read_counts(Fields& fields, std::uint64_t layout) {
  const auto words = [&](std::uint64_t bits) -> std::size_t {
    return std::popcount(layout & bits);
  };
  const std::size_t times = words(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
  const std::size_t each = 1 + words(PERF_FORMAT_ID | PERF_FORMAT_LOST);
  SampleRecord::Counts counts;
  if ((layout & PERF_FORMAT_GROUP) != 0) {
    const std::uint64_t members = fields.u64();
    fields.array(times);
    counts = {fields.array(members, each), each * 8, 8};
  } else {
    counts = {fields.array(each + times), (each + times) * 8, (1 + times) * 8};
  }
  return (layout & PERF_FORMAT_ID) != 0 ? counts : SampleRecord::Counts{};
}

void skip_branches(Fields& fields, std::uint64_t layout) {
  const std::uint64_t count = fields.u64();
  if ((layout & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) fields.skip(8);
  fields.array(count, (layout & branch_counters) != 0 ? 4 : 3);
}

Bytes read_stack(Fields& fields) {
  const Bytes room = fields.bytes(fields.u64());
  const std::uint64_t filled = room.empty() ? 0 : fields.u64();
  if (filled > room.size()) fields.fail(ErrorCode::malformed, "the stack is too large");
  return room.first(filled);
}

}  // namespace

SampleRecord decode_sample(const Record& record, const perf_event_attr& event) {
  const auto has = [&](std::uint64_t field) { return (event.sample_type & field) != 0; };
  Fields fields(record.body());
  SampleRecord sample;
  if (has(PERF_SAMPLE_IDENTIFIER)) fields.skip(8);
  if (has(PERF_SAMPLE_IP)) sample.address = fields.u64();
  if (has(PERF_SAMPLE_TID)) {
    sample.pid = fields.i32();
    sample.tid = fields.i32();
  }
  if (has(PERF_SAMPLE_TIME)) sample.time = fields.u64();
  if (has(PERF_SAMPLE_ADDR)) sample.data_address = fields.u64();
  fields.array(std::popcount(event.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
  if (has(PERF_SAMPLE_CPU)) {
    sample.cpu = fields.u32();
    fields.skip(4);
  }
  if (has(PERF_SAMPLE_PERIOD)) {
    sample.period = fields.u64();
  } else if (event.freq == 0 && event.sample_period != 0) {
    sample.period = event.sample_period;
  }
  if (has(PERF_SAMPLE_READ)) sample.counts = read_counts(fields, event.read_format);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.chain = fields.array(fields.u64());
  if (has(PERF_SAMPLE_RAW)) sample.raw = fields.bytes(fields.u32());
  if (has(PERF_SAMPLE_BRANCH_STACK)) skip_branches(fields, event.branch_sample_type);
  if (has(PERF_SAMPLE_REGS_USER)) sample.registers_abi = fields.u64();
  if (sample.registers_abi != PERF_SAMPLE_REGS_ABI_NONE) {
    sample.registers = fields.array(std::popcount(event.sample_regs_user));
  }
  if (has(PERF_SAMPLE_STACK_USER)) sample.stack = read_stack(fields);
  return sample;
}

MappingRecord decode_mapping(const Record& record) {
  Fields fields(record.body());
  MappingRecord mapping{.pid = fields.i32(), .tid = fields.i32(), .begin = fields.u64()};
  mapping.end = mapping.begin + std::min(fields.u64(), ~mapping.begin);
  mapping.offset = fields.u64();
  mapping.is_code = !record.has_flag(PERF_RECORD_MISC_MMAP_DATA);
  if (!mapping.is_code) return mapping;

  if (record.type() == PERF_RECORD_MMAP2) {
    if (record.has_flag(PERF_RECORD_MISC_MMAP_BUILD_ID)) {
      const Bytes id = fields.bytes(24);
      mapping.file.build_id = to_hex(id.subspan(4, std::min<std::size_t>(id[0], 20)));
    } else {
      const std::uint32_t high = fields.u32();
      mapping.file.device = makedev(high, fields.u32());
      mapping.file.inode = fields.u64();
      mapping.file.generation = fields.u64();
    }
    fields.skip(8);  // protection, flags
  }
  mapping.file.path = fields.string();
  return mapping;
}

}  // namespace dverg::capture
