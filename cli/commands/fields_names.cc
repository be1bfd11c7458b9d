#include "fields_names.h"

#include <algorithm>

#include "base/format.h"

namespace dverg::cli {
namespace {

// With "..." for the arguments of templates that lie within so many others.
std::string pruned(std::string_view name, std::size_t levels) {
  std::string kept;
  std::size_t depth = 0;
  for (const char character : name) {
    if (character == '>' && depth != 0) --depth;
    if (depth <= levels) kept += character;
    if (character == '<' && depth++ == levels) kept += "...";
  }
  return kept;
}

}  // namespace

std::string shortened(std::string_view name, std::size_t most) {
  constexpr std::size_t deepest = 4;
  std::string text(name);
  for (std::size_t levels = deepest; text.size() > most && levels != 0;)
    text = pruned(name, --levels);
  if (text.size() <= most) return text;
  const auto boundary = [&](std::size_t at) {
    while (at != 0 && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80) --at;  // UTF-8
    return at;
  };
  const std::size_t tail = most / 2;
  return format("{}...{}", text.substr(0, boundary(most - tail - 3)),
                text.substr(boundary(text.size() - tail)));
}

std::string shortened_function(std::string_view name, std::size_t most) {
  if (name.size() <= most) return std::string(name);
  // Both are found from the end, outside any brackets.
  const std::size_t close = name.rfind(')');
  if (close == std::string_view::npos || name.find_first_of(":>", close) != std::string_view::npos)
    return shortened(name, most);
  std::size_t end = close;
  for (int depth = 1; depth != 0 && end != 0;) {
    --end;
    depth += (name[end] == ')' ? 1 : 0) - (name[end] == '(' ? 1 : 0);
  }
  if (end == 0) return shortened(name, most);
  // An operator's own name may hold spaces and brackets.
  std::size_t begin = std::min(name.substr(0, end).find("operator"), end);
  for (int depth = 0; begin != 0 && (depth != 0 || name[begin - 1] != ' '); --begin) {
    const char character = name[begin - 1];
    if (character == ')' || character == '>' || character == '}') ++depth;
    if (character == '(' || character == '<' || character == '{') --depth;
  }
  return shortened(name.substr(begin, end - begin), most);
}

std::string folded(const std::string& path) {
  const std::size_t comma = path.find(',');
  const std::size_t dot = path.rfind('.', comma);
  if (comma == std::string::npos || dot == std::string::npos) return path;
  const std::string prefix = path.substr(0, dot + 1);
  std::string list;
  for (std::size_t at = 0; at < path.size();) {
    const std::size_t end = std::min(path.find(',', at), path.size());
    if (path.compare(at, prefix.size(), prefix) != 0) return path;
    list += (at != 0 ? "," : "") + path.substr(at + prefix.size(), end - at - prefix.size());
    at = end + 1;
  }
  return format("{}{{{}}}", prefix, list);
}

std::string label_of(const FieldHeat& field) {
  if (!field.through.empty()) return format("*{}", field.through);
  const std::string path = folded(field.path);
  return field.variable.empty() || path.empty() ? field.variable + path
                                                : format("{}.{}", field.variable, path);
}

}  // namespace dverg::cli
