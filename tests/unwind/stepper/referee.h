// Walks a stopped thread's stack in four ways, and holds each answer against the truth.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dverg/unwinder.h"
#include "process.h"
#include "shadow_stack.h"

namespace dverg::test {

class Referee {
 public:
  Referee(Process& process, std::size_t dump_size);

  void judge(const Registers& registers, const std::vector<TrueFrame>& truth);
  // Takes back the faults of the last few instructions.
  void excuse(std::uint64_t steps);
  // One line for each count, "GROUP<tab>NAME<tab>COUNT".
  void print() const;

 private:
  struct Fault {
    std::uint64_t step;
    std::string group;
    std::string text;
  };

  void walk(const ThreadState& thread, const std::vector<TrueFrame>& truth, bool with_registers);
  void check(WalkResult result, const std::vector<TrueFrame>& truth, bool with_registers);
  void fault(const std::string& group, std::size_t depth, const std::string& text);

  Process* process_;
  Unwinder unwinder_;
  std::vector<std::uint8_t> stack_;
  std::vector<StackFrame> frames_;
  std::vector<Registers> registers_;
  std::uint64_t step_ = 0;
  std::vector<Fault> faults_;
  std::map<std::string, std::map<std::string, std::uint64_t>> counts_;
  std::map<std::uint64_t, std::uint64_t> visits_;
  std::map<std::uint64_t, std::uint64_t> last_frames_;  // of walks that were cut short
};

// How often operator new has been called.
std::uint64_t allocation_count();

}  // namespace dverg::test
