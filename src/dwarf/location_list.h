// Where a variable is, by address: one expression, or a list of them.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "dwarf/entry.h"

namespace dverg::dwarf {

// Statements that need no instruction share an address. gcc numbers the line table's rows at each
// address from 0, and says in which of those *views* a location holds.
struct Moment {
  // After all the views, when the instruction itself is next.
  static constexpr std::uint32_t last_view = 0xffff'ffff;

  std::uint64_t address = 0;
  std::uint32_t view = last_view;

  auto operator<=>(const Moment&) const = default;
};

struct LocationRange {
  Moment begin{0, 0};
  Moment end{~std::uint64_t{0}};  // exclusive
  Cursor expression;              // empty if the variable is nowhere

  bool holds(Moment moment) const { return begin <= moment && moment < end; }
  bool is_unbounded() const { return end.address == ~std::uint64_t{0}; }
};

// `attribute` is DW_AT_location or DW_AT_frame_base. The first range that holds a moment applies,
// and an unbounded one comes last. Empty if the entry lacks the attribute.
std::vector<LocationRange> read_locations(const Entry& entry, At attribute = At::location);

}  // namespace dverg::dwarf
