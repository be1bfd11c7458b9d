#include "dwarf/variable_index.h"

#include <algorithm>

#include "base/parallel.h"
#include "dwarf/languages.h"
#include "dwarf/operation.h"

namespace dverg::dwarf {

std::optional<std::uint64_t> fixed_address(const Entry& variable) {
  const Unit& unit = variable.unit();
  Cursor expression(unit.region(), variable.value(At::location).bytes());
  if (expression.at_end()) return std::nullopt;
  const Operation operation = read_operation(expression, operand_sizes(unit.encoding()));
  if (!expression.at_end()) return std::nullopt;
  if (operation.op == Op::addrx) return unit.indexed_address(operation.first);
  return operation.op == Op::addr ? std::optional(operation.first) : std::nullopt;
}

bool is_thread_local(const Entry& variable) {
  Cursor expression(variable.unit().region(), variable.value(At::location).bytes());
  while (!expression.at_end()) {
    const Operation next = read_operation(expression, operand_sizes(variable.unit().encoding()));
    if (next.op == Op::form_tls_address) return true;
  }
  return false;
}

void VariableIndex::gather(const Unit& unit, std::vector<Variable>& found) {
  const bool is_c_unit = is_c(unit.language().value_or(Language::none));
  for (Walker walker(unit.root()); walker.next();) {
    const Abbreviation& abbreviation = walker.abbreviation();
    const Tag tag = abbreviation.tag;
    if (tag == Tag::variable) {
      if (const std::optional<std::uint64_t> address = fixed_address(walker.entry()))
        found.push_back({*address, &unit, walker.entry().offset_in_unit()});
    } else if (abbreviation.has_sibling &&
               (tag == Tag::enumeration_type || tag == Tag::subroutine_type ||
                tag == Tag::structure_type) &&
               is_c_unit) {
      walker.skip_children();
    }
  }
}

VariableIndex::VariableIndex(const Unit& unit) {
  unit.context().warnings().guard([&] { gather(unit, by_address_); });
  std::ranges::stable_sort(by_address_, {}, &Variable::address);
}

VariableIndex::VariableIndex(const File& file) {
  const auto slots = file.units();
  std::vector<std::vector<Variable>> by_unit(slots.size());
  parallel_for(slots.size(), file.context().threads(), [&](std::size_t index, unsigned) {
    if (slots[index]->header().is_type_unit()) return;
    file.context().warnings().guard([&] { gather(slots[index]->open().full(), by_unit[index]); });
  });
  for (const auto& some : by_unit) by_address_.insert(by_address_.end(), some.begin(), some.end());
  std::ranges::stable_sort(by_address_, {}, &Variable::address);
}

std::optional<Entry> VariableIndex::starting_at(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(by_address_, address, {}, &Variable::address);
  if (found == by_address_.end() || found->address != address) return std::nullopt;
  return found->unit->entry_at(found->offset);
}

std::vector<Entry> VariableIndex::last_starting_by(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(by_address_, address, {}, &Variable::address);
  std::vector<Entry> found;
  if (after == by_address_.begin()) return found;
  for (const Variable& variable :
       std::ranges::equal_range(by_address_, (after - 1)->address, {}, &Variable::address)) {
    found.push_back(variable.unit->entry_at(variable.offset));
  }
  return found;
}

}  // namespace dverg::dwarf
