#include "btf/kernel_arguments.h"

#include <functional>
#include <optional>

#include "dwarf/declarations.h"
#include "dwarf/location_list.h"
#include "dwarf/operation.h"
#include "dwarf/traits.h"

namespace dverg::btf {
namespace {

using dwarf::Op;

// The register that holds the whole value, or held it when the function was entered.
std::optional<std::uint64_t> register_of(Cursor expression, dwarf::OperandSizes sizes) {
  if (expression.at_end()) return std::nullopt;
  dwarf::Operation operation = read_operation(expression, sizes);
  if (operation.op == Op::entry_value && !expression.at_end() && !operation.block.empty()) {
    if (read_operation(expression, sizes).op != Op::stack_value) return std::nullopt;
    Cursor inner(expression.region(), operation.block);
    operation = read_operation(inner, sizes);
  }
  return operation.op == Op::regx && expression.at_end() ? std::optional(operation.first)
                                                         : std::nullopt;
}

enum class Whereabouts : std::uint8_t { expected, other_register, no_register };

// A list may start after the prologue has moved the value, so any of its ranges will do.
Whereabouts find(const dwarf::Entry& parameter, std::uint8_t expected) {
  Whereabouts result = Whereabouts::no_register;
  for (const dwarf::LocationRange& range : dwarf::read_locations(parameter)) {
    const std::optional number =
        register_of(range.expression, operand_sizes(parameter.unit().encoding()));
    if (number == expected) return Whereabouts::expected;
    if (number) result = Whereabouts::other_register;
  }
  return result;
}

}  // namespace

bool has_moved_arguments(const dwarf::Entry& function, std::span<const std::uint8_t> registers) {
  std::size_t position = 0;
  const std::uint8_t* last_origin = nullptr;
  bool lacks_some = false;
  for (dwarf::Walker walker(function); walker.next(); walker.skip_children()) {
    if (walker.abbreviation().tag != dverg::Tag::formal_parameter) continue;
    const dwarf::Entry parameter = walker.entry();
    // gcc lists the parameters that a clone has lost after the others.
    if (const dwarf::Value link = parameter.value(At::abstract_origin)) {
      const std::optional origin = parameter.unit().reference(link);
      if (origin && std::less()(origin->identity(), last_origin)) return true;
      if (origin) last_origin = origin->identity();
    }
    if (position == registers.size()) continue;
    const Whereabouts found = find(parameter, registers[position++]);
    if (found == Whereabouts::other_register) return true;
    lacks_some |= found == Whereabouts::no_register;
  }
  return lacks_some && dwarf::has_own_convention(function);
}

}  // namespace dverg::btf
