#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "dwarf/entry.h"

namespace dverg::dwarf {

// Entries do not point to their parents. This index holds the extent of each entry of a unit that
// has children.
class ScopeIndex {
 public:
  explicit ScopeIndex(const Unit& unit);

  // Empty for the root.
  std::optional<Entry> parent(const Entry& entry) const;

 private:
  struct Scope {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t parent;
  };
  std::span<const Scope> scopes_;
};

}  // namespace dverg::dwarf
