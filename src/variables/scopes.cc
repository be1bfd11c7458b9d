#include "variables/scopes.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/ranges.h"
#include "dwarf/scope_index.h"
#include "symbolize/resolver.h"

namespace dverg::variables {
namespace {

using dwarf::Entry;

bool is_block(Tag tag) {
  return tag == Tag::lexical_block || tag == Tag::try_block || tag == Tag::catch_block;
}

std::optional<Entry> origin_of(const Entry& entry) {
  const dwarf::Value origin = entry.value(At::abstract_origin);
  return origin ? entry.unit().reference(origin) : std::nullopt;
}

// A parameter pack is no scope of its own.
template <typename Visit>
void for_each_member(const Entry& scope, const Visit& visit) {
  for (dwarf::Walker walker(scope); walker.next();) {
    const Entry child = walker.entry();
    if (child.tag() == Tag::GNU_formal_parameter_pack) continue;
    visit(child);
    walker.skip_children();
  }
}

std::optional<Entry> block_holding(const Entry& scope, std::uint64_t address) {
  std::optional<Entry> found;
  for_each_member(scope, [&](const Entry& child) {
    if (found || !is_block(child.tag())) return;
    for (const dwarf::Range range : dwarf::code_ranges(child)) {
      if (address >= range.begin && address < range.end) found = child;
    }
  });
  return found;
}

// The abstract origin has them all, in the source's order. A copy has the locations of those that
// are left.
std::vector<Variable> variables_of(const Entry& scope) {
  std::vector<Variable> variables;
  absl::flat_hash_map<const void*, std::size_t> by_origin;
  const auto take = [&](const Entry& child) {
    if (child.tag() != Tag::variable && child.tag() != Tag::formal_parameter) return;
    const std::optional<Entry> origin = origin_of(child);
    const auto [known, is_new] =
        by_origin.try_emplace(origin.value_or(child).identity(), variables.size());
    if (is_new) {
      variables.push_back({dwarf::bare_name(child), child, child.tag() == Tag::formal_parameter});
    } else if (child.value(At::location) || child.value(At::const_value)) {
      variables[known->second].entry = child;
    }
  };
  if (const std::optional<Entry> origin = origin_of(scope)) for_each_member(*origin, take);
  for_each_member(scope, take);
  std::erase_if(variables, [](const Variable& variable) { return variable.name.empty(); });
  return variables;
}

}  // namespace

std::optional<CodePoint> point_at(const module::Module& module, std::uint64_t address) {
  const symbolize::Match match = symbolize::find_match(module, address);
  if (match.function == nullptr) return std::nullopt;
  const auto* call = match.unit->function_index().inlines(*match.function).innermost(address);
  return CodePoint{{address},
                   match.unit->entry_at(call != nullptr ? call->offset : match.function->offset)};
}

Scopes::Scopes(const CodePoint& point) : point_(point), scopes_{point.instance} {
  while (scopes_.back().tag() != Tag::subprogram) {
    const std::optional<Entry> parent = point.instance.unit().scope_index().parent(scopes_.back());
    if (!parent) point.instance.fail(ErrorCode::malformed, "an inlined call lies in no function");
    scopes_.push_back(*parent);
  }
  std::ranges::reverse(scopes_);
  instance_index_ = scopes_.size() - 1;
  while (scopes_.size() - instance_index_ < limits::scope_depth) {
    const std::optional<Entry> block = block_holding(scopes_.back(), point.moment.address);
    if (!block) break;
    scopes_.push_back(*block);
  }
}

std::vector<Variable> Scopes::locals() const {
  std::vector<Variable> visible;
  for (const Entry& scope : outermost_first().subspan(instance_index_)) {
    const std::vector<Variable> inner = variables_of(scope);
    std::erase_if(visible, [&](const Variable& outer) {
      return std::ranges::count(inner, outer.name, &Variable::name) != 0;
    });
    visible.insert(visible.end(), inner.begin(), inner.end());
  }
  // `extern int count;` hides an outer local, but names a global.
  std::erase_if(visible, [](const Variable& variable) {
    return variable.entry.value(At::declaration) && !variable.entry.value(At::const_value);
  });
  return visible;
}

}  // namespace dverg::variables
