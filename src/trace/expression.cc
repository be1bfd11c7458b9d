#include "trace/expression.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/format.h"
#include "base/limits.h"
#include "base/spelling.h"

namespace dverg::trace {
namespace {

using Op = Expression::Op;
using Node = Expression::Node;

struct Operator {
  std::string_view token;
  Op op;
  int precedence;
};
// As in C, but `a & 1 == 1` compares last. Longer tokens come before their starts.
constexpr Operator operators[] = {
    {"||", Op::or_, 1},        {"&&", Op::and_, 2},        {"==", Op::equal, 3},
    {"!=", Op::unequal, 3},    {"<=", Op::at_most, 4},     {">=", Op::at_least, 4},
    {"<<", Op::shift_left, 8}, {">>", Op::shift_right, 8}, {"<", Op::less, 4},
    {">", Op::greater, 4},     {"|", Op::bit_or, 5},       {"^", Op::bit_xor, 6},
    {"&", Op::bit_and, 7},     {"+", Op::add, 9},          {"-", Op::subtract, 9},
    {"*", Op::multiply, 10},   {"/", Op::divide, 10},      {"%", Op::remainder, 10}};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    result_.source.text = text;
    result_.source.point.is_return = true;  // each site says whether it has a $retval
  }

  Expression parse() {
    binary(0, 0);
    if (rest().starts_with('=')) fail(1, "'=' assigns; compare with '=='");
    if (rest().starts_with(')')) fail(1, "this ')' closes nothing");
    if (!rest().empty()) {
      const std::string_view word = word_at(at_);
      fail(word.size(), word == "and"  ? "write '&&' for 'and'"
                        : word == "or" ? "write '||' for 'or'"
                                       : "expected an operator, such as '==' or '&&'");
    }
    return std::move(result_);
  }

 private:
  std::size_t past_blanks(std::size_t at) const {
    return std::min(text_.find_first_not_of(" \t\r\n", at), text_.size());
  }
  std::string_view rest() { return text_.substr(at_ = past_blanks(at_)); }
  std::string_view word_at(std::size_t at) const {
    const std::string_view from = text_.substr(at);
    return {from.begin(), std::ranges::find_if_not(from, is_name_byte)};
  }
  [[noreturn]] void fail(std::size_t size, std::string_view cause) const {
    result_.source.fail(at_, size, cause);
  }
  probe::Word take(std::size_t size) {
    at_ += size;
    return {std::string(text_.substr(at_ - size, size)), at_ - size};
  }
  std::uint32_t add(Node node) {
    if (result_.nodes.size() == limits::term_size) fail(1, "the expression is too long");
    result_.nodes.push_back(std::move(node));
    return static_cast<std::uint32_t>(result_.nodes.size() - 1);
  }

  std::uint32_t binary(int above, unsigned depth) {
    std::uint32_t left = unary(depth);
    for (;;) {
      const auto* const next = std::ranges::find_if(
          operators, [&](const Operator& one) { return rest().starts_with(one.token); });
      if (next == std::end(operators) || next->precedence <= above) return left;
      probe::Word word = take(next->token.size());
      const std::uint32_t right = binary(next->precedence, depth + 1);
      left = add({.op = next->op, .left = left, .right = right, .word = std::move(word)});
    }
  }

  std::uint32_t unary(unsigned depth) {
    if (depth > limits::scope_depth) fail(1, "the expression nests too deeply");
    const char first = rest().empty() ? '\0' : rest().front();
    if (first == '!' || first == '-' || first == '~') {
      probe::Word word = take(1);
      const Op op = first == '!' ? Op::not_ : first == '-' ? Op::negate : Op::invert;
      return add({.op = op, .left = unary(depth + 1), .word = std::move(word)});
    }
    if (is_digit(first)) return number();
    if (first == '"' || first == '\'') return quoted(first);
    if (const std::optional end = path_end(at_, depth)) return operand(take(*end - at_));
    if (first == '*' || first == '&') fail(1, format("'{}' applies only to a variable", first));
    if (first != '(') fail(1, "expected a variable, a number or a string");
    ++at_;
    const std::uint32_t inner = binary(0, depth + 1);
    if (rest().starts_with('=')) fail(1, "'=' assigns; compare with '=='");
    if (!rest().starts_with(')')) fail(1, "expected ')'");
    ++at_;
    return inner;
  }

  // It only finds the end. `parse_argument` explains what is wrong within.
  std::optional<std::size_t> path_end(std::size_t at, unsigned depth) const {
    at = std::min(text_.find_first_not_of("*& \t", at), text_.size());
    if (text_.substr(at).starts_with('(')) {
      const std::optional inner =
          depth < limits::scope_depth ? path_end(at + 1, depth + 1) : std::nullopt;
      if (!inner || !text_.substr(past_blanks(*inner)).starts_with(')')) return std::nullopt;
      at = past_blanks(*inner) + 1;
    } else if (name_end(at) == at || is_digit(text_[at])) {
      return std::nullopt;
    } else {
      at = name_end(at);
    }
    for (;;) {
      const std::size_t next = past_blanks(at);
      const std::string_view from = text_.substr(next);
      if (from.starts_with('[')) {
        at = std::min(text_.find(']', next), text_.size() - 1) + 1;
      } else if (from.starts_with('.') || from.starts_with("->")) {
        at = name_end(past_blanks(next + (from.starts_with('.') ? 1 : 2)));
      } else {
        return at;
      }
    }
  }

  std::size_t name_end(std::size_t at) const {
    for (at += word_at(at).size(); text_.substr(at).starts_with("::");)
      at += 2 + word_at(at + 2).size();
    return at;
  }

  std::uint32_t operand(probe::Word word) {
    const std::string& text = word.text;
    if (text == "true" || text == "false" || text == "NULL" || text == "nullptr")
      return add({.number = text == "true" ? 1U : 0U, .word = std::move(word)});
    result_.operands.push_back(probe::parse_argument(result_.source, word));
    if (result_.operands.back().is_list())
      result_.source.fail(word, format("{} is several values; name one", text));
    return add({.op = Op::operand,
                .left = static_cast<std::uint32_t>(result_.operands.size() - 1),
                .word = std::move(word)});
  }

  std::uint32_t number() {
    const std::string_view from = rest();
    std::string_view word = word_at(at_);
    if (!word.starts_with("0x") && (from.substr(word.size()).starts_with('.') ||
                                    word.find_first_of("eE") != std::string_view::npos)) {
      Node node{.op = Op::real};
      const auto [end, error] = std::from_chars(from.data(), from.data() + from.size(), node.real);
      if (error != std::errc{}) fail(word.size(), "the number is out of range");
      node.word = take(end - from.data());
      return add(std::move(node));
    }
    const std::optional number =
        probe::parse_unsigned(word.substr(0, word.find_last_not_of("uUlL") + 1));
    if (!number) fail(word.size(), "expected a number of up to 64 bits, such as 42 or 0x2a");
    return add({.number = *number, .word = take(word.size())});
  }

  // One character between single quotes is its number. More are a string, as shells invite.
  std::uint32_t quoted(char quote) {
    constexpr std::string_view letters = "ntr0\\\"'";
    constexpr std::string_view meanings("\n\t\r\0\\\"'", letters.size());
    std::string bytes;
    std::size_t at = at_ + 1;
    for (; at < text_.size() && text_[at] != quote; ++at) {
      if (text_[at] != '\\') {
        bytes += text_[at];
        continue;
      }
      const std::string_view escape = text_.substr(++at, 3);
      const std::optional code = escape.size() == 3 && escape.starts_with('x')
                                     ? probe::parse_unsigned(format("0{}", escape))
                                     : std::nullopt;
      const std::size_t letter = escape.empty() ? letters.size() : letters.find(escape.front());
      if (!code && letter >= letters.size())
        result_.source.fail(at - 1, 2, R"(expected \n, \t, \r, \0, \\, \", \' or \xNN)");
      bytes += code ? static_cast<char>(*code) : meanings[letter];
      if (code) at += 2;
    }
    if (at >= text_.size()) fail(1, format("this {} is not closed", quote));
    probe::Word word = take(at + 1 - at_);
    if (quote == '\'' && bytes.size() == 1)
      return add({.number = static_cast<std::uint8_t>(bytes.front()), .word = std::move(word)});
    return add({.op = Op::string, .bytes = std::move(bytes), .word = std::move(word)});
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Expression result_;
};

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text).parse(); }

}  // namespace dverg::trace
