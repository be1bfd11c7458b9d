#include "base/json.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/writer.h>

#include <string>

namespace dverg {
namespace {

bool is_plain_ascii(std::string_view text) {
  return !any_byte(text, [](auto byte) {
    return (byte < 0x20) | (byte > 0x7f) | (byte == '"') | (byte == '\\');
  });
}

std::string as_valid_utf8(std::string_view text) {
  constexpr std::string_view replacement_character = "\xef\xbf\xbd";
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool decoded = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid += decoded ? text.substr(0, stream.Tell()) : replacement_character;
    text.remove_prefix(decoded ? stream.Tell() : 1);
  }
  return valid;
}

// RapidJSON's own buffer adds to a null pointer, which is undefined.
struct Output {
  using Ch = char;
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names
  void Put(char character) { text += character; }
  static void Flush() {}
  // NOLINTEND(readability-identifier-naming)
  std::string text;
};

}  // namespace

JsonWriter& JsonWriter::string(std::string_view value) {
  if (is_plain_ascii(value)) [[likely]] {
    begin_value().add('"').add(value).add('"');
    return *this;
  }
  const std::string valid = as_valid_utf8(value);
  Output quoted;
  rapidjson::Writer<Output>(quoted).String(valid.data(),
                                           static_cast<rapidjson::SizeType>(valid.size()));
  return literal(quoted.text);
}

}  // namespace dverg
