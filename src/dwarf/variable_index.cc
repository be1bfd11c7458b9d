#include "dwarf/variable_index.h"

#include <algorithm>

#include "base/parallel.h"

namespace dverg::dwarf {
namespace {

std::optional<std::uint64_t> fixed_address(const Entry& variable) {
  constexpr std::uint8_t op_addr = 0x03;
  constexpr std::uint8_t op_addrx = 0xa1;
  constexpr std::uint8_t op_gnu_addr_index = 0xfb;
  const Unit& unit = variable.unit();
  Cursor expression(unit.region(), variable.value(At::location).bytes());
  if (expression.at_end()) return std::nullopt;
  const std::uint8_t operation = expression.u8();
  std::uint64_t address = 0;
  if (operation == op_addr) {
    address = expression.number(unit.encoding().address_size);
  } else if (operation == op_addrx || operation == op_gnu_addr_index) {
    address = unit.indexed_address(expression.uleb());
  } else {
    return std::nullopt;
  }
  return expression.at_end() ? std::optional(address) : std::nullopt;
}

}  // namespace

VariableIndex::VariableIndex(const File& file) {
  const auto slots = file.units();
  std::vector<std::vector<Variable>> by_unit(slots.size());
  parallel_for(slots.size(), file.context().threads(), [&](std::size_t index, unsigned) {
    if (slots[index]->header().is_type_unit()) return;
    file.context().warnings().guard([&] {
      const Unit& unit = slots[index]->open().full();
      for (Walker walker(unit.root()); walker.next();) {
        if (walker.abbreviation().tag != Tag::variable) continue;
        if (const std::optional<std::uint64_t> address = fixed_address(walker.entry())) {
          by_unit[index].push_back({*address, &unit, walker.entry().offset_in_unit()});
        }
      }
    });
  });
  for (const auto& some : by_unit) by_address_.insert(by_address_.end(), some.begin(), some.end());
  std::ranges::stable_sort(by_address_, {}, &Variable::address);
}

std::optional<Entry> VariableIndex::starting_at(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(by_address_, address, {}, &Variable::address);
  if (found == by_address_.end() || found->address != address) return std::nullopt;
  return found->unit->entry_at(found->offset);
}

}  // namespace dverg::dwarf
