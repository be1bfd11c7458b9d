#include "variables/scopes.h"

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/limits.h"
#include "dwarf/ranges.h"
#include "dwarf/scope_index.h"
#include "symbolize/resolver.h"
#include "variables/block_lines.h"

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

// Outermost first. Of siblings that hold the address, the first counts.
void append_blocks_holding(const Entry& scope, std::uint64_t address, std::vector<Entry>& blocks) {
  const auto holds = [&](dwarf::Range range) {
    return address >= range.begin && address < range.end;
  };
  unsigned innermost = 0;
  for (dwarf::Walker walker(scope); walker.next() && walker.depth() > innermost;) {
    const Entry child = walker.entry();
    if (is_block(child.tag()) && std::ranges::any_of(dwarf::code_ranges(child), holds)) {
      innermost = walker.depth();
      if (innermost > limits::entry_depth) child.fail(ErrorCode::limit, "blocks nest too deeply");
      blocks.push_back(child);
    } else {
      walker.skip_children();
    }
  }
}

// The abstract origin has them all, in the source's order. A copy has the locations of those that
// are left.
std::vector<Variable> variables_of(const Entry& scope) {
  std::vector<Variable> variables;
  HashMap<const void*, std::size_t> by_origin;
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

std::uint32_t declared_at(const Variable& variable) {
  const std::optional<SourceLine> source = dwarf::declaration_line(variable.entry);
  return source && !variable.is_parameter ? source->line : 0;
}

struct Declaration {
  Variable variable;
  Entry scope;
};

// Those of the scope and of all blocks within it that have one of these names, outer ones first.
void find_namesakes(const Entry& scope, std::span<const Variable> names, unsigned depth,
                    std::vector<Declaration>& found) {
  for (const Variable& variable : variables_of(scope)) {
    if (std::ranges::count(names, variable.name, &Variable::name) != 0)
      found.push_back({variable, scope});
  }
  for_each_member(scope, [&](const Entry& child) {
    if (is_block(child.tag()) && depth < limits::scope_depth)
      find_namesakes(child, names, depth + 1, found);
  });
}

// For a statement that stands at another's instruction. A name that stays in doubt is left out.
void choose_by_line(const Entry& instance, std::uint32_t line, std::vector<Variable>& visible) {
  std::vector<Declaration> all;
  find_namesakes(instance, visible, 0, all);
  if (all.size() <= visible.size()) return;
  const BlockLines lines(instance);
  if (!lines.spans(line)) return;
  for (Variable& chosen : visible) {
    const auto is_namesake = [&](const Declaration& one) {
      return one.variable.name == chosen.name;
    };
    if (std::ranges::count_if(all, is_namesake) < 2) continue;
    std::optional<Variable> meant;
    for (const Declaration& one : all) {
      if (!is_namesake(one)) continue;
      const std::uint32_t first = declared_at(one.variable);
      using enum BlockLines::Answer;
      const auto answer = one.scope == instance ? yes
                          : first > line        ? no
                                                : lines.reaches(one.scope, first, line);
      if (answer == yes) meant = one.variable;
      if (answer == unknown) meant.reset();
    }
    chosen = meant.value_or(Variable{{}, chosen.entry});
  }
  std::erase_if(visible, [](const Variable& variable) { return variable.name.empty(); });
}

// A stopped thread may be anywhere within a statement.
std::optional<PointLine> line_around(CodePoint point, const Entry& function) {
  const std::uint64_t address = point.moment.address;
  for (const dwarf::Range range : dwarf::code_ranges(function)) {
    if (point.moment.view != dwarf::Moment::last_view || address < range.begin ||
        address >= range.end)
      continue;
    for_each_row(function.unit(), range.begin, address + 1,
                 [&](const LineRow& row, std::uint32_t) { point.moment.address = row.address; });
  }
  return line_of(point);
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
  append_blocks_holding(point.instance, point.moment.address, scopes_);
}

std::vector<Variable> Scopes::locals() const {
  std::vector<Variable> visible;
  for (const Entry& scope : outermost_first().subspan(instance_index_)) {
    std::vector<Variable> inner = variables_of(scope);
    std::erase_if(inner, [&](const Variable& variable) {
      if (std::ranges::count(visible, variable.name, &Variable::name) == 0) return false;
      const std::optional<PointLine> here = line_around(point_, function());
      return here && here->line < declared_at(variable);
    });
    std::erase_if(visible, [&](const Variable& outer) {
      return std::ranges::count(inner, outer.name, &Variable::name) != 0;
    });
    visible.insert(visible.end(), inner.begin(), inner.end());
  }
  if (point_.moment.view != dwarf::Moment::last_view && !visible.empty()) {
    const std::optional<PointLine> here = line_of(point_);
    if (here && !here->owns_instruction) choose_by_line(point_.instance, here->line, visible);
  }
  // `extern int count;` hides an outer local, but names a global.
  std::erase_if(visible, [](const Variable& variable) {
    return variable.entry.value(At::declaration) && !variable.entry.value(At::const_value);
  });
  return visible;
}

}  // namespace dverg::variables
