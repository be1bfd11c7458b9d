// Takes apart the lines of a text file of symbols.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace dverg::capture {

class SymbolLine {
 public:
  explicit SymbolLine(std::string_view text) : rest_(text) {}

  std::string_view word() {
    const std::string_view text = rest();
    const auto* end = std::ranges::find_if(text, is_blank);
    rest_ = {end, text.end()};
    return {text.begin(), end};
  }

  std::optional<std::uint64_t> hex() {
    std::string_view digits = word();
    if (digits.starts_with("0x") || digits.starts_with("0X")) digits.remove_prefix(2);
    std::uint64_t value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value, 16);
    return failure == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
  }

  // Without the blanks around it.
  std::string_view rest() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    while (!rest_.empty() && is_blank(rest_.back())) rest_.remove_suffix(1);
    return rest_;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  std::string_view rest_;
};

// Visits the lines that have an end.
template <typename Visit>
void for_each_symbol_line(std::string_view text, const Visit& visit) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    visit(SymbolLine(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
}

}  // namespace dverg::capture
