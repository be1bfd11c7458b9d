// A thread at one instant: what a walk of its stack starts from.
//
// Ownership: a `ThreadState` borrows its stack bytes and its `Memory`.
// Threads: these are plain values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

// Those whose stacks can be walked, on any host.
enum class Architecture : std::uint8_t { x86_64, aarch64, x86_32 };

// The general registers, by DWARF number. The program counter is 16 on x86-64, 32 on AArch64 and 8
// on i386. Each may be unknown.
class DVERG_API Registers {
 public:
  static constexpr unsigned capacity = 33;

  explicit Registers(Architecture architecture) : architecture_(architecture) {}

  Architecture architecture() const { return architecture_; }
  bool has(std::uint64_t number) const { return number < capacity && (known_ >> number & 1) != 0; }
  std::optional<std::uint64_t> get(std::uint64_t number) const {
    return has(number) ? std::optional(values_[number]) : std::nullopt;
  }
  // Both ignore numbers beyond the capacity.
  void set(std::uint64_t number, std::uint64_t value) {
    if (number >= capacity) return;
    values_[number] = value;
    known_ |= std::uint64_t{1} << number;
  }
  void forget(std::uint64_t number) {
    if (number < capacity) known_ &= ~(std::uint64_t{1} << number);
  }

  std::optional<std::uint64_t> program_counter() const;
  std::optional<std::uint64_t> stack_pointer() const;

 private:
  Architecture architecture_;
  std::uint64_t known_ = 0;
  std::array<std::uint64_t, capacity> values_{};
};

// The DWARF number of a register such as "rsp" or "x29", and the reverse; empty if there is none.
DVERG_API std::optional<unsigned> register_number(Architecture architecture, std::string_view name);
DVERG_API std::string_view register_name(Architecture architecture, std::uint64_t number);

class DVERG_API Memory {
 public:
  virtual ~Memory() = default;
  // False unless all the bytes can be read.
  virtual bool read(std::uint64_t address, std::span<std::uint8_t> into) const = 0;
};

struct ThreadState {
  Registers registers;
  // A copy of the stack, from about the stack pointer upwards.
  std::uint64_t stack_address = 0;
  std::span<const std::uint8_t> stack{};
  // Asked for whatever the copy lacks, such as the stack that a signal handler left. May be null.
  const Memory* memory = nullptr;
  // The bits of a code pointer that AArch64's pointer authentication uses. If 0, they are taken to
  // be those above the highest mapping.
  std::uint64_t signature_bits = 0;
};

}  // namespace dverg
