// Stops the threads of a process for a moment.
//
// They are seized and interrupted, which sends no signal: if the tracer dies, the kernel lets them
// run on. Their stops are never collected with wait(), which would make the kernel forget a signal
// that one was about to take. The tracer is a thread of its own, because only its end releases a
// thread that never stopped.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "capture/thread_view.h"
#include "dverg/thread_state.h"

namespace dverg::capture {

struct StoppedThread {
  std::int32_t tid = -1;
  Registers registers;
  std::uint64_t signature_bits = 0;
};

using StopVisitor = std::function<void(std::span<const StoppedThread>)>;

// Calls `visit`, on another thread, while the threads are stopped. The others do not wait for one
// that is slow to stop: it is visited later. With `all_together`, they wait far longer. Returns
// those that never stopped. No thread is attached once it has returned or thrown.
std::vector<std::int32_t> visit_stopped_threads(std::int32_t pid, const StopVisitor& visit,
                                                bool all_together = false);

// For a visitor.
ExtraRegisters read_extra_registers(const StoppedThread& thread);

// For a visitor. False if the thread was killed meanwhile, as by another thread's exec.
bool is_still_stopped(const StoppedThread& thread);

}  // namespace dverg::capture
