// Names of C and C++ as text.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace dverg {

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

// An ASCII letter, a digit or '_'.
inline bool is_word(char character) {
  const int lower = character | 0x20;
  return is_digit(character) || (lower >= 'a' && lower <= 'z') || character == '_';
}

inline bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word);
}

// One text for the ways in which compilers and people write types: "long unsigned int, char const*"
// and "unsigned long, const char *" give the same.
std::string plain_spelling(std::string_view name);

}  // namespace dverg
