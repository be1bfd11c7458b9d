#include "probe/raw_fetch.h"

#include <algorithm>

#include "base/format.h"

namespace dverg::probe {
namespace {

bool is_number(std::string_view text, std::uint64_t largest = UINT64_MAX) {
  const std::optional number = parse_unsigned(text);
  return number && *number <= largest;
}

class Checker {
 public:
  enum class Source : std::uint8_t { number, memory, text };

  Checker(const Target& target, const Site& site, const Spec& spec, const Word& whole)
      : target_(&target), site_(&site), spec_(&spec), whole_(&whole) {}

  Source check(std::string_view text) const {
    const std::string_view rest = text.substr(text.empty() ? 0 : 1);
    if (text.starts_with('%')) return check_register(text);
    if (text.starts_with('$')) return check_variable(text);
    if (text.starts_with('@')) return check_address(text);
    if (text.starts_with('+') || text.starts_with('-')) return check_load(text);
    if (!text.starts_with('\\')) fail(text, "a fetch starts with %, $, @, +, - or \\");
    if (rest.size() >= 2 && rest.starts_with('"') && rest.ends_with('"')) {
      if (std::ranges::any_of(rest, [](unsigned char byte) {
            return byte <= ' ' || byte > '~' || byte == '#' || byte == ':';
          })) {
        fail(text, "the kernel takes only ASCII without blanks, '#' and ':' in a string");
      }
      return Source::text;
    }
    if (!(rest.starts_with('-') ? is_number(rest.substr(1), INT64_MAX) : is_number(rest)))
      fail(text, R"(a constant is \NUMBER or \"TEXT")");
    return Source::number;
  }

  [[noreturn]] void fail(std::string_view part, std::string_view cause) const {
    spec_->fail(whole_->position + (part.data() - whole_->text.data()), part.size(), cause);
  }

 private:
  bool is_user() const { return target_->kind() == Target::Kind::user; }

  Source check_register(std::string_view text) const {
    const arch::ProbeRegisters& registers = target_->registers();
    const std::string_view name = text.substr(1);
    if (name == registers.program_counter || std::ranges::count(registers.names, name) != 0 ||
        std::ranges::count(registers.other_names, name) != 0) {
      return Source::number;
    }
    std::string names;
    for (const std::string_view known : registers.names) names += format("{} ", known);
    fail(text, format("the kernel has no register '{}'; it has {}{}", name, names,
                      registers.program_counter));
  }

  Source check_variable(std::string_view text) const {
    constexpr unsigned stack_words = 2048;
    const auto is_numbered = [&](std::string_view prefix) {
      return text.starts_with(prefix) && is_number(text.substr(prefix.size()), stack_words);
    };
    if (text == "$comm") return Source::text;
    if (text == "$retval") {
      if (!site_->is_return) fail(text, "$retval needs FUNCTION%return");
    } else if (is_numbered("$arg") && text != "$arg0") {
      if (is_user()) fail(text, "only kprobes have $argN; name the parameter");
      if (!site_->is_function_entry || site_->is_return)
        throw Refusal("exists only at the entry of a function that is not inlined");
    } else if (text != "$stack" && !is_numbered("$stack")) {
      fail(text, "expected $params, $vars, $retval, $comm, $stack, $stackN or $argN");
    }
    return Source::number;
  }

  Source check_address(std::string_view text) const {
    const std::string_view rest = text.substr(1);
    if (is_number(rest)) return Source::memory;
    if (is_user()) {
      if (!rest.starts_with('+') || !is_number(rest.substr(1), INT64_MAX))
        fail(text, "a uprobe takes @ADDRESS or @+OFFSET, and no symbol; name the variable");
      return Source::memory;
    }
    const std::size_t sign = rest.find_first_of("+-");
    std::string symbol(rest.substr(0, sign));
    std::ranges::replace(symbol, '.', '_');
    if (symbol != to_identifier(symbol, symbol.size() + 1) ||
        (sign != std::string_view::npos && !is_number(rest.substr(sign + 1), INT64_MAX))) {
      fail(text, "a kprobe takes @ADDRESS or @SYMBOL[+OFFSET]");
    }
    return Source::memory;
  }

  Source check_load(std::string_view text) const {
    const std::size_t first = text.substr(1).starts_with('u') ? 2 : 1;
    const std::size_t open = text.find('(');
    if (open == std::string_view::npos || !text.ends_with(')') ||
        !is_number(text.substr(first, open - first), INT32_MAX)) {
      fail(text, "a load is +OFFSET(FETCH) or -OFFSET(FETCH), with an offset of 32 bits");
    }
    const std::string_view base = text.substr(open + 1, text.size() - open - 2);
    if (check(base) == Source::text) fail(base, "a string is no address");
    return Source::memory;
  }

  const Target* target_;
  const Site* site_;
  const Spec* spec_;
  const Word* whole_;
};

}  // namespace

Fetch raw_fetch(const Target& target, const Site& site, const Spec& spec,
                const Argument& argument) {
  using Kind = ArgumentType::Kind;
  const std::string& text = argument.expression.text;
  Fetch{text, "u8"}.check_limits();  // which bounds the recursion
  const Checker::Source source = Checker(target, site, spec, argument.expression).check(text);

  ArgumentType type = argument.type;
  if (source == Checker::Source::text) {
    if (type.kind != Kind::from_source && type.text() != "string")
      spec.fail(argument.word, "this can only be a string");
    return {text, "string"};
  }
  if (source == Checker::Source::number && (type.kind == Kind::string || type.count != 0)) {
    spec.fail(argument.word,
              format("a string or array is read from memory: write +0({}):{}", text, type.text()));
  }
  if (type.kind == Kind::from_source) type.name = "x64";
  if (type.kind == Kind::number && type.bit_count == 0) type.name += "64";
  return {text, type.text()};
}

}  // namespace dverg::probe
