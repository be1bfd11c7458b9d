#include "capture/process_table.h"

#include "base/format.h"
#include "capture/limits.h"
#include "dverg/error.h"

namespace dverg::capture {

ProcessTable::Thread& ProcessTable::find_or_add(std::int32_t pid, std::int32_t tid) {
  if (const auto known = threads_.find(tid); known != threads_.end()) {
    if (known->second.pid == pid) return known->second;
    forget(tid);
  }
  Process& process = processes_[pid];
  ++process.threads;
  return threads_[tid] = {.pid = pid, .space = &process.space};
}

const ProcessTable::Thread& ProcessTable::thread(std::int32_t pid, std::int32_t tid) {
  Thread& thread = find_or_add(pid, tid);
  // perf's names for the idle task, and for a thread whose name it missed.
  if (thread.name.empty()) thread.name = keep(tid == 0 ? "swapper" : format(":{}", tid));
  return thread;
}

void ProcessTable::count_inherited(Process& process, std::size_t mappings) {
  inherited_ -= std::exchange(process.inherited, 0);
  if (inherited_ + mappings > limits::inherited_mappings)
    throw Error(ErrorCode::limit, "the recording's processes have too many mappings");
  inherited_ += process.inherited = mappings;
}

void ProcessTable::forget(std::int32_t tid) {
  const auto thread = threads_.find(tid);
  const auto process = processes_.find(thread->second.pid);
  if (--process->second.threads == 0) {
    count_inherited(process->second, 0);
    processes_.erase(process);
  }
  threads_.erase(thread);
}

void ProcessTable::fork(const TaskRecord& task, bool is_from_before) {
  if (is_from_before) {
    find_or_add(task.pid, task.tid);
    return;
  }
  const Thread& parent = find_or_add(task.parent_pid, task.parent_tid);
  const std::string_view name = parent.name.starts_with(':') ? "" : parent.name;
  Thread& child = find_or_add(task.pid, task.tid);
  child.name = name;
  child.exit_number = 0;
  if (task.pid == task.parent_pid) return;
  const auto from = processes_.find(task.parent_pid);
  *child.space = {};
  if (from == processes_.end()) return;
  count_inherited(processes_.at(task.pid), from->second.space.snapshot()->mappings().size());
  *child.space = from->second.space;
}

void ProcessTable::rename(std::int32_t pid, std::int32_t tid, std::string_view name, bool is_exec) {
  Thread& thread = find_or_add(pid, tid);
  thread.name = keep(name);
  if (!is_exec) return;
  *thread.space = {};
  count_inherited(processes_.at(pid), 0);
  thread.exit_number = 0;  // a thread that calls exec takes over the id of the first, which exits
}

// The kernel still samples a thread for a moment after it reports the exit.
void ProcessTable::exit(const TaskRecord& task) {
  constexpr std::size_t remembered = 1024;
  find_or_add(task.pid, task.tid).exit_number = ++exit_count_;
  exited_.push_back(task.tid);
  if (exited_.size() <= remembered) return;
  const auto oldest = threads_.find(exited_.front());
  if (oldest != threads_.end() && oldest->second.exit_number == exit_count_ - remembered) {
    forget(oldest->first);
  }
  exited_.pop_front();
}

void ProcessTable::replace_image(const module::Image& old,
                                 const std::shared_ptr<const module::Image>& image) {
  for (auto& [pid, process] : processes_) {
    const std::shared_ptr<const module::AddressSpace> before = process.space.snapshot();
    for (const module::Mapping& mapping : before->mappings()) {
      if (mapping.image.get() != &old) continue;
      process.space.map({mapping.begin, mapping.end, mapping.offset, image});
    }
  }
}

}  // namespace dverg::capture
