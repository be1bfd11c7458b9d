#include <algorithm>
#include <deque>

#include "base/format.h"
#include "capture/procfs.h"
#include "capture/running_process.h"
#include "capture/sources.h"
#include "capture/stack_copy.h"
#include "capture/thread_source.h"
#include "capture/tracer.h"

namespace dverg::capture {
namespace {

// Threads that were stopped together, and the mappings then.
struct Stop {
  std::vector<StoppedThread> threads;
  std::string maps;
  std::vector<MemoryArea> areas;
  std::shared_ptr<const LiveMemory> memory;
  std::vector<StackCopy> stacks{};
  std::shared_ptr<const module::AddressSpace> code{};
  std::vector<StackVariables> variables{};

  ThreadState state_of(std::size_t index) const {
    ThreadState state = stacks[index].state(threads[index].registers);
    state.signature_bits = threads[index].signature_bits;
    return state;
  }
};

struct Snapshot {
  std::deque<Stop> stops;
  std::deque<std::string> names;
  module::AddressSpace nothing;
};

// The main thread is asked last, because a thread that calls exec takes its place.
bool has_exited(std::int32_t pid) {
  const auto has_ended = [](std::int32_t tid) { return ThreadStatus(tid).has_ended(); };
  return std::ranges::all_of(list_threads(pid), has_ended) && has_ended(pid);
}

// All that is done while the threads stand still.
Stop copy_threads(std::span<const StoppedThread> threads) {
  // A main thread that has ended shows no memory, so one that is stopped is asked.
  const std::int32_t tid = threads.front().tid;
  std::string maps = read_proc_file(proc_path(tid, "maps"));
  std::vector<MemoryArea> areas = parse_maps(maps);
  Stop stop{{threads.begin(), threads.end()},
            std::move(maps),
            std::move(areas),
            std::make_shared<const LiveMemory>(tid)};
  for (const StoppedThread& thread : threads) {
    stop.stacks.emplace_back(thread.registers, stop.areas, *stop.memory);
  }
  return stop;
}

void map_code(std::deque<Stop>& stops, std::int32_t pid, module::ImageCache& images) {
  const auto anonymous = images.add(generated_code(pid));
  const bool has_main_thread = !ThreadStatus(pid).has_ended();
  const Stop* previous = nullptr;
  for (Stop& stop : stops) {
    const std::int32_t tid = has_main_thread ? pid : stop.threads.front().tid;
    const auto paths = [&](const MemoryArea& area) { return paths_to(area, tid); };
    if (stop.code != nullptr) continue;
    stop.code = previous != nullptr && previous->maps == stop.maps
                    ? previous->code
                    : map_process({stop.areas, stop.memory, anonymous, paths}, images).code;
    previous = &stop;
  }
}

// While the threads stand still. Beyond its own stack, a thread that stopped late has memory that
// the others are changing again.
void read_variables_of(Stop& stop, const VariableReader& read, bool is_late) {
  for (std::size_t i = 0; i < stop.threads.size(); ++i) {
    const StoppedThread& thread = stop.threads[i];
    stop.variables.push_back(read({stop.state_of(i), *stop.code, read_extra_registers(thread),
                                   is_late ? nullptr : stop.memory.get()}));
  }
}

}  // namespace

std::unique_ptr<SampleSource> snapshot_process(std::int32_t pid, module::ImageCache& images,
                                               const VariableReader& read_variables) {
  if (pid == ::getpid()) {
    throw Error(ErrorCode::invalid_argument,
                format("{} is this process, which cannot stop itself", pid));
  }
  check_process(pid);
  if (is_kernel_thread(pid)) {
    throw Error(ErrorCode::invalid_argument,
                format("{} is a kernel thread, which has no user stack", pid));
  }
  const auto snapshot = std::make_shared<Snapshot>();
  std::vector<std::int32_t> blocked;
  // An exec can end every thread that was listed, although the process lives on.
  while (snapshot->stops.empty() && blocked.empty()) {
    if (has_exited(pid)) {
      throw Error(ErrorCode::invalid_argument, format("process {} has exited", pid));
    }
    const auto visit = [&](std::span<const StoppedThread> threads) {
      std::deque<Stop>& stops = snapshot->stops;
      stops.push_back(copy_threads(threads));
      if (read_variables) {
        map_code(stops, pid, images);
        read_variables_of(stops.back(), read_variables, stops.size() > 1);
      }
      if (!is_still_stopped(threads.front())) stops.pop_back();
    };
    blocked = visit_stopped_threads(pid, visit, /*all_together=*/read_variables != nullptr);
  }
  map_code(snapshot->stops, pid, images);

  SourceInfo info{SourceKind::process};
  std::vector<Sample> samples;
  const auto add_sample = [&](std::int32_t tid, const module::AddressSpace& code) -> Sample& {
    const std::string& name = snapshot->names.emplace_back(thread_name(tid));
    return samples.emplace_back(
        Sample{.pid = pid, .tid = tid, .thread = name, .user_space = &code});
  };
  for (const Stop& stop : snapshot->stops) {
    for (std::size_t i = 0; i < stop.threads.size(); ++i) {
      const StoppedThread& thread = stop.threads[i];
      Sample& sample = add_sample(thread.tid, *stop.code);
      sample.user_state = stop.state_of(i);
      if (read_variables) sample.variables = stop.variables[i];
      info.architecture = thread.registers.architecture();
    }
  }
  std::vector<Error> warnings;
  for (const std::int32_t tid : blocked) {
    add_sample(tid, snapshot->nothing);
    warnings.emplace_back(
        ErrorCode::io,
        format("thread {} did not stop: it is in an uninterruptible sleep or in vfork", tid));
  }
  std::ranges::sort(samples, {},
                    [&](const Sample& sample) { return std::pair(sample.tid != pid, sample.tid); });
  return std::make_unique<ThreadSource>(std::move(info), std::move(samples), snapshot,
                                        std::move(warnings));
}

}  // namespace dverg::capture
