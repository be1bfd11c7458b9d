#include "support/perf_writer.h"

#include <sys/sysmacros.h>
#include <zstd.h>

namespace dverg::test {
namespace {

constexpr std::size_t header_size = 104;
constexpr std::size_t entry_size = sizeof(perf_event_attr) + 16;

std::string padded(std::string text, std::size_t unit = 8) {
  text.resize((text.size() + unit - 1) / unit * unit, '\0');
  return text;
}

std::string sized_text(const std::string& text) {
  const std::string bytes = padded(text + '\0', 64);
  return ByteWriter().u32(bytes.size()).raw(bytes).bytes();
}

std::string framed(std::uint32_t type, std::uint16_t flags, const std::string& body) {
  return ByteWriter().u32(type).u16(flags).u16(8 + body.size()).raw(body).bytes();
}

std::string attributes_of(const PerfEventSpec& event) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.size = sizeof attributes;
  attributes.config = event.config;
  attributes.sample_period = event.period;
  attributes.freq = event.is_frequency;
  attributes.sample_type = event.fields;
  attributes.read_format = event.read_format;
  attributes.exclude_kernel = 1;
  attributes.sample_id_all = 1;
  attributes.branch_sample_type = event.branch_type;
  attributes.sample_regs_user = event.registers;
  attributes.sample_stack_user = event.stack_size;
  return {reinterpret_cast<const char*>(&attributes), sizeof attributes};
}

std::string id_entry(std::uint32_t type, const std::string& path, const std::string& id,
                     std::uint16_t mode) {
  ByteWriter body;
  body.u32(-1).raw(padded(id, 20)).u32(id.size()).raw(padded(path + '\0', 64));
  return framed(type, mode | 0x8000, body.bytes());
}

}  // namespace

std::string PerfWriter::words(const std::vector<std::uint64_t>& values) {
  ByteWriter bytes;
  for (const std::uint64_t value : values) bytes.address(value);
  return bytes.bytes();
}

PerfWriter& PerfWriter::sample(const PerfSampleSpec& sample) {
  const PerfEventSpec& event = events_.at(sample.event);
  const auto has = [&](std::uint64_t field) { return (event.fields & field) != 0; };
  constexpr std::uint64_t junk = 0x6a6a'6a6a'6a6a'6a6a;
  ByteWriter body;
  if (has(PERF_SAMPLE_IDENTIFIER)) body.address(id_of(sample.event));
  if (has(PERF_SAMPLE_IP)) body.address(sample.address);
  if (has(PERF_SAMPLE_TID)) body.u32(sample.pid).u32(sample.tid);
  if (has(PERF_SAMPLE_TIME)) body.address(sample.time);
  if (has(PERF_SAMPLE_ADDR)) body.address(junk);
  if (has(PERF_SAMPLE_ID)) body.address(id_of(sample.event));
  if (has(PERF_SAMPLE_STREAM_ID)) body.address(junk);
  if (has(PERF_SAMPLE_CPU)) body.u32(3).u32(0);
  if (has(PERF_SAMPLE_PERIOD)) body.address(sample.period);
  if (has(PERF_SAMPLE_READ)) body.raw(words(sample.counts));
  if (has(PERF_SAMPLE_CALLCHAIN)) body.address(sample.chain.size()).raw(words(sample.chain));
  if (has(PERF_SAMPLE_RAW)) body.u32(12).u32(junk).address(junk);
  if (has(PERF_SAMPLE_BRANCH_STACK)) {
    const bool has_index = (event.branch_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0;
    body.address(2).raw(words(std::vector(has_index ? 7 : 6, junk)));
  }
  if (has(PERF_SAMPLE_REGS_USER)) {
    body.address(sample.abi);
    for (unsigned bit = 0; bit < 64 && sample.abi != 0; ++bit) {
      if ((event.registers >> bit & 1) != 0) body.address(sample.registers + bit);
    }
  }
  if (has(PERF_SAMPLE_STACK_USER) && sample.abi == 0) body.address(0);
  if (has(PERF_SAMPLE_STACK_USER) && sample.abi != 0) {
    std::string room = sample.stack;
    room.resize(event.stack_size, 'j');
    body.address(room.size()).raw(room).address(sample.stack.size());
  }
  if (has(PERF_SAMPLE_DATA_SRC)) body.address(junk);
  return record(PERF_RECORD_SAMPLE, sample.mode, body.bytes());
}

PerfWriter& PerfWriter::map(const PerfMappingSpec& mapping) {
  ByteWriter body;
  body.u32(mapping.pid).u32(mapping.pid);
  body.raw(words({mapping.begin, mapping.end - mapping.begin, mapping.offset}));
  std::uint16_t flags = mapping.flags;
  if (mapping.build_id.empty()) {
    body.u32(major(mapping.device)).u32(minor(mapping.device)).raw(words({mapping.inode, 0}));
  } else {
    body.u32(mapping.build_id.size()).raw(padded(mapping.build_id, 20));
    flags |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  }
  return timed(mapping.time, PERF_RECORD_MMAP2, flags,
               body.address(0).string(mapping.path).bytes());
}

PerfWriter& PerfWriter::name(std::uint64_t time, std::int32_t pid, std::int32_t tid,
                             const std::string& name, std::uint16_t flags) {
  return timed(time, PERF_RECORD_COMM, flags, ByteWriter().u32(pid).u32(tid).string(name).bytes());
}

PerfWriter& PerfWriter::fork(std::uint64_t time, std::int32_t parent, std::int32_t pid,
                             std::int32_t tid) {
  return timed(time, PERF_RECORD_FORK, 0,
               ByteWriter().u32(pid).u32(parent).u32(tid).u32(parent).address(time).bytes());
}

PerfWriter& PerfWriter::exit(std::uint64_t time, std::int32_t pid, std::int32_t tid) {
  return timed(time, PERF_RECORD_EXIT, 0,
               ByteWriter().u32(pid).u32(0).u32(tid).u32(0).address(time).bytes());
}

PerfWriter& PerfWriter::timed(std::uint64_t time, std::uint32_t type, std::uint16_t flags,
                              std::string body) {
  body = padded(std::move(body));
  const auto add = [&](std::uint64_t field, std::uint64_t value) {
    if ((events_[0].fields & field) != 0) body += words({value});
  };
  const std::uint64_t id = time == 0 ? 0 : id_of(0);
  add(PERF_SAMPLE_TID, 0);
  add(PERF_SAMPLE_TIME, time);
  add(PERF_SAMPLE_ID, id);
  add(PERF_SAMPLE_STREAM_ID, ~0ULL);
  add(PERF_SAMPLE_CPU, ~0ULL);
  add(PERF_SAMPLE_IDENTIFIER, id);
  return record(type, flags, body);
}

PerfWriter& PerfWriter::record(std::uint32_t type, std::uint16_t flags, const std::string& body) {
  return raw(framed(type, flags, body));
}

PerfWriter& PerfWriter::raw(const std::string& bytes) {
  data_ += bytes;
  return *this;
}

PerfWriter& PerfWriter::feature(unsigned number, const std::string& bytes) {
  features_[number] += bytes;
  return *this;
}

PerfWriter& PerfWriter::text_feature(unsigned number, const std::string& text) {
  return feature(number, sized_text(text));
}

PerfWriter& PerfWriter::listed_id(const std::string& path, const std::string& id,
                                  std::uint16_t mode) {
  return feature(2, id_entry(0, path, id, mode));
}

PerfWriter& PerfWriter::id_record(const std::string& path, const std::string& id) {
  return raw(id_entry(67, path, id, PERF_RECORD_MISC_USER));
}

PerfWriter& PerfWriter::compress(std::uint32_t type, std::size_t piece) {
  std::string packed(ZSTD_compressBound(data_.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), data_.data(), data_.size(), 1));
  data_.clear();
  for (std::size_t at = 0; at < packed.size(); at += piece) {
    const std::string part = packed.substr(at, piece);
    record(type, 0, type == 83 ? words({part.size()}) + padded(part) : part);
  }
  return *this;
}

std::map<unsigned, std::string> PerfWriter::all_features() const {
  ByteWriter names;
  names.u32(events_.size()).u32(sizeof(perf_event_attr));
  for (std::size_t i = 0; i < events_.size(); ++i) {
    names.raw(attributes_of(events_[i])).u32(1).raw(sized_text(events_[i].name)).address(id_of(i));
  }
  std::map<unsigned, std::string> features = features_;
  features[12] = names.bytes();
  features[5] = sized_text("a version");
  return features;
}

std::size_t PerfWriter::data_offset() const {
  return header_size + (events_.size() * (8 + entry_size));
}

std::string PerfWriter::file_start(std::uint64_t stated_size) const {
  std::uint64_t bits = 0;
  for (const auto& [number, bytes] : all_features()) bits |= std::uint64_t{1} << number;
  const std::size_t count = events_.size();
  std::string bytes =
      "PERFILE2" + words({header_size, entry_size, header_size + (8 * count), entry_size * count,
                          data_offset(), stated_size, 0, 0, bits, 0, 0, 0});
  for (std::size_t i = 0; i < count; ++i) bytes += words({id_of(i)});
  for (std::size_t i = 0; i < count; ++i) {
    bytes += attributes_of(events_[i]) + words({header_size + (8 * i), 8});
  }
  return bytes + data_;
}

std::string PerfWriter::unfinished_file() const { return file_start(0); }

std::string PerfWriter::file() const {
  std::string bytes = file_start(data_.size());
  const std::map<unsigned, std::string> features = all_features();
  const std::size_t first = bytes.size() + (16 * features.size());
  std::string sections;
  for (const auto& [number, section] : features) {
    bytes += words({first + sections.size(), section.size()});
    sections += section;
  }
  return bytes + sections;
}

std::string PerfWriter::stream() const {
  std::string bytes = "PERFILE2" + words({16});
  for (std::size_t i = 0; i < events_.size(); ++i) {
    bytes += framed(64, 0, attributes_of(events_[i]) + words({id_of(i)}));
  }
  for (const auto& [number, section] : all_features()) {
    bytes += framed(80, 0, words({number}) + section);
  }
  return bytes + data_;
}

}  // namespace dverg::test
