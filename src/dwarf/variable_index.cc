#include "dwarf/variable_index.h"

#include <algorithm>
#include <iterator>

#include "base/parallel.h"
#include "dwarf/languages.h"
#include "dwarf/operation.h"

namespace dverg::dwarf {
namespace {

struct Place {
  std::uint64_t address;
  bool is_thread_local;
};

std::optional<Place> fixed_place(const Unit& unit, const Value& location) {
  Cursor expression(unit.region(), location.bytes());
  if (expression.at_end()) return std::nullopt;
  const OperandSizes sizes = operand_sizes(unit.encoding());
  const Operation first = read_operation(expression, sizes);
  const bool is_address = first.op == Op::addr || first.op == Op::addrx;
  if (!is_address && first.op != Op::constu && first.op != Op::constx) return std::nullopt;
  const bool is_local = !expression.at_end();
  if (is_local ? read_operation(expression, sizes).op != Op::form_tls_address : !is_address)
    return std::nullopt;
  if (!expression.at_end()) return std::nullopt;
  const bool is_indexed = first.op == Op::addrx || first.op == Op::constx;
  const std::uint64_t number = is_indexed ? unit.indexed_address(first.first) : first.first;
  // An offset is relocated in 32 bits, even where it has room for more.
  return Place{is_local ? static_cast<std::uint32_t>(number) : number, is_local};
}

using Variables = std::span<const VariableIndex::Variable>;

Variables last_by(Variables all, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(all, address, {}, &VariableIndex::Variable::address);
  if (after == all.begin()) return {};
  return std::ranges::equal_range(all, after[-1].address, {}, &VariableIndex::Variable::address);
}

}  // namespace

std::optional<std::uint64_t> fixed_address(const Entry& variable) {
  const std::optional<Place> place = fixed_place(variable.unit(), variable.value(At::location));
  return place && !place->is_thread_local ? std::optional(place->address) : std::nullopt;
}

bool is_thread_local(const Entry& variable) {
  Cursor expression(variable.unit().region(), variable.value(At::location).bytes());
  while (!expression.at_end()) {
    const Operation next = read_operation(expression, operand_sizes(variable.unit().encoding()));
    if (next.op == Op::form_tls_address) return true;
  }
  return false;
}

void VariableIndex::gather(const Unit& unit) {
  const bool is_c_unit = is_c(unit.language().value_or(Language::none));
  for (Walker walker(unit.root()); walker.next();) {
    const Abbreviation& abbreviation = walker.abbreviation();
    const Tag tag = abbreviation.tag;
    if (tag == Tag::variable) {
      // Most are locals, whose location is a list or missing.
      if (std::ranges::none_of(abbreviation.attributes(), [](const AttributeSpec& spec) {
            return spec.name == At::location && spec.form != Form::sec_offset;
          }))
        continue;
      if (const std::optional<Place> place =
              fixed_place(unit, walker.entry().value(At::location))) {
        (place->is_thread_local ? thread_locals_ : by_address_)
            .push_back({place->address, &unit, walker.entry().offset_in_unit()});
      }
    } else if (abbreviation.has_sibling &&
               (tag == Tag::enumeration_type || tag == Tag::subroutine_type ||
                tag == Tag::structure_type) &&
               is_c_unit) {
      walker.skip_children();
    }
  }
}

void VariableIndex::sort() {
  std::ranges::stable_sort(by_address_, {}, &Variable::address);
  std::ranges::stable_sort(thread_locals_, {}, &Variable::address);
}

VariableIndex::VariableIndex(const Unit& unit) {
  unit.context().warnings().guard([&] { gather(unit); });
  sort();
}

VariableIndex::VariableIndex(const File& file) {
  const auto slots = file.units();
  std::vector<VariableIndex> by_unit(slots.size(), VariableIndex());
  parallel_for(slots.size(), file.context().threads(), [&](std::size_t index, unsigned) {
    if (slots[index]->header().is_type_unit()) return;
    file.context().warnings().guard([&] { by_unit[index].gather(slots[index]->open().full()); });
  });
  for (const VariableIndex& some : by_unit) {
    std::ranges::copy(some.by_address_, std::back_inserter(by_address_));
    std::ranges::copy(some.thread_locals_, std::back_inserter(thread_locals_));
  }
  sort();
}

std::optional<Entry> VariableIndex::starting_at(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(by_address_, address, {}, &Variable::address);
  if (found == by_address_.end() || found->address != address) return std::nullopt;
  return found->entry();
}

Variables VariableIndex::last_starting_by(std::uint64_t address) const {
  return last_by(by_address_, address);
}

Variables VariableIndex::last_thread_local_by(std::uint64_t offset) const {
  return last_by(thread_locals_, offset);
}

}  // namespace dverg::dwarf
