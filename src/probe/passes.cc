#include "probe/passes.h"

#include <algorithm>
#include <ranges>

#include "base/hash_map.h"
#include "dwarf/declarations.h"
#include "dwarf/operation.h"
#include "module/function_flow.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;
using dwarf::Moment;

bool nowhere(const Row& /*row*/) { return false; }

void note(Start& site, Miscount miscount) {
  if (site.miscount == Miscount::none) site.miscount = miscount;
}

std::span<const Row> between(std::span<const Row> rows, Moment begin, Moment end) {
  const auto first = std::ranges::lower_bound(rows, begin, {}, &Row::moment);
  return {first, std::ranges::lower_bound(first, rows.end(), end, {}, &Row::moment)};
}

// A value that is a constant, or depends on one register only.
struct Formula {
  std::optional<std::uint64_t> input;
  Bytes text;
};

std::optional<Formula> formula_at(const Entry& variable, std::uint64_t address) {
  using dwarf::Op;
  for (const dwarf::LocationRange& range : dwarf::read_locations(variable)) {
    if (!range.holds({address})) continue;
    Cursor cursor = range.expression;
    Formula formula{.input = {}, .text = {cursor.position(), cursor.remaining()}};
    Op last = Op::nop;
    while (!cursor.at_end()) {
      const dwarf::Operation operation =
          dwarf::read_operation(cursor, dwarf::operand_sizes(variable.unit().encoding()));
      last = operation.op;
      if (last == Op::regx || last == Op::bregx) {
        if (formula.input) return std::nullopt;
        formula.input = operation.first;
      } else if (last == Op::entry_value || last == Op::fbreg || last == Op::deref ||
                 last == Op::deref_size) {
        return std::nullopt;
      }
    }
    return last == Op::regx || last == Op::stack_value ? std::optional(formula) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool is_loop_head(const code::FlowGraph* graph, std::uint64_t address) {
  const std::optional index = graph != nullptr ? graph->index_of(address) : std::nullopt;
  if (!index) return false;
  const code::BlockId id = graph->block_of(*index);
  const code::Block& block = graph->blocks()[id];
  const std::span order = graph->reverse_postorder();
  const std::span from_here(std::ranges::find(order, id), order.end());
  return block.first == *index &&
         std::ranges::find_first_of(from_here, block.predecessors) != from_here.end();
}

bool is_loop_head(const module::Module& module, std::uint64_t address) {
  const std::optional<code::FlowGraph> graph = module.flow().at(address);
  return is_loop_head(graph ? &*graph : nullptr, address);
}

std::vector<Start> Passes::of_line(std::size_t instance, std::vector<Row> candidates) const {
  if (!is_decoded(candidates)) return choose_without_code(std::move(candidates));
  const SourceLine line = candidates.front().source;
  const auto on_other_line = [&](const Row& row) {
    const std::size_t owner = rows_->owner(row);
    return owner == instance ? row.source.line != line.line : rows_->encloses(owner, instance);
  };
  const auto on_earlier_line = [&](const Row& row) {
    return on_other_line(row) && (rows_->owner(row) != instance || row.source.line < line.line);
  };
  const auto is_branch = [&](const Row& row) {
    return graph_->instructions()[index_at(row.moment.address)].flow == code::Flow::branch;
  };
  // A loop's body lies within the pass over its head, so only an earlier line ends that. gcc puts
  // one before each copy of a body, and clang gives the branch of a head a row of its own.
  const bool is_gcc = rows_->marking() == Marking::statements;
  const bool may_head_loop =
      candidates.size() > 1 && (is_gcc || (rows_->marking() == Marking::effects &&
                                           std::ranges::any_of(candidates, is_branch)));

  std::vector<Start> sites =
      choose(std::move(candidates),
             {may_head_loop ? RowTest(on_earlier_line) : on_other_line, on_earlier_line, instance});
  for (Start& site : sites) {
    const std::uint64_t address = site.row.moment.address;
    // If all that is left of a loop's head is its test and its step, they run on each pass.
    const bool may_lack_start = may_head_loop && (is_gcc || is_loop_head(graph_, address));
    if (loops_at(address, on_other_line) ||
        (may_lack_start && look_back(site.row, {&site, 1}, on_earlier_line).itself)) {
      note(site, Miscount::loop_head);
    }
    if (is_gcc && may_precede_label(site.row, instance)) note(site, Miscount::join);
    if (is_vectorized(address)) note(site, Miscount::vectorized);
  }
  return sites;
}

std::vector<Start> Passes::of_call(std::size_t instance) const {
  const Instance& call = rows_->instances()[instance];
  const Row stated{call.start.value().moment, call.declaration};
  std::vector<Start> sites{{stated}};
  if (!is_decoded({&stated, 1})) return sites;
  const auto in_caller = [&](const Row& row) {
    return instance != 0 && rows_->encloses(rows_->owner(row), call.caller);
  };

  std::vector<Row> candidates;
  if (instance != 0 && rows_->marking() == Marking::statements) {
    // Each copy of the entry has a row at the function's name.
    const std::span marks = between(rows_->rows(), stated.moment, {stated.moment.address});
    if (!marks.empty() && marks.front().source.line == stated.source.line) {
      const Row& mark = marks.front();
      candidates.push_back({stated.moment, mark.source, mark.column});
      std::ranges::copy_if(rows_->rows(), std::back_inserter(candidates), [&](const Row& row) {
        return row.column == mark.column && row.source.line == mark.source.line &&
               row.source.file == mark.source.file && row.moment.address != mark.moment.address &&
               rows_->owner(row) == instance;
      });
    }
  } else if (instance != 0 && rows_->marking() == Marking::effects) {
    for (const dwarf::Range range : call.ranges) {
      std::ranges::copy(between(rows_->rows(), {range.begin, 0}, {range.end, 0}),
                        std::back_inserter(candidates));
    }
  }
  if (!candidates.empty() && is_decoded(candidates)) {
    sites = choose(std::move(candidates), {in_caller, nowhere, call.caller});
  }
  if (rows_->marking() == Marking::effects) {
    // The stated entry may be padding, or code that was moved out of a loop.
    Row& first = sites.front().row;
    if (block_at(first.moment.address) == block_at(stated.moment.address)) first = stated;
    if (sites.size() == 1 && !look_back(first, sites, nowhere).itself) first = stated;
  }
  for (Start& site : sites) {
    if (loops_at(site.row.moment.address, in_caller)) note(site, Miscount::loop_head);
  }
  return sites;
}

std::vector<Start> Passes::choose(std::vector<Row> candidates, const Bounds& bounds) const {
  if (candidates.size() == 1) return {{candidates.front()}};
  if (ranks_.empty()) {
    ranks_.assign(graph_->blocks().size(), ~std::uint32_t{0});
    std::uint32_t rank = 0;
    for (const code::BlockId block : graph_->reverse_postorder()) ranks_[block] = rank++;
  }
  std::ranges::stable_sort(candidates, {}, [&](const Row& row) {
    return std::pair(ranks_[block_at(row.moment.address)], row.moment);
  });
  const Row first = candidates.front();
  std::vector<Start> sites{{first}};
  const auto follows_site = [&](const Row& row) {
    if (rows_->marking() == Marking::lines) return look_back(row, sites, nowhere).site;
    const bool is_copy = row.column == first.column && row.source.line == first.source.line;
    if (is_fragment(row, sites, bounds)) return true;
    if (!is_copy) return look_back(row, sites, bounds.after_other).site;
    return look_back(row, sites, bounds.after_copy, bounds.counter_scope).site;
  };

  std::vector<Row> dropped;
  for (const Row& row : std::span(candidates).subspan(1)) {
    if (!graph_->blocks()[block_at(row.moment.address)].is_reachable) continue;
    const auto twin = std::ranges::find(sites, row.moment.address,
                                        [](const Start& site) { return site.row.moment.address; });
    if (follows_site(row)) {
      dropped.push_back(row);
    } else if (twin != sites.end()) {
      note(*twin, Miscount::merged);  // one probe fires once, however many copies share its address
    } else {
      sites.push_back({row});
    }
  }
  // What follows a loop may have come before the loop's body in that order.
  for (std::size_t index = sites.size(); index-- > 1;) {
    if (!follows_site(sites[index].row)) continue;
    dropped.push_back(sites[index].row);
    sites.erase(sites.begin() + static_cast<std::ptrdiff_t>(index));
  }
  for (const Row& row : dropped) {
    if (sites.front().miscount == Miscount::none) note(sites.front(), loss_of(row, sites, bounds));
  }
  return sites;
}

// clang mingles the instructions of several lines, and starts a row wherever a line resumes. That
// looks like the next copy of an unrolled loop's line, but a copy begins as the others do.
bool Passes::is_fragment(const Row& row, std::span<const Start> sites, const Bounds& bounds) const {
  if (rows_->marking() != Marking::effects) return false;
  const auto begins_alike = [&](const Start& site) {
    const code::Instruction& one = graph_->instructions()[index_at(site.row.moment.address)];
    const code::Instruction& other = graph_->instructions()[index_at(row.moment.address)];
    return site.row.moment != row.moment && site.row.column == row.column &&
           one.operation == other.operation && one.flow == other.flow &&
           one.source.kind == other.source.kind;
  };
  const Start alone{row};
  return std::ranges::none_of(sites, begins_alike) &&
         !look_back(row, {&alone, 1}, nowhere).itself &&
         look_back(row, sites, nowhere, bounds.counter_scope).site;
}

// Whether a row without a site may begin passes that no site sees.
Miscount Passes::loss_of(const Row& dropped, const std::vector<Start>& sites,
                         const Bounds& bounds) const {
  const Row& first = sites.front().row;
  const bool is_copy = dropped.column == first.column && dropped.source.line == first.source.line;
  if (rows_->marking() == Marking::effects && is_copy &&
      std::ranges::any_of(sites, [&](const Start& site) {
        return block_at(site.row.moment.address) == block_at(dropped.moment.address);
      })) {
    return Miscount::repeated;
  }
  if (!look_back(dropped, sites, bounds.after_other).outside) return Miscount::none;
  if (rows_->marking() != Marking::lines && is_copy) return Miscount::merged;
  // The line is in a loop, and its site is in code that was moved out of that.
  std::vector<Start> all = sites;
  all.push_back({dropped});
  return look_back(dropped, all, nowhere).itself ? Miscount::merged : Miscount::none;
}

// What comes first on each way back from the row.
Passes::Origins Passes::look_back(const Row& from, std::span<const Start> sites,
                                  const RowTest& is_outside,
                                  std::optional<std::size_t> counter_scope) const {
  Origins origins;
  HashSet<code::BlockId> seen;
  std::vector<std::pair<code::BlockId, Moment>> pending{
      {block_at(from.moment.address), from.moment}};
  const auto follow = [&](code::BlockId before) {
    const std::uint64_t after = graph_->instructions(graph_->blocks()[before]).back().end();
    if (seen.insert(before).second) pending.push_back({before, {after, 0}});
  };
  while (!pending.empty()) {
    const auto [id, end] = pending.back();
    pending.pop_back();
    const code::Block& block = graph_->blocks()[id];
    Moment begin{graph_->instructions(block).front().address, 0};
    bool has_site = false;
    for (const Start& site : sites) {
      if (site.row.moment < begin || site.row.moment >= end) continue;
      begin = site.row.moment;
      has_site = true;
    }
    if (end == from.moment && rows_->marking() == Marking::statements && !ranks_.empty() &&
        may_hold_label(end.address)) {
      // A jump may pass over the rows at this address, and so over the end of the last pass.
      for (const code::BlockId before : block.predecessors) {
        if (before + 1 != id && ranks_[before] < ranks_[id]) follow(before);
      }
    }
    if (std::ranges::any_of(between(rows_->rows(), begin, end) | std::views::reverse, is_outside) ||
        (has_site && counter_scope && end == from.moment &&
         counter_steps(begin.address, from, *counter_scope))) {
      origins.outside = true;
    } else if (has_site) {
      (begin == from.moment ? origins.itself : origins.site) = true;
    } else {
      origins.outside |= id == graph_->entry();
      std::ranges::for_each(block.predecessors, follow);
    }
  }
  return origins;
}

// Rows at the address itself do not count, as they may stand before its label.
bool Passes::loops_at(std::uint64_t address, const RowTest& is_outside) const {
  const code::BlockId id = block_at(address);
  const code::Block& block = graph_->blocks()[id];
  if (graph_->instructions(block).front().address != address ||
      block.predecessors.size() < (id == graph_->entry() ? 1U : 2U)) {
    return false;
  }
  const Start head{{.moment = {address, 0}, .source = {}}};
  return look_back(head.row, {&head, 1},
                   [&](const Row& row) { return row.moment.address != address && is_outside(row); })
      .itself;
}

// clang leaves no row between the copies of an unrolled loop's only line, and so they look like the
// statements of a macro. But the variable of a `for` changes between them.
bool Passes::counter_steps(std::uint64_t from, const Row& to, std::size_t instance) const {
  if (rows_->marking() != Marking::effects) return false;
  code::RegisterSet written = 0;
  for (std::uint32_t index = index_at(from); index < index_at(to.moment.address); ++index) {
    const code::Instruction& instruction = graph_->instructions()[index];
    written |= instruction.written;
    if (!graph_->decoder().describes_data) written = ~code::RegisterSet{0};
  }
  bool steps = false;
  const variables::Scopes scopes({to.moment, rows_->instances()[instance].entry});
  for (const Entry& scope : scopes.outermost_first()) {
    if (scope.tag() != Tag::lexical_block) continue;
    for_each_child(scope, [&](const Entry& variable) {
      if (steps || variable.tag() != Tag::variable) return;
      const std::optional<Formula> before = formula_at(variable, from);
      const std::optional<Formula> after = formula_at(variable, to.moment.address);
      steps = before && after && before->input == after->input &&
              !std::ranges::equal(before->text, after->text) &&
              (!before->input ||
               (written & code::only(static_cast<code::Register>(*before->input))) == 0) &&
              dwarf::declaration_line(variable).value_or(to.source).line != to.source.line;
    });
  }
  return steps;
}

// Whether rows at the address may stand before its label, on the way of only those who fall
// through.
bool Passes::may_hold_label(std::uint64_t address) const {
  const std::uint32_t index = index_at(address);
  const code::BlockId id = graph_->block_of(index);
  const code::Block& block = graph_->blocks()[id];
  if (block.first != index || block.predecessors.size() < 2 ||
      std::ranges::find(block.predecessors, id - 1) == block.predecessors.end()) {
    return false;
  }
  // Before the label, it would have the address of the padding.
  const code::Instruction& before = graph_->instructions()[index - 1];
  return before.operation != code::Operation::nothing && before.flow != code::Flow::jump;
}

// A statement without code has the address of what follows it. If that has a label, nothing tells
// on which side of it the statement stands.
bool Passes::may_precede_label(const Row& row, std::size_t instance) const {
  const std::uint64_t address = row.moment.address;
  if (!may_hold_label(address)) return false;
  return std::ranges::any_of(between(rows_->rows(), row.moment, {address}), [&](const Row& next) {
    const std::size_t owner = rows_->owner(next);
    return owner == instance ? next.source.line != row.source.line
                             : rows_->encloses(owner, instance);
  });
}

// A loop of one block that stores whole vectors, or computes with them.
bool Passes::is_vectorized(std::uint64_t address) const {
  const code::BlockId id = block_at(address);
  const code::Block& block = graph_->blocks()[id];
  const auto instructions = graph_->instructions(block);
  const auto moves_vector = [](const code::Instruction& instruction) {
    return instruction.memory[0].size >= 16 && instruction.memory[0].base != code::no_register &&
           !instruction.accesses().empty();
  };
  return std::ranges::count(block.successors, id) != 0 &&
         std::ranges::any_of(instructions, moves_vector) &&
         std::ranges::none_of(instructions, &code::Instruction::is_call);
}

// Only gcc tells copies, by the column of the line's first statement. All statements of a macro
// have one column too, but they follow each other with no other line between.
std::vector<Start> Passes::choose_without_code(std::vector<Row> candidates) const {
  if (rows_->marking() != Marking::statements) return {{candidates.front()}};
  const std::uint32_t column = std::ranges::min(candidates, {}, &Row::column).column;
  std::erase_if(candidates, [&](const Row& row) { return row.column != column; });
  const auto follow = [&](const Row& one, const Row& next) {
    return between(rows_->rows(), one.moment, next.moment).size() == 1;
  };
  if (column == 0 || std::ranges::adjacent_find(candidates, follow) != candidates.end())
    candidates.resize(1);
  std::vector<Start> sites;
  for (const Row& row : candidates) {
    if (sites.empty() || sites.back().row.moment.address != row.moment.address)
      sites.push_back({row});
  }
  return sites;
}

bool Passes::is_decoded(std::span<const Row> rows) const {
  return graph_ != nullptr && std::ranges::all_of(rows, [&](const Row& row) {
           return graph_->index_of(row.moment.address).has_value();
         });
}

std::uint32_t Passes::index_at(std::uint64_t address) const {
  return graph_->index_of(address).value_or(0);
}

code::BlockId Passes::block_at(std::uint64_t address) const {
  return graph_->block_of(index_at(address));
}

}  // namespace dverg::probe
