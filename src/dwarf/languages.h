#pragma once

#include "dverg/dwarf_constants.h"

namespace dverg::dwarf {

constexpr bool is_c(Language language) {
  using enum Language;
  return language == C89 || language == C || language == C99 || language == C11 ||
         language == C17 || language == C23;
}

constexpr bool is_cpp(Language language) {
  using enum Language;
  return language == C_plus_plus || language == C_plus_plus_03 || language == C_plus_plus_11 ||
         language == C_plus_plus_14 || language == C_plus_plus_17 || language == C_plus_plus_20 ||
         language == C_plus_plus_23 || language == ObjC_plus_plus || language == HIP;
}

constexpr bool is_fortran(Language language) {
  using enum Language;
  return language == Fortran77 || language == Fortran90 || language == Fortran95 ||
         language == Fortran03 || language == Fortran08 || language == Fortran18 ||
         language == Fortran23;
}

// Whether a name is written with its enclosing scopes, as in a::b.
constexpr bool has_scoped_names(Language language) {
  return is_cpp(language) || language == Language::Rust;
}

}  // namespace dverg::dwarf
