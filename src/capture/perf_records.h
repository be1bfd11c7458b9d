// The records that the kernel writes to a perf event's ring buffer, and that perf.data stores as
// they are. Each starts with its type and size. What a sample holds depends on its event's
// attributes; the other records end with a few of the same fields, among them the time.
// The decoders throw `Error` on a damaged record, and their results borrow from it.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/cursor.h"
#include "module/image_cache.h"

namespace dverg::capture {

// Newer than some systems' headers.
inline constexpr std::uint32_t record_deferred_chain = 22;
inline constexpr std::uint64_t context_user_deferred = -std::uint64_t{640};

struct Record {
  Bytes bytes{};  // at least the header
  std::shared_ptr<const void> block{};

  perf_event_header header() const { return load<perf_event_header>(bytes.data()); }
  std::uint32_t type() const { return header().type; }
  bool has_flag(std::uint16_t flag) const { return (header().misc & flag) != 0; }
  // One of PERF_RECORD_MISC_KERNEL, _USER and so on.
  unsigned mode() const { return header().misc & PERF_RECORD_MISC_CPUMODE_MASK; }
  Bytes body() const { return bytes.subspan(sizeof(perf_event_header)); }
};

// A cursor over bytes in this machine's order.
class Fields : public Cursor {
 public:
  explicit Fields(Bytes all) : Cursor(region_, all), region_({}, all, std::endian::native) {}

  std::int32_t i32() { return read<std::int32_t>(); }
  template <typename Struct>
  Struct whole() {
    return load<Struct>(bytes(sizeof(Struct)).data());
  }
  // `count` items of `words` 64-bit words each.
  Bytes array(std::uint64_t count, std::size_t words = 1) {
    return bytes(std::min<std::uint64_t>(count, remaining() + 1) * words * 8);
  }

 private:
  Region region_;
};

struct SampleRecord {
  // The counters of PERF_SAMPLE_READ.
  struct Counts {
    Bytes bytes{};
    std::size_t stride = 0;
    std::size_t id_offset = 0;
  };

  std::optional<std::uint64_t> address{};
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::optional<std::uint64_t> time{};
  std::uint64_t data_address = 0;
  std::optional<std::uint32_t> cpu{};
  std::uint64_t period = 1;
  Counts counts{};
  Bytes chain{};
  Bytes raw{};  // a tracepoint's record
  std::uint64_t registers_abi = PERF_SAMPLE_REGS_ABI_NONE;
  Bytes registers{};
  Bytes stack{};  // only the part that the kernel filled
};
SampleRecord decode_sample(const Record& record, const perf_event_attr& event);

struct MappingRecord {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  bool is_code = false;
  module::FileIdentity file{};  // only for code
};
// MMAP or MMAP2.
MappingRecord decode_mapping(const Record& record);

// FORK or EXIT.
struct TaskRecord {
  std::int32_t pid;
  std::int32_t parent_pid;
  std::int32_t tid;
  std::int32_t parent_tid;
  std::uint64_t time;
};

}  // namespace dverg::capture
