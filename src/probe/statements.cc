#include "probe/statements.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "module/function_flow.h"
#include "probe/instances.h"
#include "probe/passes.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;

bool has_wanted_line(const FunctionRows& rows, const LineFilter& is_wanted) {
  if (std::ranges::any_of(rows.rows(), is_wanted, &Row::source)) return true;
  for (dwarf::Walker walker(rows.function()); walker.next();) {
    if (walker.abbreviation().tag == Tag::inlined_subroutine &&
        is_wanted(called_at(walker.entry()))) {
      return true;
    }
  }
  const SourceLine opening = declared_at(rows.function());
  return opening.line != 0 && is_wanted(opening);
}

}  // namespace

std::vector<Statement> statements_of(const module::Module& module, const Entry& function,
                                     const LineFilter& is_wanted) {
  const FunctionRows rows(function);
  if (!has_wanted_line(rows, is_wanted)) return {};
  const std::optional<code::FlowGraph> graph = module.flow().of(function);
  const Passes passes(rows, graph ? &*graph : nullptr);
  const std::span instances = rows.instances();

  std::map<std::tuple<std::size_t, std::uint32_t, std::string_view>, std::vector<Row>> by_line;
  for (const Row& row : rows.rows()) {
    if (is_wanted(row.source))
      by_line[{rows.owner(row), row.source.line, row.source.file}].push_back(row);
  }
  // A line that starts with an inlined call may have no row, or only one after the call.
  for (std::size_t index = 1; index < instances.size(); ++index) {
    const Instance& call = instances[index];
    const SourceLine source = called_at(call.entry);
    if (!call.start || source.line == 0 || !is_wanted(source)) continue;
    std::vector<Row>& known = by_line[{call.caller, source.line, source.file}];
    if (!known.empty() && rows.marking() == Marking::statements) continue;
    // The copies of one call share a column that no row has.
    const auto column = static_cast<std::uint32_t>(~index);
    for (const Start& start : passes.of_call(index))
      known.push_back({start.row.moment, source, column});
    std::ranges::stable_sort(known, {}, &Row::moment);
  }

  // clang may give the line on which the function opens no row.
  const Instance& whole = instances.front();
  if (whole.start && whole.declaration.line != 0 && is_wanted(whole.declaration)) {
    by_line.try_emplace({0, whole.declaration.line, whole.declaration.file},
                        std::vector{Row{whole.start->moment, whole.declaration}});
  }

  std::vector<Statement> statements;
  for (auto& [key, candidates] : by_line) {
    const Instance& instance = instances[std::get<0>(key)];
    for (auto [row, miscount] : passes.of_line(std::get<0>(key), std::move(candidates))) {
      if (&instance == &whole && whole.start && row.moment == whole.start->moment &&
          row.source.line == whole.declaration.line &&
          is_loop_head(graph ? &*graph : nullptr, row.moment.address)) {
        miscount = Miscount::loop_head;
      }
      statements.push_back({{row.moment, instance.entry}, row.source, miscount});
    }
  }
  return statements;
}

std::vector<Statement> entries_of(const module::Module& module, const Entry& function,
                                  std::span<const Entry> instances) {
  const FunctionRows rows(function);
  const std::optional<code::FlowGraph> graph = module.flow().of(function);
  const Passes passes(rows, graph ? &*graph : nullptr);
  std::vector<Statement> entries;
  for (std::size_t index = 0; index < rows.instances().size(); ++index) {
    const Instance& instance = rows.instances()[index];
    if (!instance.start || std::ranges::count(instances, instance.entry) == 0) continue;
    for (const auto& [row, miscount] : passes.of_call(index))
      entries.push_back({{row.moment, instance.entry}, instance.declaration, miscount});
  }
  return entries;
}

}  // namespace dverg::probe
