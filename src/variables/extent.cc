#include "variables/extent.h"

#include <algorithm>

#include "dwarf/scope_index.h"
#include "variables/locator.h"
#include "variables/lookup.h"
#include "variables/prologue.h"

namespace dverg::variables {
namespace {

using dwarf::Entry;
using dwarf::Range;

// The variable may be the abstract one, whose scope has no code.
Entry scope_of(const Scopes& scopes, const Entry& variable) {
  const std::optional<Entry> parent = variable.unit().scope_index().parent(variable);
  const std::span all = scopes.outermost_first();
  for (std::size_t i = all.size(); i-- > 0;) {
    const dwarf::Value origin = all[i].value(At::abstract_origin);
    if (all[i] == parent || (origin && all[i].unit().reference(origin) == parent)) return all[i];
  }
  return scopes.point().instance;
}

// What a single location claims, less the prologue if that has yet to store the variable.
std::vector<Range> everywhere(const module::Module& module, const Scopes& scopes,
                              const Entry& variable) {
  constexpr std::uint64_t end = ~std::uint64_t{0};
  const std::optional entry = entry_address(scopes.function());
  if (!entry) return {{0, end}};
  const Scopes at_entry({{*entry}, scopes.function()});
  if (Locator(module, at_entry).locate(variable).front().kind != Piece::Kind::unavailable)
    return {{0, end}};
  return {{0, *entry}, {address_after_prologue(scopes.function()), end}};
}

std::vector<Range> stated_ranges(const module::Module& module, const Scopes& scopes,
                                 const Entry& variable) {
  if (!has_storage(variable)) return {};
  const std::vector<dwarf::LocationRange> locations = dwarf::read_locations(variable);
  if (locations.empty()) return everywhere(module, scopes, variable);
  std::vector<Range> ranges;
  for (const dwarf::LocationRange& location : locations) {
    if (location.expression.at_end()) continue;
    if (location.is_unbounded()) return everywhere(module, scopes, variable);
    ranges.push_back({location.begin.address, location.end.address});
  }
  return ranges;
}

}  // namespace

std::vector<Range> located_ranges(const module::Module& module, const Scopes& scopes,
                                  const Entry& variable) {
  const std::vector<Range> stated = stated_ranges(module, scopes, variable);
  if (stated.empty()) return {};
  std::vector<Range> parts;
  for (const Range scope : dwarf::code_ranges(scope_of(scopes, variable))) {
    for (const Range range : stated) {
      const Range both{std::max(scope.begin, range.begin), std::min(scope.end, range.end)};
      if (both.begin < both.end) parts.push_back(both);
    }
  }
  std::ranges::sort(parts, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range part : parts) {
    if (joined.empty() || part.begin > joined.back().end) joined.push_back(part);
    joined.back().end = std::max(joined.back().end, part.end);
  }
  return joined;
}

}  // namespace dverg::variables
