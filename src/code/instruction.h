// An instruction, described without its machine: where control goes next, which memory it touches,
// and what it does to the general registers. A decoder fills this in; no analysis reads opcodes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace dverg::code {

// DWARF's number of a general register.
using Register = std::uint8_t;
inline constexpr Register no_register = 0xff;
using RegisterSet = std::uint32_t;

constexpr RegisterSet only(Register number) { return number < 32 ? RegisterSet{1} << number : 0; }

enum class Flow : std::uint8_t {
  next,
  jump,    // to `target`
  branch,  // to `target`, or on
  call,    // of `target`
  // These two take their destination from `source`.
  indirect_jump,
  indirect_call,
  return_,
  stop,  // a trap, or bytes that are no instruction
};

// What becomes of `destination`. Whatever else is among the written registers gets an unknown
// value.
enum class Operation : std::uint8_t {
  other,
  nothing,      // a no-op or other padding, whose operands mean nothing
  move,         // source; one that is narrower is extended with zeros
  move_signed,  // source, extended with its sign
  move_if,      // source, or it stays
  address,      // the address of `memory[0]`, which is not touched
  add,
  subtract,
  multiply,  // source times `constant`; a shift to the left is one too
  bit_and,
  bit_or,
  exchange,  // with source
  compare,   // with source; it stays
  push,      // source
  pop,
  leave,     // the stack pointer becomes the frame pointer, which is popped
  prefetch,  // of `memory[0]`, which is not touched
};

struct MemoryOperand {
  // What is added to the address: on x86-64, the bases of fs and gs.
  enum class Segment : std::uint8_t { none, thread, cpu };

  // Of an address that is relative to the instruction, the address itself.
  std::int64_t displacement = 0;
  std::uint16_t size = 0;  // in bytes; of one step, if the instruction repeats
  Register base = no_register;
  Register index = no_register;
  std::uint8_t scale = 0;
  Segment segment = Segment::none;
  bool is_relative : 1 = false;
  bool is_read : 1 = false;
  bool is_written : 1 = false;
  // The address depends on more than is said here: a vector of indexes, a bit offset, a mask.
  bool is_vague : 1 = false;
};

struct Operand {
  enum class Kind : std::uint8_t {
    none,
    register_,
    vector,    // a vector or floating-point register; `number` is DWARF's
    memory,    // `memory[number]`
    constant,  // the instruction's `constant`
    other,     // such as ah, or a segment register
  };

  Kind kind = Kind::none;
  std::uint8_t number = 0;
  std::uint8_t size = 0;  // in bytes

  bool is_register() const { return kind == Kind::register_; }
  bool is_memory() const { return kind == Kind::memory; }
};

struct Instruction {
  std::uint64_t address = 0;
  std::int64_t constant = 0;  // or the target of a direct jump, branch or call
  // Without the stack slots that a push, pop, call or return implies. An unused one has size 0.
  std::array<MemoryOperand, 2> memory{};
  RegisterSet read = 0;     // with those that form addresses
  RegisterSet written = 0;  // in whole or in part; a call lists only the stack pointer
  Operand destination{};
  Operand source{};
  std::uint8_t size = 0;
  Flow flow = Flow::next;
  Operation operation = Operation::other;
  bool is_valid : 1 = true;
  bool never_returns : 1 = false;  // of a call, where the flow graph has found that out
  bool is_repeated : 1 = false;
  bool is_atomic : 1 = false;
  bool is_floating : 1 =
      false;  // it computes on floating-point numbers, and does not just move them

  std::uint64_t end() const { return address + size; }
  std::uint64_t target() const { return static_cast<std::uint64_t>(constant); }
  bool is_call() const { return flow == Flow::call || flow == Flow::indirect_call; }
  bool has_target() const {
    return flow == Flow::jump || flow == Flow::branch || flow == Flow::call;
  }
  bool may_go_on() const {
    return flow == Flow::next || flow == Flow::branch || (is_call() && !never_returns);
  }
  // Those that it reads or writes.
  std::span<const MemoryOperand> accesses() const {
    const auto touches = [](const MemoryOperand& one) { return one.is_read || one.is_written; };
    return {memory.data(), static_cast<std::size_t>(std::ranges::count_if(memory, touches))};
  }
};

}  // namespace dverg::code
