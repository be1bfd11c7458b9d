// Writes perf.data, in each of the forms that perf does.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/byte_writer.h"

namespace dverg::test {

inline constexpr std::uint64_t plain_fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
inline constexpr std::uint64_t dump_fields =
    plain_fields | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

struct PerfEventSpec {
  std::string name = "cpu-clock:u";
  std::uint64_t fields = plain_fields;
  std::uint64_t config = PERF_COUNT_SW_CPU_CLOCK;
  std::uint64_t period = 1;
  bool is_frequency = false;
  std::uint64_t read_format = 0;
  std::uint64_t branch_type = 0;
  std::uint64_t registers = 0xff'0fff;
  std::uint32_t stack_size = 64;
};

struct PerfSampleSpec {
  std::uint64_t time = 0;
  std::uint64_t address = 0;
  std::int32_t pid = 1;
  std::int32_t tid = pid;
  unsigned event = 0;
  std::uint16_t mode = PERF_RECORD_MISC_USER;
  std::uint64_t period = 0;
  std::vector<std::uint64_t> counts{};  // the words of PERF_SAMPLE_READ
  std::vector<std::uint64_t> chain{};
  std::uint64_t abi = PERF_SAMPLE_REGS_ABI_64;  // the register of bit N holds `registers` + N
  std::uint64_t registers = 0x100;
  std::string stack{};
};

struct PerfMappingSpec {
  std::uint64_t time = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string path{};
  std::int32_t pid = 1;
  std::uint64_t offset = 0;
  std::uint16_t flags = PERF_RECORD_MISC_USER;
  std::string build_id{};  // bytes
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
};

class PerfWriter {
 public:
  PerfWriter() : events_(1) {}
  PerfWriter(std::initializer_list<PerfEventSpec> events) : events_(events) {}

  static std::uint64_t id_of(std::size_t event) { return 70 + event; }
  static std::string words(const std::vector<std::uint64_t>& values);

  PerfWriter& sample(const PerfSampleSpec& sample);
  PerfWriter& map(const PerfMappingSpec& mapping);
  PerfWriter& name(std::uint64_t time, std::int32_t pid, std::int32_t tid, const std::string& name,
                   std::uint16_t flags = 0);
  PerfWriter& fork(std::uint64_t time, std::int32_t parent, std::int32_t pid, std::int32_t tid);
  PerfWriter& exit(std::uint64_t time, std::int32_t pid, std::int32_t tid);
  PerfWriter& round() { return record(68, 0, ""); }
  // One of the kernel's, which ends with the time and the first event's id.
  PerfWriter& timed(std::uint64_t time, std::uint32_t type, std::uint16_t flags, std::string body);
  PerfWriter& record(std::uint32_t type, std::uint16_t flags, const std::string& body);
  PerfWriter& raw(const std::string& bytes);

  PerfWriter& machine(const std::string& name) { return text_feature(6, name); }
  PerfWriter& host(const std::string& name) { return text_feature(3, name); }
  PerfWriter& release(const std::string& name) { return text_feature(4, name); }
  PerfWriter& feature(unsigned number, const std::string& bytes);
  PerfWriter& listed_id(const std::string& path, const std::string& id,
                        std::uint16_t mode = PERF_RECORD_MISC_USER);
  PerfWriter& id_record(const std::string& path, const std::string& id);

  // Makes the records so far one zstd stream, in records of this type that hold `piece` bytes.
  PerfWriter& compress(std::uint32_t type, std::size_t piece);

  std::size_t data_size() const { return data_.size(); }
  std::size_t data_offset() const;
  std::string file() const;
  // As when perf is killed.
  std::string unfinished_file() const;
  std::string stream() const;

 private:
  PerfWriter& text_feature(unsigned number, const std::string& text);
  std::map<unsigned, std::string> all_features() const;
  std::string file_start(std::uint64_t stated_size) const;

  std::vector<PerfEventSpec> events_;
  std::map<unsigned, std::string> features_;
  std::string data_;
};

}  // namespace dverg::test
