// The characters of text from a file, which is meant to be UTF-8 but may hold any bytes.
#pragma once

#include <optional>
#include <string_view>

namespace dverg {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // empty for a stray byte, which is no part of valid UTF-8
};

// Removes the first character of a text that is not empty.
Character take_character(std::string_view& text);

// Whether it can drive a terminal, end a line, or reorder the text around it.
bool is_control(char32_t code);

}  // namespace dverg
