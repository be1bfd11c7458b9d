#include "variables/block_lines.h"

#include <algorithm>
#include <utility>

#include "dwarf/declarations.h"
#include "dwarf/line_index.h"
#include "dwarf/line_program.h"
#include "dwarf/ranges.h"

namespace dverg::variables {
namespace {

bool holds(std::span<const dwarf::Range> ranges, std::uint64_t address) {
  return std::ranges::any_of(
      ranges, [&](dwarf::Range range) { return range.begin <= address && address < range.end; });
}

bool is_in_source(const dwarf::Unit& unit, const LineRow& row, const SourceLine& start) {
  return row.line >= start.line && unit.line_program()->path(row.file) == start.file;
}

}  // namespace

void for_each_row(const dwarf::Unit& unit, std::uint64_t begin, std::uint64_t end,
                  const std::function<void(const LineRow&, std::uint32_t)>& visit) {
  const dwarf::LineIndex& index = unit.line_index();
  bool is_first = true;
  index.for_each_sequence_holding(begin, [&](dwarf::LineIndex::Sequence sequence) {
    if (!std::exchange(is_first, false)) return;
    index.run_from(sequence, begin, [&](const LineRow& row, std::uint32_t view) {
      if (row.address >= end || row.end_sequence) return false;
      visit(row, view);
      return true;
    });
  });
}

std::optional<PointLine> line_of(const CodePoint& point) {
  const dwarf::Unit& unit = point.instance.unit();
  const auto [address, wanted] = point.moment;
  std::optional<LineRow> own;
  std::uint32_t last_line = 0;
  for_each_row(unit, address, address + 1, [&, wanted = wanted](const LineRow& row, auto view) {
    if (view <= wanted) own = row;
    last_line = row.line;
  });
  const std::optional start = own ? dwarf::declaration_line(point.instance) : std::nullopt;
  if (!start || !is_in_source(unit, *own, *start)) return std::nullopt;
  return PointLine{own->line, own->line == last_line};
}

std::optional<std::uint64_t> overtakes_until(const CodePoint& point) {
  constexpr std::uint64_t reach = 256;
  const std::optional here = line_of(point);
  if (!here) return std::nullopt;
  const dwarf::Unit& unit = point.instance.unit();
  const SourceLine start = dwarf::declaration_line(point.instance).value_or(SourceLine{});
  const std::uint64_t now = point.moment.address;
  std::uint32_t before = start.line;
  bool has_overtaken = false;
  std::optional<std::uint64_t> end;
  for (const dwarf::Range range : dwarf::code_ranges(point.instance)) {
    if (now < range.begin || now >= range.end) continue;
    for_each_row(unit, now - std::min(reach, now - range.begin), std::min(range.end, now + reach),
                 [&](const LineRow& row, std::uint32_t) {
                   if (end || !row.is_statement || !is_in_source(unit, row, start)) return;
                   if (row.address < now && row.line < here->line) before = row.line;
                   if (row.address <= now) return;
                   if (row.line > here->line || (has_overtaken && row.line == here->line))
                     end = row.address;
                   has_overtaken |= row.line > before && row.line < here->line;
                 });
  }
  return has_overtaken ? end : std::nullopt;
}

BlockLines::BlockLines(const dwarf::Entry& instance) {
  const std::optional start = dwarf::declaration_line(instance);
  if (!start) return;
  std::vector<dwarf::Range> inlined;
  for (dwarf::Walker walker(instance); walker.next();) {
    const Tag tag = walker.abbreviation().tag;
    if (tag != Tag::inlined_subroutine && tag != Tag::subprogram) continue;
    const auto line = static_cast<std::uint32_t>(walker.entry().value(At::call_line).number);
    for (const dwarf::Range range : dwarf::code_ranges(walker.entry())) {
      inlined.push_back(range);
      code_.push_back({range.begin, line});
    }
    walker.skip_children();
  }
  for (const dwarf::Range range : dwarf::code_ranges(instance)) {
    for_each_row(instance.unit(), range.begin, range.end,
                 [&](const LineRow& row, std::uint32_t view) {
                   if (holds(inlined, row.address)) return;
                   // Only the last row at an address is the instruction's.
                   if (view != 0 && !code_.empty() && code_.back().address == row.address)
                     code_.pop_back();
                   if (is_in_source(instance.unit(), row, *start))
                     code_.push_back({row.address, row.line});
                 });
  }
}

bool BlockLines::spans(std::uint32_t line) const {
  return std::ranges::any_of(code_, [&](Code code) { return code.line >= line; });
}

BlockLines::Answer BlockLines::reaches(const dwarf::Entry& block, std::uint32_t first,
                                       std::uint32_t line) const {
  const std::vector<dwarf::Range> ranges = dwarf::code_ranges(block);
  bool goes_on = false;
  bool has_ended = false;
  for (const Code code : code_) {
    if (code.line < first) continue;
    const bool is_inside = holds(ranges, code.address);
    goes_on |= is_inside && code.line >= line;
    has_ended |= !is_inside && code.line > first && code.line <= line;
  }
  if (goes_on == has_ended) return Answer::unknown;
  return goes_on ? Answer::yes : Answer::no;
}

}  // namespace dverg::variables
