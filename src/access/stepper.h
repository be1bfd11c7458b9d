// What one instruction does to the state.
#pragma once

#include <vector>

#include "access/state.h"
#include "access/uses.h"

namespace dverg::access {

// One memory operand, and what it touches.
struct Answer : Touch {
  std::uint32_t instruction = 0;
  std::uint32_t size = 0;  // of all the steps, if it repeats and their count is known
  std::uint8_t operand = 0;
};

// What the analysis of one function works with.
struct Workspace {
  const Program& program;
  const code::FlowGraph& graph;
  const Locals& locals;
  const Signature* signature;  // the function's own; may be null
  bool changes_all_registers;  // its calls may, as they follow a convention of their own
  Outside& outside;
  Shapes& shapes;
  Pointers& pointers;
  Uses& uses;
};

class Stepper {
 public:
  explicit Stepper(const Workspace& workspace) : with_(workspace), abi_(workspace.program.abi()) {}

  State entry_state() const;
  // With `answers`, it appends to them, and tells `Uses` what it sees.
  void run(const code::Block& block, State& state, std::vector<Answer>* answers);

 private:
  // Stretches of the frame that a callee may change, as it has been given their addresses.
  struct Escape {
    Value address;
    std::int64_t size;
  };

  Moment now() const { return {index_, state_->registers}; }
  Value fresh(code::Register number) const { return Value::unknown(index_ + 1, number); }
  void apply_statements(code::RegisterSet changed);
  void step(const code::Instruction& instruction);
  bool is_absolute(const code::MemoryOperand& memory) const;
  Value address_of(const code::MemoryOperand& memory) const;
  void touch(const code::Instruction& instruction);
  Value load_from_vtable(const Value& address);
  Value read(const code::Instruction& instruction, code::Operand operand);
  Value load(const Value& address, const Touch& touch, std::uint32_t size);
  void write(code::Operand operand, const Value& value);
  void store(const Value& address, const Touch& touch, std::uint32_t size, const Value& value);
  std::optional<Value> compute(const code::Instruction& instruction);
  void forget(const Value& address, std::uint32_t size);
  void assign(const code::Instruction& instruction, Value result);
  void move_stack(const code::Instruction& instruction);
  void leave_or_call(const code::Instruction& instruction);
  const Signature* signature_of(const code::Instruction& call);

  Workspace with_;
  const Abi& abi_;
  std::vector<Escape> escapes_;
  // Of the instruction that is being run.
  State* state_ = nullptr;
  std::vector<Answer>* answers_ = nullptr;
  std::uint32_t index_ = 0;
  code::RegisterSet given_ = 0;  // the registers that have got a value
  std::array<Value, 2> addresses_{};
  std::array<Touch, 2> touches_{};
};

}  // namespace dverg::access
