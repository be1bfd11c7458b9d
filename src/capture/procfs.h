// What /proc tells of a thread. A thread may end at any moment, and then has nothing to tell.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "capture/process_map.h"

namespace dverg::capture {

// Also for a thread's id, although /proc does not list those.
std::string proc_path(std::int32_t tid, std::string_view name);
// Empty if it cannot be read.
std::string read_proc_file(const std::string& path);

// In rising order.
std::vector<std::int32_t> list_threads(std::int32_t pid);
std::vector<std::int32_t> list_processes();
// The process and its descendants, without this process and those below it.
std::vector<std::int32_t> list_family(std::int32_t pid);
// Throws `Error` if the system does not tell.
std::vector<int> online_processors();
std::string thread_name(std::int32_t tid);
bool is_kernel_thread(std::int32_t tid);
std::vector<MemoryArea> parse_maps(std::string_view text);

class ThreadStatus {
 public:
  explicit ThreadStatus(std::int32_t tid) : text_(read_proc_file(proc_path(tid, "status"))) {}

  bool exists() const { return !text_.empty(); }
  char state() const { return field("State").empty() ? 'X' : field("State").front(); }
  bool has_ended() const { return state() == 'Z' || state() == 'X'; }
  // The first and the last number of a line such as "Uid". 0 if there is none.
  std::int64_t number(std::string_view key) const;
  std::int64_t last_number(std::string_view key) const;

 private:
  std::string_view field(std::string_view key) const;

  std::string text_;
};

// A process's memory as it is at the time of each read. After an exec, every read fails.
class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(std::int32_t tid);

  // Returns how many bytes could be read.
  std::size_t read_some(std::uint64_t address, std::span<std::uint8_t> into) const;
  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override {
    return read_some(address, into) == into.size();
  }

 private:
  Descriptor file_;
};

}  // namespace dverg::capture
