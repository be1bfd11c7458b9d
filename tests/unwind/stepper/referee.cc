#include "referee.h"

#include <iostream>

#include "base/format.h"

namespace dverg::test {
namespace {

constexpr std::size_t most_frames = 128;
// A core or a live process also shows what lies below the stack pointer, dead or not.
constexpr std::size_t below = 256;

// All that a sample holds beside its stack: under QEMU, the signal trampoline is not in a vDSO but
// in a page of its own.
class AnonymousCode : public Memory {
 public:
  explicit AnonymousCode(const Process& process) : process_(&process) {}

  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override {
    return process_->is_anonymous_code(address) && process_->read(address, into);
  }

 private:
  const Process* process_;
};

}  // namespace

Referee::Referee(Process& process, std::size_t dump_size)
    : process_(&process),
      stack_(below + dump_size),
      frames_(most_frames),
      registers_(most_frames, Registers(Architecture::x86_64)) {}

void Referee::judge(const Registers& registers, const std::vector<TrueFrame>& truth) {
  ++step_;
  ++visits_[*registers.program_counter()];
  process_->expect_code_at(*registers.program_counter());
  for (const TrueFrame& frame : truth) process_->expect_code_at(frame.address);
  const std::uint64_t top = *registers.stack_pointer();
  std::span stack = process_->read_some(top - below, stack_);
  const std::size_t extra = stack.empty() ? 0 : below;
  if (stack.empty()) stack = process_->read_some(top, stack_);

  const AnonymousCode code(*process_);
  const bool is_emulated = registers.architecture() == Architecture::aarch64;
  const ThreadState whole{registers, top - extra, stack, process_};
  const ThreadState sample{registers, top, stack.subspan(extra), is_emulated ? &code : nullptr};
  for (const ThreadState* thread : {&whole, &sample}) {
    walk(*thread, truth, false);
    walk(*thread, truth, true);
  }
}

void Referee::walk(const ThreadState& thread, const std::vector<TrueFrame>& truth,
                   bool with_registers) {
  const bool is_sample = thread.memory != process_;
  const std::uint64_t allocations = allocation_count();
  const WalkResult result = unwinder_.walk(thread, process_->space(), frames_,
                                           with_registers ? registers_ : std::span<Registers>());
  // The samples come second, when every table has been built.
  if (is_sample && allocation_count() != allocations) fault("wrong", 0, "the walk allocated");
  ++counts_[is_sample ? "sample" : "memory"][std::string(name(result.end))];
  if (result.frames == 0 || frames_[0].address != thread.registers.program_counter()) {
    fault("wrong", 0, "the first frame is not the one that runs");
    return;
  }
  if (result.end != StackEnd::root) ++last_frames_[frames_[result.frames - 1].instruction()];
  check(result, truth, with_registers);
}

void Referee::check(WalkResult result, const std::vector<TrueFrame>& truth, bool with_registers) {
  bool lost_registers = false;
  for (std::size_t depth = 1; depth < result.frames; ++depth) {
    const StackFrame& frame = frames_[depth];
    const char* group = frame.origin == FrameOrigin::frame_pointer ? "wrong guess" : "wrong";
    if (depth > truth.size() || frame.address != truth[truth.size() - depth].address) {
      fault(group, depth - 1, "its caller is not " + process_->describe(frame.address));
      return;
    }
    const TrueFrame& expected = truth[truth.size() - depth];
    if (frame.is_return_address != (expected.kind == TrueFrame::Kind::caller) ||
        frame.is_signal_return != (expected.kind == TrueFrame::Kind::trampoline)) {
      fault("wrong", depth, "the kind of its address");
      return;
    }
    if (depth == 1) ++counts_["origin"][std::string(name(frame.origin))];
    for (unsigned number = 0; with_registers && number < Registers::capacity; ++number) {
      const std::optional value = registers_[depth].get(number);
      if (!expected.registers.has(number) || value == expected.registers.get(number)) continue;
      lost_registers = true;
      if (!value) continue;
      const Architecture architecture = expected.registers.architecture();
      fault("wrong register", depth - 1, std::string(register_name(architecture, number)));
      return;
    }
  }
  if (result.end == StackEnd::root && result.frames <= truth.size()) {
    fault("wrong", result.frames - 1, "it is not the root");
  }
  if (with_registers) ++counts_["registers"][lost_registers ? "some" : "all"];
}

void Referee::fault(const std::string& group, std::size_t depth, const std::string& text) {
  const std::string place = process_->describe(frames_[depth].address);
  faults_.push_back({step_, group, format("{}: {}", place, text)});
}

void Referee::excuse(std::uint64_t steps) {
  ++counts_["events"]["long jumps"];
  std::erase_if(faults_, [&](const Fault& fault) { return fault.step + steps > step_; });
}

void Referee::print() const {
  auto counts = counts_;
  for (const Fault& fault : faults_) ++counts[fault.group][fault.text];
  for (const auto& [address, count] : visits_) {
    counts["steps"][process_->module_name(address)] += count;
  }
  for (const auto& [address, count] : last_frames_) {
    counts["cut short"][process_->describe(address)] += count;
  }
  for (const auto& [group, names] : counts) {
    for (const auto& [name, count] : names) std::cout << format("{}\t{}\t{}\n", group, name, count);
  }
}

}  // namespace dverg::test
