#include "probe/function_rows.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "dwarf/declarations.h"
#include "dwarf/line_index.h"
#include "dwarf/scope_index.h"
#include "probe/instances.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;
using dwarf::Moment;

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
std::size_t owner_of(std::span<const Instance> instances, Moment moment, SourceLine source) {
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

bool marks_effects(const Entry& function) {
  constexpr std::string_view name = "clang version ";
  const std::string_view producer = function.unit().producer();
  const std::size_t at = producer.find(name);
  if (at == std::string_view::npos) return false;
  unsigned version = 0;
  std::from_chars(producer.begin() + at + name.size(), producer.end(), version);
  // It lists the calls only when it optimizes.
  return version >= 22 &&
         (function.value(At::call_all_calls) || function.value(At::GNU_all_call_sites));
}

}  // namespace

FunctionRows::FunctionRows(const Entry& function) : function_(function) {
  const dwarf::Unit& unit = function.unit();
  const bool is_gcc = unit.producer().starts_with("GNU");
  if (marks_effects(function)) marking_ = Marking::effects;
  for (const dwarf::Range range : dwarf::code_ranges(function)) {
    for_each_row(unit, range.begin, range.end, [&](const LineRow& row, std::uint32_t view) {
      if (is_gcc && view != 0 && !row.is_statement) marking_ = Marking::statements;
      if (!row.is_statement || row.line == 0) return;
      rows_.push_back(
          {{row.address, view}, {unit.line_program()->path(row.file), row.line}, row.column});
    });
  }
  if (!std::ranges::is_sorted(rows_, {}, &Row::moment))
    std::ranges::stable_sort(rows_, {}, &Row::moment);
}

std::span<const Instance> FunctionRows::instances() const {
  if (instances_.empty()) instances_ = instances_within(function_);
  return instances_;
}

std::size_t FunctionRows::owner(const Row& row) const {
  owners_.resize(rows_.size());
  std::optional<std::size_t>& known = owners_[static_cast<std::size_t>(&row - rows_.data())];
  if (!known) known = owner_of(instances(), row.moment, row.source);
  return *known;
}

bool FunctionRows::encloses(std::size_t outer, std::size_t inner) const {
  while (inner > outer) inner = instances()[inner].caller;
  return inner == outer;
}

}  // namespace dverg::probe
