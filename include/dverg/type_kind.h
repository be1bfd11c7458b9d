// The vocabulary of types, whatever format they came from.
//
// Ownership: names are static text.
// Threads: all may be used from any thread.
#pragma once

#include <cstdint>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

// 0 stands for a type that is not known. The types of a child dictionary have the top bit set.
using TypeId = std::uint32_t;
inline constexpr TypeId no_type = 0;

enum class TypeKind : std::uint8_t {
  unknown,  // a placeholder for one that cannot be represented
  void_,
  integer,
  floating,
  pointer,
  reference,
  rvalue_reference,
  member_pointer,
  array,
  function,
  struct_,
  union_,
  enum_,
  forward,  // a struct, union or enum that is only declared
  typedef_,
  const_,
  volatile_,
  restrict_,
  atomic,
  slice,     // some bits of an integer, float or enum, which is how CTF spells a bit-field
  type_tag,  // __attribute__((btf_type_tag("name")))
};

// The enumerator's name, without its underscore.
DVERG_API std::string_view name(TypeKind kind);

// With CTF's numbers.
enum class FloatFormat : std::uint8_t {
  none,
  single,
  double_,
  complex,
  double_complex,
  long_double_complex,
  long_double,
  interval,
  double_interval,
  long_double_interval,
  imaginary,
  double_imaginary,
  long_double_imaginary,
};

}  // namespace dverg
