#include "dwarf/expression_text.h"

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace dverg::dwarf {
namespace {

struct Spelling {
  Op op;
  std::string_view name;
  // A letter for each: u unsigned, s signed, x hexadecimal, r a register, B the block.
  std::string_view operands{};
};

constexpr Spelling spellings[] = {
    {Op::addr, "addr", "x"},
    {Op::deref, "deref"},
    {Op::dup, "dup"},
    {Op::drop, "drop"},
    {Op::over, "over"},
    {Op::pick, "pick", "u"},
    {Op::swap, "swap"},
    {Op::rot, "rot"},
    {Op::xderef, "xderef"},
    {Op::abs, "abs"},
    {Op::and_, "and"},
    {Op::div, "div"},
    {Op::minus, "minus"},
    {Op::mod, "mod"},
    {Op::mul, "mul"},
    {Op::neg, "neg"},
    {Op::not_, "not"},
    {Op::or_, "or"},
    {Op::plus, "plus"},
    {Op::plus_uconst, "plus_uconst", "u"},
    {Op::shl, "shl"},
    {Op::shr, "shr"},
    {Op::shra, "shra"},
    {Op::xor_, "xor"},
    {Op::bra, "bra", "s"},
    {Op::eq, "eq"},
    {Op::ge, "ge"},
    {Op::gt, "gt"},
    {Op::le, "le"},
    {Op::lt, "lt"},
    {Op::ne, "ne"},
    {Op::skip, "skip", "s"},
    {Op::regx, "regx", "r"},
    {Op::fbreg, "fbreg", "s"},
    {Op::piece, "piece", "u"},
    {Op::deref_size, "deref_size", "u"},
    {Op::xderef_size, "xderef_size", "u"},
    {Op::nop, "nop"},
    {Op::push_object_address, "push_object_address"},
    {Op::call2, "call2", "x"},
    {Op::call4, "call4", "x"},
    {Op::call_ref, "call_ref", "x"},
    {Op::form_tls_address, "form_tls_address"},
    {Op::call_frame_cfa, "call_frame_cfa"},
    {Op::bit_piece, "bit_piece", "uu"},
    {Op::implicit_value, "implicit_value", "B"},
    {Op::stack_value, "stack_value"},
    {Op::implicit_pointer, "implicit_pointer", "xs"},
    {Op::addrx, "addrx", "u"},
    {Op::constx, "constx", "u"},
    {Op::entry_value, "entry_value", "B"},
    {Op::const_type, "const_type", "xB"},
    {Op::regval_type, "regval_type", "rx"},
    {Op::deref_type, "deref_type", "ux"},
    {Op::xderef_type, "xderef_type", "ux"},
    {Op::convert, "convert", "x"},
    {Op::reinterpret, "reinterpret", "x"},
    {Op::uninitialized, "uninitialized"},
    {Op::parameter_ref, "parameter_ref", "x"},
    {Op::variable_value, "variable_value", "x"},
};

void add_operation(Text& text, const Operation& operation,
                   std::span<const std::string_view> register_names) {
  if (operation.op == Op::constu) {
    text.decimal(static_cast<std::int64_t>(operation.first));
    return;
  }
  if (operation.op == Op::bregx) {
    const auto offset = static_cast<std::int64_t>(operation.second);
    text.add(spell_register(operation.first, register_names));
    text.add(offset < 0 ? "" : "+").decimal(offset);
    return;
  }
  const Spelling& spelling = *std::ranges::find(spellings, operation.op, &Spelling::op);
  text.add(spelling.name);
  std::uint64_t next = operation.first;
  for (const char letter : spelling.operands) {
    const std::uint64_t value = std::exchange(next, operation.second);
    text.add(' ');
    if (letter == 'u') text.decimal(value);
    if (letter == 's') text.decimal(static_cast<std::int64_t>(value));
    if (letter == 'x') text.hex(value);
    if (letter == 'r') text.add(spell_register(value, register_names));
    if (letter == 'B') text.add('[').add(to_hex(operation.block)).add(']');
  }
}

}  // namespace

std::string spell_register(std::uint64_t number, std::span<const std::string_view> names) {
  return number < names.size() ? std::string(names[number]) : format("reg{}", number);
}

std::string spell_expression(Cursor expression, OperandSizes sizes,
                             std::span<const std::string_view> register_names) {
  Text text;
  while (!expression.at_end()) {
    if (text.size() != 0) text.add("; ");
    add_operation(text, read_operation(expression, sizes), register_names);
  }
  return std::string(text.view());
}

}  // namespace dverg::dwarf
