// The threads and processes of a recording, at the moment that the replay has reached.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/hash_map.h"
#include "capture/perf_records.h"
#include "module/address_space.h"

namespace dverg::capture {

class ProcessTable {
 public:
  struct Thread {
    std::int32_t pid = -1;
    std::string_view name{};  // valid while the table lives
    module::AddressSpaceBuilder* space = nullptr;
    std::uint64_t exit_number = 0;  // 0 while it runs
  };

  // Makes up one that it has not heard of. The result is valid until the next call.
  const Thread& thread(std::int32_t pid, std::int32_t tid);

  module::AddressSpaceBuilder& space(std::int32_t pid, std::int32_t tid) {
    return *find_or_add(pid, tid).space;
  }

  // A fork from before the recording began says nothing of the child's mappings.
  void fork(const TaskRecord& task, bool is_from_before);
  void rename(std::int32_t pid, std::int32_t tid, std::string_view name, bool is_exec);
  void exit(const TaskRecord& task);
  void replace_image(const module::Image& old, const std::shared_ptr<const module::Image>& image);

  std::size_t process_count() const { return processes_.size(); }

 private:
  struct Process {
    module::AddressSpaceBuilder space;
    std::size_t threads = 0;
    std::size_t inherited = 0;  // mappings
  };

  Thread& find_or_add(std::int32_t pid, std::int32_t tid);
  void count_inherited(Process& process, std::size_t mappings);
  void forget(std::int32_t tid);
  std::string_view keep(std::string_view name) { return *names_.emplace(name).first; }

  HashMap<std::int32_t, Thread> threads_;
  std::unordered_map<std::int32_t, Process> processes_;
  std::unordered_set<std::string> names_;
  std::deque<std::int32_t> exited_;
  std::uint64_t exit_count_ = 0;
  std::size_t inherited_ = 0;
};

}  // namespace dverg::capture
