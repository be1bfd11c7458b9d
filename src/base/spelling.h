// Names of C and C++, paths and counts, as text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace dverg {

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

// An ASCII letter, a digit or '_'.
inline bool is_word(char character) {
  const int lower = character | 0x20;
  return is_digit(character) || (lower >= 'a' && lower <= 'z') || character == '_';
}

// Compilers also allow '$' and UTF-8 in names.
inline bool is_name_byte(char byte) {
  return is_word(byte) || byte == '$' || static_cast<std::uint8_t>(byte) >= 0x80;
}

inline bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word);
}

// One text for the ways in which compilers and people write types: "long unsigned int, char const*"
// and "unsigned long, const char *" give the same.
std::string plain_spelling(std::string_view name);
std::string without_blanks(std::string_view text);

constexpr std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);  // npos + 1 is 0
}

// "1 stack", "2 stacks"
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace dverg
