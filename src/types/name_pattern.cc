#include "types/name_pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/spelling.h"

namespace dverg::types {
namespace {

constexpr std::pair<std::string_view, Kind> keywords[] = {{"struct ", Kind::struct_},
                                                          {"class ", Kind::struct_},
                                                          {"union ", Kind::union_},
                                                          {"enum ", Kind::enum_}};

std::string without_loose_spaces(std::string_view text) {
  std::string result;
  bool after_space = false;
  for (const char character : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(character)) != 0;
    if (after_space && is_word(character) && !result.empty() && is_word(result.back()))
      result += ' ';
    if (!is_space) result += character;
    after_space = is_space;
  }
  return result;
}

// Brackets are parts of names here, as in "[u8; 4]".
std::string glob_of(std::string_view text) {
  std::string glob;
  for (const char character : text) {
    if (character == '[' || character == '\\') glob += '\\';
    glob += character;
  }
  return glob;
}

bool matches_past_scopes(const std::string& glob, const std::string& name) {
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_part = i == 0 || (depth == 0 && i >= 2 && name.compare(i - 2, 2, "::") == 0);
    if (starts_part && fnmatch(glob.c_str(), &name[i], 0) == 0) return true;
    if (name[i] == '<' || name[i] == '(') ++depth;
    if (name[i] == '>' || name[i] == ')') --depth;
  }
  return false;
}

}  // namespace

std::string plain_name(std::string_view name) {
  for (const auto& [keyword, kind] : keywords) {
    if (name.starts_with(keyword)) name.remove_prefix(keyword.size());
  }
  return plain_spelling(name);
}

std::string_view last_stem(std::string_view name) {
  // In these, an angle bracket need not have a partner.
  if (name.find_first_of("'\"(") != std::string_view::npos ||
      name.find("operator") != std::string_view::npos)
    return {};
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < name.size() && depth >= 0; ++i) {
    depth += static_cast<int>(name[i] == '<') - static_cast<int>(name[i] == '>');
    if (depth == 0 && name.substr(i).starts_with("::")) start = i + 2;
  }
  const std::string_view stem = name.substr(start, name.find('<', start) - start);
  // Go's names start with their package's path.
  const auto is_plain = [](char one) { return is_word(one) || one == '.' || one == '/'; };
  return depth == 0 && std::ranges::all_of(stem, is_plain) ? stem : "";
}

NamePattern::NamePattern(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  for (const auto& [keyword, kind] : keywords) {
    if (!text.starts_with(keyword)) continue;
    text.remove_prefix(keyword.size());
    kind_ = kind_.value_or(kind);
  }
  glob_ = glob_of(without_loose_spaces(text));
  if (text.find('<') != std::string_view::npos) plain_glob_ = glob_of(plain_name(text));
}

bool NamePattern::matches(std::string_view name) const {
  // Nearly every name lacks the first word.
  const auto word = std::ranges::find_if(glob_, is_word);
  const std::string_view first_word(word, std::find_if_not(word, glob_.end(), is_word));
  if (name.empty() || name.find(first_word) == std::string_view::npos) return false;
  return matches_past_scopes(glob_, without_loose_spaces(name)) ||
         (!plain_glob_.empty() && matches_past_scopes(plain_glob_, plain_name(name)));
}

bool NamePattern::matches(const Node& node) const {
  const Kind kind = node.kind == Kind::forward ? node.declares : node.kind;
  return kind_.value_or(kind) == kind && matches(node.name.view());
}

std::string_view NamePattern::stem() const {
  return glob_.find_first_of("*?") == std::string::npos ? last_stem(glob_) : "";
}

bool NamePattern::is_exactly(std::string_view name) const {
  const NamePattern other(name);
  return other.glob_ == glob_ || (!plain_glob_.empty() && other.plain_glob_ == plain_glob_);
}

}  // namespace dverg::types
