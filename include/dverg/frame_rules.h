// Call frame information, decoded: how to find a caller's registers from its callee's.
//
// Ownership: expressions borrow from the module.
// Threads: these are plain values.
#pragma once

#include <cstdint>
#include <span>

namespace dverg {

// The canonical frame address (CFA) is the caller's stack pointer at the call.
struct CfaRule {
  enum class Kind : std::uint8_t { undefined, register_offset, expression };

  Kind kind = Kind::undefined;
  std::uint32_t base = 0;  // a DWARF register number
  std::int64_t offset = 0;
  std::span<const std::uint8_t> expression{};  // borrowed from the module
};

struct RegisterRule {
  enum class Kind : std::uint8_t {
    undefined,
    same_value,
    at_offset,      // saved at CFA + `operand`
    is_offset,      // equals CFA + `operand`
    in_register,    // held in the register `operand`
    at_expression,  // saved where the expression, given the CFA, says
    is_expression,
  };

  std::uint32_t number = 0;  // of the register that it recovers
  Kind kind = Kind::undefined;
  std::int64_t operand = 0;
  std::span<const std::uint8_t> expression{};  // borrowed from the module
};

}  // namespace dverg
