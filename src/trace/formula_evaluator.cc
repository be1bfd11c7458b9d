// The half of a formula that runs for each hit. Integers are exact, whatever their types: nothing
// wraps around, and no negative number equals an unsigned one.

#include <absl/container/inlined_vector.h>

#include <compare>

#include "trace/formula.h"

namespace dverg::trace {
namespace {

__extension__ using Wide = __int128;
using Op = Expression::Op;
using Kind = Value::Kind;

// The operators' own small form of a value.
struct Result {
  Wide integer = 0;
  double real = 0;
  Kind kind = Kind::integer;  // or floating, string or unavailable
  bool is_cut = false;
  std::string_view text{};
  std::string_view name{};

  bool is_true() const { return kind == Kind::floating ? real != 0 : integer != 0; }
  double as_real() const { return kind == Kind::floating ? real : static_cast<double>(integer); }
};

Result truth(bool holds) { return {.integer = holds ? 1 : 0}; }
Result real(double number) { return {.real = number, .kind = Kind::floating}; }
Result unknown(std::string_view name, std::string_view why) {
  return {.kind = Kind::unavailable, .text = why, .name = name};
}

Result result_of(const Value& value) {
  if (value.kind == Kind::floating) return real(static_cast<double>(value.real));
  if (value.kind == Kind::unavailable || value.kind == Kind::string)
    return {.kind = value.kind, .is_cut = value.is_cut, .text = value.text, .name = value.name};
  if (!value.is_signed && value.high >> 63 != 0) return unknown(value.name, "too large");
  return {(Wide{static_cast<std::int64_t>(value.high)} << 64) | value.number};
}

Result compare(Op op, const Result& left, const Result& right) {
  std::partial_ordering order = left.integer <=> right.integer;
  if (left.kind == Kind::string) {
    // A string that was cut is longer than what is known of it, so its start may tell.
    const auto is_open = [](const Result& one, const Result& other) {
      return one.is_cut && other.text.starts_with(one.text);
    };
    if (is_open(left, right) || is_open(right, left))
      return unknown(is_open(left, right) ? left.name : right.name, "cut too short to compare");
    order = left.text <=> right.text;
  } else if (left.kind == Kind::floating || right.kind == Kind::floating) {
    order = left.as_real() <=> right.as_real();
  }
  switch (op) {
    case Op::equal:
      return truth(std::is_eq(order));
    case Op::unequal:
      return truth(std::is_neq(order));
    case Op::less:
      return truth(std::is_lt(order));
    case Op::at_most:
      return truth(std::is_lteq(order));
    case Op::greater:
      return truth(std::is_gt(order));
    default:
      return truth(std::is_gteq(order));
  }
}

double compute_real(Op op, double left, double right) {
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  return op == Op::multiply ? left * right : left / right;
}

// False if the result is too large, or there is none.
bool compute(Op op, Wide left, Wide right, Wide& result) {
  switch (op) {
    case Op::add:
      return !__builtin_add_overflow(left, right, &result);
    case Op::subtract:
      return !__builtin_sub_overflow(left, right, &result);
    case Op::multiply:
      return !__builtin_mul_overflow(left, right, &result);
    case Op::shift_left:
      return right >= 0 && right < 127 && compute(Op::multiply, left, Wide{1} << right, result);
    case Op::shift_right:
      if (right >= 0) result = left >> std::min(right, Wide{127});
      return right >= 0;
    case Op::divide:
    case Op::remainder:
      if (right == 0) return false;
      if (right == -1) return compute(Op::multiply, left, op == Op::divide ? -1 : 0, result);
      result = op == Op::divide ? left / right : left % right;
      return true;
    default:
      result = op == Op::bit_or ? left | right : op == Op::bit_and ? left & right : left ^ right;
      return true;
  }
}

}  // namespace

class Formula::Evaluator {
 public:
  Evaluator(const Expression& expression, ValueList operands) : expression_(&expression) {
    for (const Value& operand : operands) operands_.push_back(&operand);
  }

  Result evaluate(std::size_t index) const {
    const Expression::Node& node = expression_->nodes[index];
    if (node.op == Op::operand) return result_of(*operands_[node.left]);
    if (node.op == Op::integer) return {node.number};
    if (node.op == Op::real) return real(node.real);
    if (node.op == Op::string) return {.kind = Kind::string, .text = node.bytes};

    const Result left = evaluate(node.left);
    if (node.op == Op::or_ || node.op == Op::and_) return decide(node, left);
    if (left.kind == Kind::unavailable) return left;
    if (node.op == Op::not_) return truth(!left.is_true());
    if (node.op == Op::invert) return {~left.integer};
    if (node.op == Op::negate) return arithmetic(Op::multiply, left, {-1});
    const Result right = evaluate(node.right);
    if (right.kind == Kind::unavailable) return right;
    return is_comparison(node.op) ? compare(node.op, left, right)
                                  : arithmetic(node.op, left, right);
  }

 private:
  // Either side may settle it, even if the other is not known.
  Result decide(const Expression::Node& node, const Result& left) const {
    const bool settling = node.op == Op::or_;
    const auto settles = [&](const Result& side) {
      return side.kind != Kind::unavailable && side.is_true() == settling;
    };
    if (settles(left)) return truth(settling);
    const Result right = evaluate(node.right);
    if (settles(right)) return truth(settling);
    if (left.kind == Kind::unavailable) return left;
    return right.kind == Kind::unavailable ? right : truth(!settling);
  }

  Result arithmetic(Op op, const Result& left, const Result& right) const {
    if (left.kind == Kind::floating || right.kind == Kind::floating)
      return real(compute_real(op, left.as_real(), right.as_real()));
    Result result;
    if (compute(op, left.integer, right.integer, result.integer)) return result;
    return unknown(expression_->source.text,
                   right.integer == 0 ? "a division by zero" : "out of range");
  }

  const Expression* expression_;
  absl::InlinedVector<const Value*, 16> operands_;
};

const Value& Formula::evaluate(const InputReader& inputs, variables::ValueBuffer& buffer) const {
  std::vector<Value>& values = buffer.values;
  if (mistake_) {
    return values.emplace_back(
        Value{.name = expression_->source.text, .text = "without a meaning at some sites"});
  }
  const std::size_t first = values.size();
  operands_.fill(inputs.numbers(), inputs.texts(), buffer);
  if (expression_->nodes.back().op == Op::operand) return values[first];

  const Result result = Evaluator(*expression_, ValueList(std::span(values).subspan(first)))
                            .evaluate(expression_->nodes.size() - 1);
  return values.emplace_back(Value{.kind = result.kind,
                                   .is_signed = true,
                                   .real_size = 8,
                                   .name = result.name,
                                   .text = result.text,
                                   .number = static_cast<std::uint64_t>(result.integer),
                                   .high = static_cast<std::uint64_t>(result.integer >> 64),
                                   .real = result.real});
}

}  // namespace dverg::trace
