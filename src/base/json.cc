#include "base/json.h"

#include <rapidjson/writer.h>

#include <string>

#include "base/characters.h"
#include "base/format.h"

namespace dverg {
namespace {

bool is_plain_ascii(std::string_view text) {
  return !any_byte(text, [](auto byte) {
    return (byte < 0x20) | (byte >= 0x7f) | (byte == '"') | (byte == '\\');
  });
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
  Output output;
  rapidjson::Writer<Output>(output).String(value.data(),
                                           static_cast<rapidjson::SizeType>(value.size()));
  // That leaves stray bytes as they are, and the controls that JSON allows but a terminal obeys.
  Text& text = begin_value();
  for (std::string_view quoted = output.text; !quoted.empty();) {
    const auto [bytes, code] = take_character(quoted);
    if (code && is_control(*code)) {
      text.add(format("\\u{:04X}", static_cast<unsigned>(*code)));
    } else {
      text.add(code ? bytes : "\ufffd");
    }
  }
  return *this;
}

}  // namespace dverg
