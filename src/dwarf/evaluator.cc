#include "dwarf/evaluator.h"

#include <algorithm>

namespace dverg::dwarf {

std::optional<std::uint64_t> compute(Op op, std::uint64_t left, std::uint64_t right,
                                     unsigned size) {
  const unsigned unused = 64 - (8 * std::clamp(size, 1U, 8U));
  const auto cut = [&](std::uint64_t value) { return value << unused >> unused; };
  const auto with_sign = [&](std::uint64_t value) {
    return static_cast<std::int64_t>(value << unused) >> unused;
  };
  left = cut(left);
  right = cut(right);
  const std::int64_t signed_left = with_sign(left);
  const std::int64_t signed_right = with_sign(right);
  if ((op == Op::div || op == Op::mod) && right == 0) return std::nullopt;

  switch (op) {
    case Op::abs:
      return cut(signed_left < 0 ? -left : left);
    case Op::neg:
      return cut(-left);
    case Op::not_:
      return cut(~left);
    case Op::and_:
      return left & right;
    case Op::or_:
      return left | right;
    case Op::xor_:
      return left ^ right;
    case Op::plus:
      return cut(left + right);
    case Op::minus:
      return cut(left - right);
    case Op::mul:
      return cut(left * right);
    case Op::div:  // the lowest number divided by -1 would trap
      return cut(signed_right == -1 ? -left : signed_left / signed_right);
    case Op::mod:
      return left % right;
    case Op::shl:
      return right < 64 ? cut(left << right) : 0;
    case Op::shr:
      return right < 64 ? left >> right : 0;
    case Op::shra:
      return cut(signed_left >> std::min<std::uint64_t>(right, 63));
    case Op::eq:
      return left == right;
    case Op::ne:
      return left != right;
    case Op::lt:
      return signed_left < signed_right;
    case Op::le:
      return signed_left <= signed_right;
    case Op::gt:
      return signed_left > signed_right;
    case Op::ge:
      return signed_left >= signed_right;
    default:
      return std::nullopt;
  }
}

}  // namespace dverg::dwarf
