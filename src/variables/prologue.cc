#include "variables/prologue.h"

#include "dwarf/line_index.h"
#include "dwarf/ranges.h"

namespace dverg::variables {
namespace {

bool is_variadic(const dwarf::Entry& function) {
  bool found = false;
  for_each_child(function, [&](const dwarf::Entry& child) {
    found |= child.tag() == Tag::unspecified_parameters;
  });
  return found;
}

}  // namespace

std::optional<std::uint64_t> entry_address(const dwarf::Entry& instance) {
  const std::vector<dwarf::Range> ranges = dwarf::code_ranges(instance);
  const auto [stated, low] = instance.values<At::entry_pc, At::low_pc>();
  // An inlined call that needs no instruction has only an entry.
  if (stated && dwarf::value_class(stated.form) == dwarf::ValueClass::address) {
    const std::uint64_t address = instance.unit().address(stated);
    if (instance.unit().context().code().holds(address)) return address;
  }
  if (ranges.empty()) return std::nullopt;
  const bool is_offset = stated && dwarf::value_class(stated.form) == dwarf::ValueClass::constant;
  return (low ? instance.unit().address(low) : ranges.front().begin) +
         (is_offset ? stated.number : 0);
}

// clang marks the place. gcc starts a second row there.
std::uint64_t address_after_prologue(const dwarf::Entry& function) {
  const dwarf::Range first = dwarf::code_ranges(function).at(0);
  std::optional<std::uint64_t> second_row;
  std::optional<std::uint64_t> marked;
  bool is_marked_early = false;
  function.unit().line_index().for_each_sequence_holding(
      first.begin, [&](dwarf::LineIndex::Sequence sequence) {
        function.unit().line_index().run_from(
            sequence, first.begin, [&](const LineRow& row, std::uint32_t) {
              if (row.address >= first.end || row.end_sequence) return false;
              if (row.prologue_end || (is_marked_early && row.is_statement)) {
                marked = row.address;
                // Before clang saves the variable arguments, and the named ones after them.
                is_marked_early = row.prologue_end && row.column == 0 && is_variadic(function);
              }
              if (!second_row && row.address > first.begin && row.is_statement)
                second_row = row.address;
              return !marked || is_marked_early;
            });
      });
  return marked.value_or(second_row.value_or(first.begin));
}

std::uint64_t next_statement(const dwarf::Unit& unit, std::uint64_t address) {
  std::uint64_t found = address;
  const dwarf::LineIndex& index = unit.line_index();
  index.for_each_sequence_holding(address, [&](dwarf::LineIndex::Sequence sequence) {
    index.run_from(sequence, address, [&](const LineRow& row, std::uint32_t) {
      found = row.address;
      return !row.is_statement;
    });
  });
  return found;
}

}  // namespace dverg::variables
