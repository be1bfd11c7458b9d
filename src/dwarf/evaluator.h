// The stack machine of DWARF expressions, for any kind of value. It does the stack handling, the
// branches and the limits; a domain says what values are, and what the other operations mean:
//
//   using Value = ...;
//   Value constant(std::uint64_t);
//   Value register_value(std::uint64_t number);
//   Value load(const Value& address, std::uint64_t size);
//   Value compute(Op, const Value& left, const Value& right);  // unary ones ignore `right`
//   std::optional<bool> is_nonzero(const Value&);
//   bool extend(const Operation&, Evaluator<Domain>&);  // all other operations; false gives up
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/limits.h"
#include "dwarf/operation.h"

namespace dverg::dwarf {

// An arithmetic, logical or relational operation on numbers of `size` bytes. Empty for a division
// by zero.
std::optional<std::uint64_t> compute(Op op, std::uint64_t left, std::uint64_t right, unsigned size);

// It never allocates.
template <typename Domain>
class Evaluator {
 public:
  using Value = Domain::Value;

  Evaluator(Domain& domain, Cursor expression, OperandSizes sizes)
      : domain_(&domain), whole_(expression), cursor_(expression), sizes_(sizes) {}

  // False if the domain gave up. Throws `Error` if the expression is malformed.
  bool run() {
    for (std::size_t steps = 0; !cursor_.at_end(); ++steps) {
      if (steps == limits::expression_steps) {
        cursor_.fail(ErrorCode::limit, "the expression takes too many steps");
      }
      if (!execute(read_operation(cursor_, sizes_))) return false;
    }
    return true;
  }

  bool empty() const { return size_ == 0; }
  void push(Value value) {
    if (size_ == stack_.size()) cursor_.fail(ErrorCode::limit, "the expression's stack overflows");
    stack_[size_++] = std::move(value);
  }
  Value pop() {
    Value value = std::move(peek(0));
    --size_;
    return value;
  }
  Value& peek(std::uint64_t depth) {
    if (depth >= size_) cursor_.fail(ErrorCode::malformed, "the expression's stack underflows");
    return stack_[size_ - 1 - depth];
  }

 private:
  bool execute(const Operation& operation) {
    switch (operation.op) {
      case Op::nop:
        break;
      case Op::constu:
        push(domain_->constant(operation.first));
        break;
      case Op::bregx:
        push(domain_->register_value(operation.first));
        apply(Op::plus, domain_->constant(operation.second));
        break;
      case Op::deref:
        push(domain_->load(pop(), sizes_.address));
        break;
      case Op::deref_size:
        if (operation.first == 0 || operation.first > 8) {
          cursor_.fail(ErrorCode::malformed, "the expression loads a size that is not 1 to 8");
        }
        push(domain_->load(pop(), operation.first));
        break;
      case Op::dup:
      case Op::over:
      case Op::pick:
        push(peek(operation.op == Op::over ? 1 : operation.first));
        break;
      case Op::drop:
        pop();
        break;
      case Op::swap:
        std::swap(peek(0), peek(1));
        break;
      case Op::rot:
        std::swap(peek(0), peek(1));
        std::swap(peek(1), peek(2));
        break;
      case Op::plus_uconst:
        apply(Op::plus, domain_->constant(operation.first));
        break;
      case Op::abs:
      case Op::neg:
      case Op::not_:
        apply(operation.op, domain_->constant(0));
        break;
      case Op::skip:
        jump(operation.first);
        break;
      case Op::bra: {
        const std::optional<bool> taken = domain_->is_nonzero(pop());
        if (taken == true) jump(operation.first);
        return taken.has_value();
      }
      default:
        if (operation.op < Op::and_ || operation.op > Op::ne) {
          return domain_->extend(operation, *this);
        }
        apply(operation.op, pop());
    }
    return true;
  }

  void apply(Op op, const Value& right) { peek(0) = domain_->compute(op, peek(0), right); }

  void jump(std::uint64_t distance) {
    const std::uint64_t target = cursor_.offset() - whole_.offset() + distance;
    if (target > whole_.remaining()) {
      cursor_.fail(ErrorCode::malformed, "the expression branches out of itself");
    }
    cursor_ = whole_;
    cursor_.skip(target);
  }

  Domain* domain_;
  Cursor whole_;
  Cursor cursor_;
  OperandSizes sizes_;
  std::size_t size_ = 0;
  std::array<Value, limits::expression_stack> stack_;
};

}  // namespace dverg::dwarf
