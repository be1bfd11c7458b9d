#include "variables/term.h"

#include <algorithm>
#include <vector>

#include "base/limits.h"
#include "dwarf/evaluator.h"

namespace dverg::variables {

using dwarf::Op;

struct Term::Node {
  Kind kind = Kind::unknown;
  Op op = Op::nop;
  unsigned size = 0;
  std::uint64_t number = 0;
  std::vector<Term> parts{};
  std::string reason{};
  std::size_t weight = 1;  // as a tree: parts may be shared, and a walk visits them each time
};

std::optional<std::uint64_t> apply(Term::Kind kind, Op op, std::uint64_t left, std::uint64_t right,
                                   unsigned size) {
  if (kind == Term::Kind::operation) return dwarf::compute(op, left, right, size);
  if (op == Op::div) return right != 0 ? std::optional(left / right) : std::nullopt;
  if (op == Op::mod) {
    const std::optional quotient = dwarf::compute(Op::div, left, right, size);
    return quotient ? dwarf::compute(Op::minus, left, *quotient * right, size) : quotient;
  }
  const std::uint64_t sign = std::uint64_t{1} << ((8 * size) - 1);
  return dwarf::compute(op, left ^ sign, right ^ sign, size);
}

Term Term::make(Node node) {
  for (const Term& part : node.parts) {
    if (!part.is_known()) return part;
    node.weight += part.node_->weight;
  }
  if (node.weight > limits::term_size) return unknown("too complex");
  return Term(std::make_shared<const Node>(std::move(node)));
}

Term Term::unknown(std::string reason) { return make({.reason = std::move(reason)}); }
Term Term::leaf(Kind kind, std::uint64_t number) { return make({.kind = kind, .number = number}); }

Term Term::load(const Term& address, unsigned size) {
  if (size == 0 || size > 8) return unknown("too wide to compute with");
  return make({.kind = Kind::load, .size = size, .parts = {address}});
}

Term Term::compute(Op op, const Term& left, const Term& right, unsigned size, Kind kind) {
  if (left.kind() == Kind::constant && right.kind() == Kind::constant) {
    const std::optional result = apply(kind, op, left.number(), right.number(), size);
    return result ? constant(*result) : unknown("a division by zero");
  }
  if (op == Op::plus && left.kind() == Kind::constant) return compute(op, right, left, size);
  if (op == Op::minus && right.kind() == Kind::constant) return left.plus(-right.number(), size);
  if (op == Op::plus && right.kind() == Kind::constant) {
    if (right.number() == 0) return left;
    if (left.kind() == Kind::module_address || left.kind() == Kind::thread_local_) {
      return leaf(left.kind(), *dwarf::compute(op, left.number(), right.number(), size));
    }
    if (left.kind() == Kind::operation && left.op() == op && left.size() == size &&
        left.right().kind() == Kind::constant) {
      return compute(op, left.left(), compute(op, left.right(), right, size), size);
    }
  }
  return make({.kind = kind, .op = op, .size = size, .parts = {left, right}});
}

Term Term::choose(const Term& condition, const Term& then, const Term& otherwise) {
  if (condition.kind() == Kind::constant) return condition.number() != 0 ? then : otherwise;
  return make({.kind = Kind::choice, .parts = {condition, then, otherwise}});
}

Term Term::bits(unsigned first, unsigned count, bool with_sign) const {
  if (count == 0 || first + count > 64) return unknown("too wide to compute with");
  if (count == 64) return *this;
  const Term raised = compute(Op::shl, *this, constant(64 - first - count));
  return compute(with_sign ? Op::shra : Op::shr, raised, constant(64 - count));
}

Term::Kind Term::kind() const { return node_->kind; }
std::string_view Term::reason() const { return node_->reason; }
std::uint64_t Term::number() const { return node_->number; }
unsigned Term::size() const { return node_->size; }
Op Term::op() const { return node_->op; }
const Term& Term::left() const { return node_->parts.at(0); }
const Term& Term::right() const { return node_->parts.at(1); }
const Term& Term::otherwise() const { return node_->parts.at(2); }

bool Term::operator==(const Term& other) const {
  return node_ == other.node_ ||
         (kind() == other.kind() && op() == other.op() && size() == other.size() &&
          number() == other.number() && node_->parts == other.node_->parts);
}

std::pair<Term, std::int64_t> split_sum(const Term& term) {
  if (term.kind() != Term::Kind::operation || term.op() != Op::plus ||
      term.right().kind() != Term::Kind::constant) {
    return {term, 0};
  }
  return {term.left(), term.right().bits(0, 8 * term.size(), true).number()};
}

std::optional<std::uint64_t> evaluate(const Term& term, const TermInputs& inputs) {
  using Kind = Term::Kind;
  if (term.kind() == Kind::unknown) return std::nullopt;
  if (term.kind() == Kind::constant) return term.number();
  if (term.kind() < Kind::load) return inputs.leaf(term);
  const std::optional left = evaluate(term.left(), inputs);
  if (!left) return left;
  if (term.kind() == Kind::load) return inputs.load(term, *left);
  if (term.kind() == Kind::choice)
    return evaluate(*left != 0 ? term.right() : term.otherwise(), inputs);
  const std::optional right = evaluate(term.right(), inputs);
  return right ? apply(term.kind(), term.op(), *left, *right, term.size()) : right;
}

}  // namespace dverg::variables
