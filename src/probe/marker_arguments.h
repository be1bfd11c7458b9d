// The arguments of an SDT marker, which its note gives as operands in the assembler's syntax.
#pragma once

#include <string_view>
#include <vector>

#include "probe/target.h"
#include "variables/term.h"

namespace dverg::probe {

struct MarkerArgument {
  variables::Term value{};  // unknown if the operand is not understood
  unsigned bit_count = 64;
  bool is_signed = false;
  bool is_float = false;
};

std::vector<MarkerArgument> read_marker_arguments(const Target& target, std::string_view operands);

}  // namespace dverg::probe
