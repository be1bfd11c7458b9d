#include "capture/perf_features.h"

#include <algorithm>

#include "base/format.h"
#include "base/spelling.h"

namespace dverg::capture {
namespace {

std::string_view read_text(Fields& fields) {
  const std::string_view padded = as_text(fields.bytes(fields.u32()));
  return padded.substr(0, padded.find('\0'));
}

void read_build_ids(Fields& fields, RecordingFacts& facts) {
  while (!fields.at_end()) {
    const std::size_t size = Fields(fields.rest()).whole<perf_event_header>().size;
    read_build_id({fields.bytes(std::max(size, sizeof(perf_event_header)))}, facts);
  }
}

void read_event_names(Fields& fields, EventTable& events) {
  const std::uint32_t count = fields.u32();
  const std::uint32_t attributes_size = fields.u32();
  for (std::uint32_t position = 0; position < count; ++position) {
    fields.skip(attributes_size);
    const std::uint32_t id_count = fields.u32();
    events.rename(position, read_text(fields));
    fields.array(id_count);
  }
}

}  // namespace

void read_feature(Feature feature, Bytes bytes, RecordingFacts& facts, EventTable& events) {
  Fields fields(bytes);
  if (feature == Feature::build_ids) read_build_ids(fields, facts);
  if (feature == Feature::host) facts.host = read_text(fields);
  if (feature == Feature::release) facts.release = read_text(fields);
  if (feature == Feature::machine) facts.machine = read_text(fields);
  if (feature == Feature::event_names) read_event_names(fields, events);
  if (feature == Feature::sample_times) {
    const std::uint64_t first = fields.u64();
    facts.duration = std::chrono::nanoseconds((fields.u64() - first) & ~std::uint64_t{0} >> 2);
  }
}

std::string read_build_id(const Record& record, RecordingFacts& facts) {
  constexpr std::uint16_t states_size = 1U << 15;
  constexpr std::size_t longest = 20;
  Fields fields(record.body());
  fields.skip(4);  // pid
  Bytes id = fields.bytes(24);
  id = id.first(record.has_flag(states_size) ? std::min<std::size_t>(id[longest], longest)
                                             : longest);
  std::string path(fields.string());

  const bool is_kernel = record.mode() == PERF_RECORD_MISC_KERNEL;
  if (!is_kernel && record.mode() != PERF_RECORD_MISC_USER) return {};  // a guest's
  if (std::ranges::all_of(id, [](std::uint8_t byte) { return byte == 0; })) return {};
  facts.build_ids[path] = to_hex(id);
  // The kernel goes by the path of its file, if perf found that.
  const std::string_view name = base_name(path);
  if (is_kernel && (name.starts_with("[kernel.kallsyms]") || name.starts_with("vmlinu"))) {
    facts.kernel_build_id = to_hex(id);
  }
  return path;
}

}  // namespace dverg::capture
