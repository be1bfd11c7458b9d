// Runs call frame instructions. They describe a table with a row for each stretch of code.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/limits.h"
#include "dverg/frame_rules.h"
#include "dwarf/frame_section.h"

namespace dverg::dwarf {

// The rules for one stretch of code. It never allocates.
class FrameRow {
 public:
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive
  CfaRule cfa;
  bool return_address_is_signed = false;

  // Only of the registers that the instructions mention.
  std::span<const RegisterRule> rules() const { return {rules_.data(), rule_count_}; }
  // Null if they do not mention it.
  const RegisterRule* rule(std::uint32_t number) const;

 private:
  std::size_t rule_count_ = 0;
  std::array<RegisterRule, limits::rules_per_frame> rules_;
};

// Its scratch space is large, so keep one and use it again. It never allocates.
class FrameProgram {
 public:
  // The entry must cover the address. The row is valid until the next call. Throws `Error` if the
  // instructions are malformed.
  const FrameRow& row_at(const FrameEntry& entry, std::uint64_t address);
};

}  // namespace dverg::dwarf
