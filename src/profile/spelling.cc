#include "profile/spelling.h"

#include "base/format.h"

namespace dverg::profile {

void add_printable(Text& text, std::string_view name) { text.name(name, Text::Strays::escaped); }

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
