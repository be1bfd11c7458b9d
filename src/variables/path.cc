#include "variables/path.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/format.h"
#include "base/limits.h"
#include "base/spelling.h"

namespace dverg::variables {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Path parse() {
    expression(0);
    if (next() != text_.size()) fail(format("expected '.', '->' or '[' before '{}'", rest()));
    return std::move(path_);
  }

 private:
  void expression(unsigned depth) {
    if (depth > limits::scope_depth) fail("the expression nests too deeply");
    const std::size_t begin = next();
    if (take("*") || take("&")) {
      const std::size_t operand = next();
      expression(depth + 1);
      path_.steps.push_back(
          {.kind = text_[begin] == '*' ? Step::Kind::dereference : Step::Kind::address,
           .operand = text_from(operand),
           .position = begin,
           .argument_position = operand});
      return;
    }
    if (take("(")) {
      expression(depth + 1);
      if (!take(")"))
        fail(take("*") ? "there are no casts; read at an offset, as in +16(%di):s64"
                       : "expected ')'");
    } else {
      path_.position = begin;
      path_.variable = name("a variable's name");
    }
    while (suffix(begin)) {
      if (path_.steps.size() > limits::type_depth) fail("the expression is too long");
    }
  }

  bool suffix(std::size_t begin) {
    Step step{.operand = text_from(begin), .position = next()};
    if (take("[")) {
      step.kind = Step::Kind::index;
      step.argument_position = next();
      step.index = index();
      if (!take("]")) fail("expected ']'");
    } else if (take(".") || take("->")) {
      step.kind = text_[step.position] == '.' ? Step::Kind::dot : Step::Kind::arrow;
      step.argument_position = next();
      step.member = name("a member's name");
    } else {
      return false;
    }
    path_.steps.push_back(std::move(step));
    return true;
  }

  std::string name(std::string_view what) {
    const std::size_t begin = next();
    take("::");
    do {
      if (rest().empty() || !is_name_byte(rest()[0]) || (rest()[0] >= '0' && rest()[0] <= '9'))
        fail(format("expected {}", what));
      while (!rest().empty() && is_name_byte(rest()[0])) ++at_;
      if (rest().starts_with('<')) template_arguments();
    } while (take("::"));
    return text_from(begin);
  }

  void template_arguments() {
    for (std::size_t open = 0; !rest().empty();) {
      const char c = text_[at_++];
      if (c == '<') ++open;
      if (c == '>' && --open == 0) return;
    }
    fail("expected '>'");
  }

  // As in C, a leading 0 makes it octal.
  std::int64_t index() {
    const bool is_negative = take("-");
    const int base = take("0x") || take("0X") ? 16 : rest().starts_with('0') ? 8 : 10;
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), number, base);
    if (error == std::errc::invalid_argument) fail("an index must be a number, such as 0");
    if (error != std::errc{} || number >> 63 != 0) fail("the index is too large");
    at_ = end - text_.data();
    return static_cast<std::int64_t>(is_negative ? -number : number);
  }

  std::string_view rest() const { return text_.substr(at_); }
  std::size_t next() { return at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size()); }
  bool take(std::string_view token) {
    if (!text_.substr(next()).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }
  std::string text_from(std::size_t begin) const {
    const std::string_view part = text_.substr(begin, at_ - begin);
    return std::string(part.substr(0, part.find_last_not_of(" \t") + 1));
  }
  [[noreturn]] void fail(std::string_view cause) const {
    throw PathError(ErrorCode::invalid_argument, cause, at_);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Path path_;
};

}  // namespace

QualifiedName split_name(std::string_view name) {
  int open = 0;
  for (std::size_t end = name.size(); end >= 2; --end) {
    if (name[end - 1] == '>') ++open;
    if (name[end - 1] == '<') --open;
    if (open == 0 && name.substr(0, end).ends_with("::"))
      return {name.substr(0, end), name.substr(end)};
  }
  return {{}, name};
}

std::string_view Path::last_name() const {
  std::string_view name = variable;
  for (const Step& step : steps) {
    if (!step.member.empty()) name = step.member;
  }
  return split_name(name).bare;
}

Path parse_path(std::string_view text) { return Parser(text).parse(); }

}  // namespace dverg::variables
