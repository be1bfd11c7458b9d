#include "dwarf/scope_index.h"

#include <vector>

#include "base/search.h"

namespace dverg::dwarf {

ScopeIndex::ScopeIndex(const Unit& unit) {
  constexpr std::uint32_t unit_end = 0xffff'ffff;
  std::vector<Scope> scopes{{unit.root().offset_in_unit(), unit_end, 0}};
  std::uint32_t open = 0;
  unsigned open_depth = 0;
  for (Walker walker(unit.root()); walker.next();) {
    const std::uint32_t offset = walker.entry().offset_in_unit();
    for (; open_depth >= walker.depth(); --open_depth) {
      scopes[open].end = offset;
      open = scopes[open].parent;
    }
    if (walker.abbreviation().has_children) {
      scopes.push_back({offset, unit_end, open});
      open = static_cast<std::uint32_t>(scopes.size() - 1);
      ++open_depth;
    }
  }
  scopes_ = unit.context().arena().copy(scopes);
}

std::optional<Entry> ScopeIndex::parent(const Entry& entry) const {
  const std::uint32_t offset = entry.offset_in_unit();
  const std::size_t before =
      count_at_most(scopes_, offset - 1, [](const Scope& scope) { return scope.begin; });
  if (before == 0) return std::nullopt;
  const Scope* scope = &scopes_[before - 1];
  while (offset >= scope->end) scope = &scopes_[scope->parent];
  return entry.unit().entry_at(scope->begin);
}

}  // namespace dverg::dwarf
