// Where an object's bytes are, at one moment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dwarf/entry.h"
#include "variables/term.h"

namespace dverg::variables {

struct Piece {
  enum class Kind : std::uint8_t {
    unavailable,  // `term` is unknown, and says why
    memory,       // at the address `term`
    register_,    // `term` names it. It may be a vector register, and wider than a term
    value,        // `term` is the value; it is stored nowhere
    bytes,        // a constant, in the target's byte order
    // A pointer that was optimized out, to `offset` bytes into the variable `target`.
    implicit_pointer,
  };

  Kind kind = Kind::unavailable;
  Term term{};
  std::uint64_t bit_size = 0;    // 0 if it is the whole object
  std::uint64_t bit_offset = 0;  // within the register, value or memory
  Bytes bytes{};                 // borrowed from the module
  std::optional<dwarf::Entry> target{};
  std::int64_t offset = 0;

  static Piece missing(std::string reason) { return {.term = Term::unknown(std::move(reason))}; }
};

// In the object's order. Never empty, but the pieces may end before the object does.
using Storage = std::vector<Piece>;

}  // namespace dverg::variables
