#include "probe/statements.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "dwarf/declarations.h"
#include "dwarf/line_index.h"
#include "dwarf/ranges.h"
#include "dwarf/scope_index.h"
#include "probe/instances.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;
using dwarf::Moment;

struct Instance {
  Entry entry;
  std::size_t caller;
  std::vector<dwarf::Range> ranges;
  std::optional<variables::CodePoint> start;
  SourceLine declaration;
};

// The function, then its inlined calls, callers first.
std::vector<Instance> instances_within(const Entry& function) {
  std::vector<Instance> instances;
  std::vector<std::pair<unsigned, std::size_t>> open;  // depth and index
  const auto add = [&](const Entry& entry, unsigned depth) {
    instances.push_back({entry, open.empty() ? 0 : open.back().second, dwarf::code_ranges(entry),
                         entry_point(entry), declared_at(entry)});
    open.emplace_back(depth, instances.size() - 1);
  };
  add(function, 0);
  for (dwarf::Walker walker(function); walker.next();) {
    // A call beside this entry is no longer open.
    while (open.back().first >= walker.depth()) open.pop_back();
    if (walker.abbreviation().tag == Tag::subprogram) walker.skip_children();
    if (walker.abbreviation().tag == Tag::inlined_subroutine) add(walker.entry(), walker.depth());
  }
  return instances;
}

// A lambda, or a method of a local class. Its lines lie among those of another function.
bool is_nested(const Entry& instance) {
  const std::optional<dwarf::Inherited> name = dwarf::inherited(instance, At::name);
  if (!name) return false;
  if (name->owner.unit().string(name->value).starts_with("{closure")) return true;
  const dwarf::ScopeIndex& scopes = name->owner.unit().scope_index();
  std::optional<Entry> scope = scopes.parent(name->owner);
  while (scope && scope->tag() != Tag::subprogram) scope = scopes.parent(*scope);
  return scope.has_value();
}

enum class Nearness : std::uint8_t { not_entered, elsewhere, just_left, holds, just_entered };

Nearness nearness(const Instance& instance, Moment moment) {
  if (instance.start && instance.start->moment.address == moment.address &&
      instance.start->moment.view != Moment::last_view) {
    return instance.start->moment <= moment ? Nearness::just_entered : Nearness::not_entered;
  }
  Nearness result = Nearness::elsewhere;
  for (const dwarf::Range range : instance.ranges) {
    if (moment.address >= range.begin && moment.address < range.end) return Nearness::holds;
    if (moment.address == range.end) result = Nearness::just_left;
  }
  return result;
}

// Ranges say whose the instruction is, but gcc also puts statements of other instances at its
// address. So the line tells the function: the last that is declared before it. The address tells
// which of its instances.
std::size_t owner_of(const std::vector<Instance>& instances, Moment moment, SourceLine source) {
  std::size_t innermost = 0;
  std::optional<std::size_t> best;
  std::tuple<std::uint32_t, Nearness, Moment> best_rank;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    const Instance& instance = instances[i];
    const Nearness near = nearness(instance, moment);
    if (near == Nearness::holds) innermost = i;
    const SourceLine& declared = instance.declaration;
    if (declared.line > source.line || declared.file != source.file) continue;
    const bool has_started = instance.start && instance.start->moment <= moment;
    const std::tuple rank{declared.line, near, has_started ? instance.start->moment : Moment{}};
    if (best && rank < best_rank) continue;
    if (i != 0 && near < Nearness::holds && is_nested(instance.entry)) continue;
    best = i;
    best_rank = rank;
  }
  return best.value_or(innermost);
}

struct Row {
  Moment moment;
  SourceLine source;
  std::uint32_t column = 0;
  std::size_t order = 0;  // among the function's statements, wanted or not
};

struct Rows {
  std::vector<Row> wanted;
  // gcc, when it optimizes, gives each statement one row, and each copy of it another. Otherwise
  // a row says only that the line has changed.
  bool mark_statements = false;
};

Rows statement_rows(const Entry& function, const LineFilter& is_wanted) {
  Rows rows;
  std::size_t order = 0;
  const dwarf::Unit& unit = function.unit();
  const bool is_gcc = unit.producer().starts_with("GNU");
  for (const dwarf::Range range : dwarf::code_ranges(function)) {
    for_each_row(unit, range.begin, range.end, [&](const LineRow& row, std::uint32_t view) {
      rows.mark_statements |= is_gcc && view != 0 && !row.is_statement;
      if (!row.is_statement || row.line == 0) return;
      const SourceLine source{unit.line_program()->path(row.file), row.line};
      if (is_wanted(source))
        rows.wanted.push_back({{row.address, view}, source, row.column, order});
      ++order;
    });
  }
  return rows;
}

// The copies of the line's first statement. All statements of a macro have one column and so look
// like copies, but they follow each other with no other line between.
std::vector<Row> copies_among(std::vector<Row> rows) {
  const std::uint32_t column = std::ranges::min(rows, {}, &Row::column).column;
  std::erase_if(rows, [&](const Row& row) { return row.column != column; });
  const auto follow = [](const Row& one, const Row& next) { return next.order == one.order + 1; };
  if (column == 0 || std::ranges::adjacent_find(rows, follow) != rows.end()) rows.resize(1);
  // One probe fires once, however many copies share its address.
  const auto address = [](const Row& row) { return row.moment.address; };
  rows.erase(std::ranges::unique(rows, {}, address).begin(), rows.end());
  return rows;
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

std::vector<Statement> statements_of(const Entry& function, const LineFilter& is_wanted) {
  const Rows rows = statement_rows(function, is_wanted);
  bool has_wanted_call = false;
  for (dwarf::Walker walker(function); rows.wanted.empty() && !has_wanted_call && walker.next();) {
    has_wanted_call = walker.abbreviation().tag == Tag::inlined_subroutine &&
                      is_wanted(called_at(walker.entry()));
  }
  const SourceLine opening = declared_at(function);
  const bool opens_at_wanted = opening.line != 0 && is_wanted(opening);
  if (rows.wanted.empty() && !has_wanted_call && !opens_at_wanted) return {};

  const std::vector<Instance> instances = instances_within(function);
  std::map<std::tuple<std::size_t, std::uint32_t, std::string_view>, std::vector<Row>> by_line;
  for (const Row& row : rows.wanted) {
    const std::size_t owner = owner_of(instances, row.moment, row.source);
    by_line[{owner, row.source.line, row.source.file}].push_back(row);
  }
  // A line that starts with an inlined call may have no row, or only one after the call.
  for (const Instance& call : std::span(instances).subspan(1)) {
    const SourceLine source = called_at(call.entry);
    if (!call.start || source.line == 0 || !is_wanted(source)) continue;
    std::vector<Row>& known = by_line[{call.caller, source.line, source.file}];
    if (known.empty() || (!rows.mark_statements && call.start->moment < known.front().moment))
      known.insert(known.begin(), {call.start->moment, source});
  }

  // clang may give the line on which the function opens no row.
  if (const Instance& whole = instances.front(); whole.start && opens_at_wanted) {
    by_line.try_emplace({0, whole.declaration.line, whole.declaration.file},
                        std::vector{Row{whole.start->moment, whole.declaration}});
  }

  std::vector<Statement> statements;
  for (auto& [key, candidates] : by_line) {
    if (!rows.mark_statements) candidates.resize(1);
    for (const Row& row : copies_among(std::move(candidates)))
      statements.push_back({{row.moment, instances[std::get<0>(key)].entry}, row.source});
  }
  return statements;
}

}  // namespace dverg::probe
