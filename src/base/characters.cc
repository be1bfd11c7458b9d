#include "base/characters.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace dverg {

Character take_character(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code = 0;
  const Character first = rapidjson::UTF8<>::Decode(stream, &code)
                              ? Character{text.substr(0, stream.Tell()), code}
                              : Character{text.substr(0, 1), std::nullopt};
  text.remove_prefix(first.bytes.size());
  return first;
}

bool is_control(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool ends_line = within(0x2028, 0x2029);  // for JavaScript and Python
  const bool sets_direction =
      code == 0x61c || within(0x200e, 0x200f) || within(0x202a, 0x202e) || within(0x2066, 0x2069);
  return code < 0x20 || within(0x7f, 0x9f) || ends_line || sets_direction;
}

}  // namespace dverg
