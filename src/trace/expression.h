// The expressions of --if and --count-by: C's operators, over paths, numbers, strings and the names
// of enumerators.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "probe/argument.h"

namespace dverg::trace {

struct Expression {
  enum class Op : std::uint8_t {
    // Leaves
    integer,
    real,
    string,
    operand,
    // With `left`
    not_,
    negate,
    invert,
    // With `left` and `right`
    or_,
    and_,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    bit_or,
    bit_xor,
    bit_and,
    shift_left,
    shift_right,
  };
  struct Node {
    Op op = Op::integer;
    std::uint32_t left = 0;  // of an operand, its index
    std::uint32_t right = 0;
    std::uint64_t number = 0;
    double real = 0;
    std::string bytes{};
    probe::Word word{};  // the leaf or the operator
  };

  probe::Spec source{};       // only its text, which messages point into
  std::vector<Node> nodes{};  // each after its parts, so the last is the whole
  std::vector<probe::Argument> operands{};
};

constexpr bool is_comparison(Expression::Op op) {
  return op >= Expression::Op::equal && op <= Expression::Op::at_least;
}

// Throws `Error` that points at the mistake.
Expression parse_expression(std::string_view text);

}  // namespace dverg::trace
