// Options as data: one list drives both getopt_long and the help.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "command.h"

namespace dverg::cli {

struct Option {
  const char* name;
  char letter = 0;
  // What the help calls the value; empty for a flag. In brackets, as in "[=STYLE]", the value is
  // optional, and only the long form takes it.
  std::string_view value{};
  std::string_view help{};  // if empty, the help leaves the option out
  std::function<void(std::string_view value)> apply = [](std::string_view) {};
};

using Options = std::vector<Option>;

// Ways to apply an option.
template <typename T>
auto set(T& target, T value) {
  return [&target, value](std::string_view) { target = value; };
}
inline auto store(std::string& target) {
  return [&target](std::string_view value) { target = value; };
}
inline auto collect(std::vector<std::string>& target) {
  return [&target](std::string_view value) { target.emplace_back(value); };
}

inline Option source_dir_option(std::vector<std::string>& folders) {
  return {"source-dir", 0, "DIR", "look for source files in DIR (repeatable)", collect(folders)};
}

[[noreturn]] void reject_choice(std::string_view what, std::string_view word,
                                std::span<const std::string_view> choices);

// The meaning of a word from a fixed set. `what` names the set in the error.
template <typename T>
T choose(std::string_view what, std::string_view word,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> words;
  for (const auto& [choice, meaning] : choices) {
    if (choice == word) return meaning;
    words.push_back(choice);
  }
  reject_choice(what, word, words);
}

// Applies the options in order and returns the operands. `arguments` starts with the command's
// name and is followed by a null, as argv is. Throws `Error` on bad usage.
std::vector<std::string_view> parse_options(const Command& command, std::span<char*> arguments,
                                            const Options& options);

void describe_options(Text& text, const Options& options);

}  // namespace dverg::cli
