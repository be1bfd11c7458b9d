// The vocabulary of memory accesses: what one touches, and how that is known.
//
// Ownership: names are static text.
// Threads: all may be used from any thread.
#pragma once

#include <cstdint>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

enum class AccessKind : std::uint8_t {
  field,     // of a struct, union or class; or what a pointer to a scalar points to
  variable,  // a global or local that is a scalar, or an array of them
  stack,     // a spill, a saved register, an outgoing argument, a temporary, the canary
  constant,  // a literal
  linkage,   // the global offset table, a vtable, a jump table
  unknown,
};

// Of an answer, its weakest step; they weaken down the list. Of `unknown`, the reason.
enum class AccessEvidence : std::uint8_t {
  address,     // the address itself says what lies there
  debug_info,  // a variable of that type is in the register
  flow,        // loads, copies and sums lead here from something of known type
  call,        // a function returned it
  use,         // it is later stored, passed, returned or named as that type
  container,   // it points before a member that only one of the function's types has there
  merge,       // some of the paths here give it that type, and the others none
  untyped,     // nothing says what the pointer points to
  conflict,    // two things do, and they disagree
  outside,     // the access does not fit the type that the pointer has
};

// The enumerators' names.
DVERG_API std::string_view name(AccessKind kind);
DVERG_API std::string_view name(AccessEvidence evidence);

}  // namespace dverg
