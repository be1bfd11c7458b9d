#include "probe/marker_arguments.h"

#include <algorithm>
#include <bit>

#include "base/format.h"
#include "probe/argument.h"

namespace dverg::probe {
namespace {

using variables::Term;
constexpr std::size_t npos = std::string_view::npos;

Term unreadable(std::string_view operand) {
  return Term::unknown(format("at '{}', which a probe cannot read", operand));
}

std::optional<std::uint64_t> parse_integer(std::string_view text) {
  if (text.starts_with('#')) text.remove_prefix(1);
  if (!text.starts_with('-')) return parse_unsigned(text);
  const std::optional number = parse_unsigned(text.substr(1));
  return number ? std::optional(-*number) : number;
}

Term register_named(const Target& target, std::string_view name) {
  const std::span names = target.registers().names;
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return unreadable(name);
  return Term::leaf(Term::Kind::register_, found - names.begin());
}

// Any part of one: rax, eax, ax, al, ah, sil, r8d.
Term x86_register(const Target& target, std::string_view name) {
  if (name.size() == 2 && (name[1] == 'l' || name[1] == 'h')) {
    const Term whole = register_named(target, std::string{name[0], 'x'});
    return name[1] == 'h' ? whole.bits(8, 8, false) : whole;
  }
  if (name.find_first_of("0123456789") == 1) {
    name = name.substr(0, name.find_first_of("dwb"));
  } else if (name.size() == 3 && (name[0] == 'r' || name[0] == 'e')) {
    name.remove_prefix(1);
  } else if (name.size() == 3 && name[2] == 'l') {
    name.remove_suffix(1);
  }
  return register_named(target, name);
}

// "counter", "table+8" or "8+table"
Term symbol_address(const Target& target, std::string_view text) {
  std::string_view name = text.substr(0, text.find('+'));
  std::string_view offset = name.size() < text.size() ? text.substr(name.size() + 1) : "0";
  if (parse_integer(name)) std::swap(name, offset);
  const std::vector symbols = target.module().symbol_search().named(name);
  const std::optional distance = parse_integer(offset);
  if (symbols.size() != 1 || !distance)
    return Term::unknown(format("at '{}', which is not the name of exactly one symbol", text));
  return Term::leaf(Term::Kind::module_address, symbols.front().address + *distance);
}

Term x86_operand(const Target& target, std::string_view text, unsigned size) {
  if (text.starts_with('%') && text.find(':') == npos) return x86_register(target, text.substr(1));
  if (text.starts_with('$')) {
    const std::optional number = parse_integer(text.substr(1));
    return number ? Term::constant(*number) : symbol_address(target, text.substr(1));
  }
  const std::size_t open = text.find("(%r");
  if (open == npos || !text.ends_with(')') || text.find_first_of(",:@") != npos)
    return unreadable(text);
  const std::string_view base = text.substr(open + 2, text.size() - open - 3);
  if (base == "rip") return Term::load(symbol_address(target, text.substr(0, open)), size);
  const std::optional offset = open == 0 ? 0 : parse_integer(text.substr(0, open));
  return offset ? Term::load(x86_register(target, base).plus(*offset), size) : unreadable(text);
}

// "x0", "w0", "5", "[sp, 12]"
Term aarch64_operand(const Target& target, std::string_view text, unsigned size) {
  if (const std::optional number = parse_integer(text)) return Term::constant(*number);
  if (text == "xzr" || text == "wzr") return Term::constant(0);
  if (text.starts_with('w')) return register_named(target, 'x' + std::string(text.substr(1)));
  if (!text.starts_with('[') || !text.ends_with(']')) return register_named(target, text);
  const std::string_view inside = text.substr(1, text.size() - 2);
  const std::size_t comma = inside.find(", ");
  const std::optional offset = comma == npos ? 0 : parse_integer(inside.substr(comma + 2));
  if (!offset) return unreadable(text);
  return Term::load(register_named(target, inside.substr(0, comma)).plus(*offset), size);
}

// "-4@OPERAND": the sign, the size in bytes and "f" for a float. Old notes have only the operand.
MarkerArgument read_argument(const Target& target, std::string_view text) {
  MarkerArgument argument;
  unsigned size = 8;
  if (const std::size_t at = text.find('@'); at != npos) {
    std::string_view prefix = text.substr(0, at);
    argument.is_signed = prefix.starts_with('-');
    argument.is_float = prefix.ends_with('f');
    if (argument.is_signed) prefix.remove_prefix(1);
    if (argument.is_float) prefix.remove_suffix(1);
    size = prefix.size() == 1 ? static_cast<unsigned>(parse_integer(prefix).value_or(0)) : 0;
    if (!std::has_single_bit(size) || size > 8) return {.value = unreadable(text)};
    text.remove_prefix(at + 1);
  }
  const bool is_x86 = target.module().binary().machine() == EM_X86_64;
  argument.value = (is_x86 ? x86_operand : aarch64_operand)(target, text, size);
  argument.bit_count = 8 * size;
  return argument;
}

}  // namespace

std::vector<MarkerArgument> read_marker_arguments(const Target& target, std::string_view operands) {
  std::vector<MarkerArgument> arguments;
  std::size_t first = 0;
  for (std::size_t at = 0; at <= operands.size(); ++at) {
    // A blank after a comma lies within an operand.
    if (at < operands.size() && (operands[at] != ' ' || (at > 0 && operands[at - 1] == ',')))
      continue;
    if (at > first) arguments.push_back(read_argument(target, operands.substr(first, at - first)));
    first = at + 1;
  }
  return arguments;
}

}  // namespace dverg::probe
