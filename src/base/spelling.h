// Names of C and C++ as text.
#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace dverg {

inline bool is_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

// One text for the ways in which compilers and people write types: "long unsigned int, char const*"
// and "unsigned long, const char *" give the same.
std::string plain_spelling(std::string_view name);

}  // namespace dverg
