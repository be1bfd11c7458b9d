// A program that runs one instruction at a time.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "dverg/thread_state.h"

namespace dverg::test {

struct Stop {
  enum class Kind : std::uint8_t { stepped, signal_pending, new_thread, exited };
  Kind kind = Kind::stepped;
  int number = 0;  // the signal, or the exit status
};

// Failures throw. The process dies with this one.
class Tracee {
 public:
  virtual ~Tracee() = default;

  // Its memory and mappings are the program's.
  virtual pid_t pid() const = 0;
  virtual Registers registers(Architecture architecture) = 0;
  virtual void run_to(std::uint64_t address) = 0;
  // With a signal, stops at the start of its handler. When a thread starts, that becomes the one
  // that is stepped, and its parent runs freely.
  virtual Stop step(int signal) = 0;
};

// x86-64 and i386, under ptrace.
std::unique_ptr<Tracee> start_natively(const std::vector<std::string>& command);
// AArch64, under QEMU's gdb stub. It follows no threads, and has run a handler's first instruction
// by the time that it stops there.
std::unique_ptr<Tracee> start_in_qemu(const std::vector<std::string>& command);

// For those two. Returns the child's id.
pid_t spawn(std::vector<std::string> command, bool is_traced);

}  // namespace dverg::test
