#include "profile/spelling.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include "base/format.h"

namespace dverg::profile {
namespace {

// JavaScript and Python also end a line at U+2028 and U+2029.
bool is_printable(unsigned code_point) {
  return code_point >= 0x20 && (code_point < 0x7f || code_point >= 0xa0) && code_point != 0x2028 &&
         code_point != 0x2029;
}

}  // namespace

void add_printable(Text& text, std::string_view name) {
  if (!any_byte(name, [](auto byte) { return (byte < 0x20) | (byte >= 0x7f); })) [[likely]] {
    text.add(name);
    return;
  }
  while (!name.empty()) {
    rapidjson::MemoryStream stream(name.data(), name.size());
    unsigned code_point = 0;
    const bool keeps = rapidjson::UTF8<>::Decode(stream, &code_point) && is_printable(code_point);
    const std::string_view taken = name.substr(0, keeps ? stream.Tell() : 1);
    keeps ? text.add(taken) : text.add("\\x").add(to_hex(as_bytes(taken)));
    name.remove_prefix(taken.size());
  }
}

std::string printable(std::string_view name) {
  Text text;
  add_printable(text, name);
  return std::string(text.view());
}

void replace_all(std::string& text, char character, std::string_view replacement) {
  for (std::size_t at = text.find(character); at != std::string::npos;
       at = text.find(character, at + replacement.size())) {
    text.replace(at, 1, replacement);
  }
}

std::string in_words(StackEnd end) {
  std::string words(name(end));
  replace_all(words, '_', " ");
  return words;
}

std::string incomplete_marker(StackEnd end) { return format("[incomplete: {}]", in_words(end)); }

std::string unnamed_function(const CodePlace& place) {
  if (place.module.starts_with('[')) return std::string(place.module);
  return format("[{}]", place.module.empty() ? "unknown" : base_name(place.module));
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
  std::string text;
  for (std::size_t index = 0; index < std::min(most, items.size()); ++index) {
    if (index != 0) text += ", ";
    text += items[index];
  }
  if (items.size() > most) text += format(" and {} more", items.size() - most);
  return text;
}

}  // namespace dverg::profile
