// Small pieces of parsing. They are inline because they run for every line of input.
#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/spelling.h"

namespace dverg::cli {

constexpr bool is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Removes the first word of `text`, and the separators after it, and returns that word.
constexpr std::string_view take_word(std::string_view& text, bool (*separates)(char) = is_space) {
  std::size_t end = 0;
  while (end < text.size() && !separates(text[end])) ++end;
  const std::string_view word = text.substr(0, end);
  while (end < text.size() && separates(text[end])) ++end;
  text.remove_prefix(end);
  return word;
}

// The whole text as a number: hexadecimal if it starts with 0x, and otherwise in `base`.
inline std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    text.remove_prefix(2);
    base = 16;
  }
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value, base);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

inline std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return parse_number(text, 16);
}

}  // namespace dverg::cli
