#include "access/arithmetic.h"

#include <numeric>
#include <utility>

namespace dverg::access {
namespace {

using Kind = Value::Kind;

// A step too large to keep is still a multiple of 1.
std::int32_t narrowed(std::int64_t stride) {
  return stride > -INT32_MAX && stride < INT32_MAX ? static_cast<std::int32_t>(stride) : 1;
}

Value with_stride(Value value, std::int64_t stride) {
  value.stride = narrowed(stride);
  return value;
}

}  // namespace

std::int32_t common_stride(const Value& left, const Value& right) {
  const std::uint64_t distance = static_cast<std::uint64_t>(left.offset) - right.offset;
  return std::gcd(std::gcd(left.stride, right.stride),
                  narrowed(static_cast<std::int64_t>(distance)));
}

Value add(const Value& left, const Value& right, const Value& fresh) {
  if (right.is(Kind::constant)) return left.plus(right.offset);
  if (left.is(Kind::constant) || left.kind > right.kind) return add(right, left, fresh);
  // From here on, `left` comes no later among the kinds.
  if (right.is(Kind::base_offset)) {
    const bool is_from_vtable = left.is(Kind::pointer) && std::cmp_equal(left.offset, right.detail);
    if (!is_from_vtable || right.id == 0) return left.is(Kind::unknown) ? fresh : Value{};
    const Value base = Value::pointer(right.id, right.offset, left.evidence).by(right.evidence);
    return with_stride(base, std::gcd(left.stride, right.stride));
  }
  if (right.is(Kind::unknown)) {
    if (left.name() != right.name())
      return with_stride(fresh, std::gcd(left.stride, right.stride))
          .plus(left.offset)
          .plus(right.offset);
    const std::int64_t stride = std::int64_t{left.stride} + right.stride;
    return stride != 0 ? with_stride(left, stride).plus(right.offset) : fresh;
  }
  // A pointer to a processor's data is an offset from its base, but has the type of the data.
  if (left.is(Kind::own_base)) return right.is(Kind::own_base) ? fresh : right.plus(left.offset);
  if (right.is(Kind::own_base) &&
      (left.is(Kind::global) || (left.is(Kind::unknown) && left.stride == 1)))
    return left.plus(right.offset);
  if (left.is(Kind::unknown)) {
    Value sum = with_stride(right, std::gcd(left.stride, right.stride)).plus(left.offset);
    sum.is_alone |= left.is_alone && right.is(Kind::pointer) && right.stride == 0;
    return sum;
  }
  return right.is(Kind::conflict) ? right : fresh;
}

Value subtract(const Value& left, const Value& right, const Value& fresh, Shapes& shapes) {
  if (right.is_number()) return add(left, multiply(right, -1, fresh), fresh);
  // The distance between two elements of one array.
  if (left.is(Kind::pointer) && right.is(Kind::pointer) && left.id == right.id &&
      left.offset == right.offset) {
    const std::int64_t size = shapes[left.id].size;
    if (size != 0)
      return with_stride(fresh, std::gcd<std::int64_t>(std::gcd(left.stride, right.stride), size));
  }
  // A loop may keep the distance between two arrays, and add it to a pointer into one of them.
  const bool are_unrelated = !left.is_number() && (left.kind != right.kind || left.id != right.id);
  return are_unrelated ? Value{} : fresh;
}

Value multiply(const Value& value, std::int64_t factor, const Value& fresh) {
  if (factor == 1) return value;
  if (factor == 0) return Value::at(Kind::constant, 0);
  if (narrowed(factor) == 1) return fresh;
  Value product = value.is_number() ? value : fresh;
  product.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(product.offset) * factor);
  return with_stride(product, product.stride * factor);
}

Value mask(const Value& value, std::int64_t bits, const Value& fresh) {
  if (value.is(Kind::constant)) return Value::at(Kind::constant, value.offset & bits);
  if (value.is(Kind::frame)) return bits < 0 ? Value{.id = fresh.id, .kind = Kind::frame} : fresh;
  // The low bits of a pointer often hold flags.
  if (value.is(Kind::pointer) && bits >= -8 && bits < 0 && value.offset == 0 && value.stride == 0)
    return value;
  const auto lowest = static_cast<std::int64_t>(static_cast<std::uint64_t>(bits) &
                                                -static_cast<std::uint64_t>(bits));
  // Clearing only low bits may as well be aligning a pointer, which must keep its name.
  return bits > 0 ? with_stride(fresh, lowest) : fresh;
}

}  // namespace dverg::access
