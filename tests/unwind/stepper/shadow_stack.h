// The true stack, kept by watching each instruction run. It shares no code with the unwinder.
#pragma once

#include <cstdint>
#include <vector>

#include "dverg/thread_state.h"
#include "process.h"

namespace dverg::test {

struct TrueFrame {
  enum class Kind : std::uint8_t { caller, interrupted, trampoline };

  Kind kind;
  std::uint64_t address;
  Registers registers;  // those that it will have when it goes on
};

class ShadowStack {
 public:
  explicit ShadowStack(const Process& process) : process_(&process) {}

  // Outermost first, and without the frame that runs.
  const std::vector<TrueFrame>& frames() const { return frames_; }
  bool is_in_handler() const;

  // True if the instruction left frames without returning from them, as longjmp's last does.
  bool follow_instruction(const Registers& before, const Registers& after);
  void follow_signal(const Registers& before, const Registers& after);
  void clear() { frames_.clear(); }

 private:
  void follow_call(const Registers& before, const Registers& after);

  const Process* process_;
  std::vector<TrueFrame> frames_;
};

}  // namespace dverg::test
