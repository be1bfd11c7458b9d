#include "dwarf/function_index.h"

#include <vector>

#include "dwarf/languages.h"
#include "dwarf/ranges.h"

namespace dverg::dwarf {
namespace {

// Functions sit in namespaces, in classes, and in other functions (lambdas, local classes, nested
// functions), so most subtrees must be searched.
bool may_hold_functions(Tag tag, bool is_c_unit) {
  if (tag == Tag::structure_type || tag == Tag::union_type) return !is_c_unit;
  // Rust's enums have methods.
  if (tag == Tag::enumeration_type) return !is_c_unit;
  return tag != Tag::inlined_subroutine && tag != Tag::subroutine_type && tag != Tag::array_type &&
         tag != Tag::call_site && tag != Tag::GNU_call_site;
}

}  // namespace

FunctionIndex::FunctionIndex(const Unit& unit) : unit_(&unit) {
  const bool is_c_unit = is_c(unit.language().value_or(Language::none));
  std::vector<std::pair<std::uint64_t, std::uint32_t>> found;
  std::vector<RangeIndex::Range> all_ranges;
  std::vector<Range> ranges;

  for (Walker walker(unit.root()); walker.next();) {
    const Abbreviation& abbreviation = walker.abbreviation();
    if (abbreviation.has_code && abbreviation.tag == Tag::subprogram) [[unlikely]] {
      const Entry function = walker.entry();
      ranges.clear();
      append_code_ranges(function, ranges);
      for (const Range& range : ranges) {
        all_ranges.push_back({range.begin, range.end, static_cast<std::uint32_t>(found.size())});
      }
      if (!ranges.empty()) found.emplace_back(ranges.front().begin, function.offset_in_unit());
    } else if (abbreviation.has_sibling && !may_hold_functions(abbreviation.tag, is_c_unit)) {
      walker.skip_children();
    }
  }

  Arena& arena = unit.context().arena();
  const std::span functions = arena.make_array<Function>(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::tie(functions[i].entry_address, functions[i].offset) = found[i];
  }
  functions_ = functions;
  ranges_ = RangeIndex(all_ranges, arena);
}

const InlineIndex& FunctionIndex::inlines(const Function& function) const {
  return function.inlines.get(
      [&] { return unit_->context().arena().make(InlineIndex(unit_->entry_at(function.offset))); });
}

}  // namespace dverg::dwarf
