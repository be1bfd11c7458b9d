#include "probe/argument.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <set>

#include "base/format.h"
#include "base/spelling.h"
#include "probe/fetch.h"

namespace dverg::probe {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// Takes `prefix` and a decimal number from the front. The kernel would read "010" as octal.
std::optional<unsigned> take_number(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const char* const first = text.data() + prefix.size();
  unsigned number = 0;
  const auto [end, error] = std::from_chars(first, text.data() + text.size(), number);
  if (error != std::errc{} || (*first == '0' && end - first > 1)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

bool is_word_size(unsigned bits) { return bits >= 8 && bits <= 64 && std::has_single_bit(bits); }

ArgumentType parse_type(const Spec& spec, const Word& word) {
  using Kind = ArgumentType::Kind;
  ArgumentType type{.name = word.text.substr(0, word.text.find('['))};
  std::string_view rest = std::string_view(word.text).substr(type.name.size());
  if (!rest.empty()) {
    type.count = take_number(rest, "[").value_or(0);
    if (rest != "]" || type.count == 0 || type.count > kernel_limits::array_length)
      spec.fail(word, format("an array has 1 to {} elements", kernel_limits::array_length));
  }

  rest = type.name;
  if (rest == "string" || rest == "ustring") {
    type.kind = Kind::string;
  } else if (rest == "symbol" || rest == "symstr" || rest == "char") {
    type.kind = Kind::word;
    type.bit_count = rest == "char" ? 8 : 64;
    if (rest == "symstr" && type.count != 0) spec.fail(word, "there are no arrays of symstr");
  } else if (const std::optional width = take_number(rest, "b")) {
    const std::optional first = take_number(rest, "@");
    const unsigned container = take_number(rest, "/").value_or(0);
    if (!first || !rest.empty() || !is_word_size(container) || *width == 0 || *width > container ||
        *first > container - *width || type.count != 0) {
      spec.fail(word, "a bit-field is bWIDTH@OFFSET/CONTAINER, within 8, 16, 32 or 64 bits");
    }
    type.kind = Kind::bit_field;
    type.bit_count = *width;
    type.first_bit = *first;
  } else {
    type.kind = Kind::number;
    const bool has_letter = rest.find_first_of("sux") == 0;
    if (has_letter && rest.size() == 1) return type;
    if (has_letter) type.bit_count = take_number(rest, rest.substr(0, 1)).value_or(0);
    if (!rest.empty() || !is_word_size(type.bit_count)) {
      spec.fail(word, format("'{}' is no type; use s, u or x with 8, 16, 32, 64 or no bits, "
                             "string, ustring, symbol, symstr, char or bWIDTH@OFFSET/CONTAINER",
                             type.name));
    }
  }
  return type;
}

void check_name(const Spec& spec, const Word& name) {
  if (name.text.size() > kernel_limits::argument_name)
    spec.fail(name, format("a name has at most {} characters", kernel_limits::argument_name));
  if (!is_identifier(name.text)) spec.fail(name, "an argument's name must be a C identifier");
  if (is_reserved_name(name.text))
    spec.fail(name, format("the kernel keeps the name '{}' for itself", name.text));
}

// Not one of the two in `ns::name`.
std::size_t find_type_colon(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  return colon != npos && colon > 0 && text[colon - 1] == ':' ? npos : colon;
}

}  // namespace

std::string ArgumentType::text() const { return count == 0 ? name : format("{}[{}]", name, count); }

Argument parse_argument(const Spec& spec, const Word& word) {
  using Kind = Argument::Kind;
  Argument argument{.word = word, .expression = word};
  auto& [text, position] = argument.expression;
  if (const std::size_t equals = text.find('='); equals < text.find('"')) {
    argument.name = {text.substr(0, equals), position};
    check_name(spec, argument.name);
    text.erase(0, equals + 1);
    position += equals + 1;
  }
  constexpr std::string_view user = "@user";
  argument.is_user_memory = text.size() > user.size() && text.ends_with(user);
  if (argument.is_user_memory) text.resize(text.size() - user.size());
  if (const std::size_t colon = find_type_colon(text); colon != npos) {
    argument.type = parse_type(spec, {text.substr(colon + 1), position + colon + 1});
    text.resize(colon);
  }

  if (text == "$params" || text == "$vars") {
    if (text != word.text) spec.fail(word, format("{} takes neither a name nor a type", text));
    argument.kind = text == "$params" ? Kind::parameters : Kind::locals;
    return argument;
  }
  constexpr std::string_view result = "$retval";
  const std::size_t root = std::min(text.find_first_not_of("*&("), text.size());
  const bool is_result = std::string_view(text).substr(root).starts_with(result);
  if (!is_result && text.find_first_of("%@$+-\\") == 0) {
    if (argument.is_user_memory)
      spec.fail(word, "a raw argument reads user memory with +uOFFSET()");
    argument.kind = Kind::raw;
    return argument;
  }

  std::string source = text;
  if (is_result) source[root] = '_';
  try {
    argument.path = variables::parse_path(source);
  } catch (const variables::PathError& error) {
    fail_at(spec, argument, error);
  }
  if (!is_result) return argument;
  if (argument.path.variable != "_retval") spec.fail(argument.expression, "did you mean $retval?");
  if (!spec.point.is_return) spec.fail(argument.expression, "$retval needs FUNCTION%return");
  argument.kind = Kind::result;
  argument.path.variable = "retval";
  for (variables::Step& step : argument.path.steps) {
    if (const std::size_t at = step.operand.find("_retval"); at != npos) step.operand[at] = '$';
  }
  return argument;
}

std::vector<Argument> parse_arguments(const Spec& spec) {
  std::vector<Argument> arguments;
  std::set<std::string> names;
  for (const Word& word : spec.arguments) {
    const Argument& argument = arguments.emplace_back(parse_argument(spec, word));
    if (!argument.name.text.empty() && !names.insert(argument.name.text).second)
      spec.fail(argument.name, format("two arguments are named '{}'", argument.name.text));
    if (argument.is_list() && spec.point.is_return)
      spec.fail(word, "variables are gone when the function returns; read $retval and globals");
  }
  if (arguments.empty() && !spec.point.marker.text.empty())
    arguments.push_back({.kind = Argument::Kind::parameters});
  if (std::max(spec.group.size(), spec.event.size()) > kernel_limits::event_name) {
    spec.fail(0, spec.text.find('='),
              format("a group or event has at most {} characters", kernel_limits::event_name));
  }
  return arguments;
}

bool reads_variables(std::span<const Argument> arguments) {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.kind == Argument::Kind::path || argument.is_list();
  });
}

void fail_at(const Spec& spec, const Argument& argument, const variables::PathError& error) {
  const std::string_view text = argument.expression.text;
  const std::string_view rest = text.substr(std::min(error.position(), text.size()));
  const auto size = std::ranges::find_if_not(rest, is_word) - rest.begin();
  spec.fail(argument.expression.position + error.position(), std::max<std::size_t>(size, 1),
            error.what(), error.code());
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x")) {
    text.remove_prefix(2);
    base = 16;
  }
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string to_identifier(std::string_view text, std::size_t longest) {
  std::string name;
  bool after_gap = false;
  for (const char byte : text) {
    if (is_word(byte) && after_gap && !name.empty()) name += '_';
    after_gap = !is_word(byte);
    if (!after_gap) name += byte;
  }
  if (name.empty() || is_digit(name.front())) name.insert(0, 1, '_');
  return name.substr(0, longest);
}

bool is_reserved_name(std::string_view name) {
  constexpr auto reserved = std::to_array<std::string_view>(
      {"common_type", "common_flags", "common_preempt_count", "common_pid", "common_tgid",
       "__probe_ip", "__probe_ret_ip", "__probe_func"});
  return std::ranges::count(reserved, name) != 0;
}

}  // namespace dverg::probe
