#include "base/spelling.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/format.h"

namespace dverg {
namespace {

constexpr std::string_view loose_words[] = {"const", "volatile", "signed", "unsigned", "short",
                                            "long",  "int",      "char",   "double",   "__int128"};

}  // namespace

std::string plain_spelling(std::string_view name) {
  // The words that may stand in any order wait for the end of their type. One list for each level
  // of brackets.
  std::vector<std::vector<std::string_view>> waiting(1);
  std::string result;
  const auto add_word = [&](std::string_view word) {
    if (!result.empty() && (is_word(result.back()) || result.back() == '>')) result += ' ';
    result += word;
  };
  const auto end_type = [&] {
    std::vector<std::string_view>& words = waiting.back();
    const auto is_size = [](auto word) { return word == "long" || word == "short"; };
    if (std::ranges::any_of(words, is_size)) std::erase(words, "int");
    std::ranges::sort(words, std::greater());
    std::ranges::for_each(std::exchange(words, {}), add_word);
  };
  while (!name.empty()) {
    const char first = name.front();
    std::string_view word(name.begin(), std::ranges::find_if_not(name, is_word));
    name.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty()) {
      if (std::string_view(",>)*&").find(first) != std::string_view::npos) end_type();
      if ((first == '>' || first == ')') && waiting.size() > 1) waiting.pop_back();
      if (first == '<' || first == '(') waiting.emplace_back();
      if (first != ' ') result += first;
    } else if (std::ranges::count(loose_words, word) != 0) {
      waiting.back().push_back(word);
    } else {
      if (first >= '0' && first <= '9') word = word.substr(0, word.find_first_of("uUlL"));
      add_word(word);
    }
  }
  end_type();
  return result;
}

std::string without_blanks(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char one) { return one == ' ' || one == '\t'; });
  return result;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace dverg
