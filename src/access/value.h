// What the analysis knows of a register or a stack slot. Each kind is a base, plus `offset`, plus
// an unknown multiple of `stride`.
#pragma once

#include <cstdint>

#include "access/shapes.h"
#include "dverg/access_kind.h"

namespace dverg::access {

struct Value {
  enum class Kind : std::uint8_t {
    // `stride` times a number that is named by where it was made: by `id` and `detail`. The name
    // lets a later use of the number give it a type.
    unknown,
    constant,
    frame,   // the call frame address, or if `id` is not 0, the stack as that instruction moved it
    global,  // an address in the module; see `Program` for those of imports and thread-locals
    own_base,     // of this thread's or this processor's data
    pointer,      // to an object of the shape `id`. `detail` is the fit that it was loaded from
    either,       // to one of the objects of the statement `id`; see `Locals`
    vtable,       // of the class `id`. `detail` is the offset that it was loaded from
    method,       // what that vtable holds at the offset
    base_offset,  // to the virtual base `id`, from the vtable pointer at the offset `detail`
    conflict,
  };

  std::int64_t offset = 0;
  std::int32_t stride = 0;
  std::uint32_t id = 0;
  std::uint32_t detail = 0;
  Kind kind = Kind::conflict;
  AccessEvidence evidence = AccessEvidence::address;
  // The object is no element of an array. Of a number: it is one of two, so it is more likely a
  // choice between fields than an index.
  bool is_alone = false;

  static Value unknown(std::uint32_t id, std::uint32_t detail) {
    return {.stride = 1, .id = id, .detail = detail, .kind = Kind::unknown};
  }
  static Value at(Kind kind, std::int64_t offset) { return {.offset = offset, .kind = kind}; }
  static Value pointer(ShapeId shape, std::int64_t offset, AccessEvidence evidence) {
    return {.offset = offset, .id = shape, .kind = Kind::pointer, .evidence = evidence};
  }

  bool is(Kind other) const { return kind == other; }
  bool is_number() const { return kind <= Kind::constant; }
  std::uint64_t name() const { return std::uint64_t{id} << 32 | detail; }
  Value plus(std::int64_t distance) const {
    Value sum = *this;
    sum.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) + distance);
    return sum;
  }
  Value by(AccessEvidence step) const {
    Value weaker = *this;
    weaker.evidence = std::max(evidence, step);
    return weaker;
  }

  bool operator==(const Value&) const = default;
};

// Whether sums of a few such offsets are safe from overflow.
constexpr bool is_moderate(std::int64_t offset) {
  return offset > -(std::int64_t{1} << 48) && offset < std::int64_t{1} << 48;
}

}  // namespace dverg::access
