#include "manual/tables.h"

#include <algorithm>
#include <array>
#include <exception>

#include "invocation.h"
#include "options.h"

namespace dverg::cli {
namespace {

struct TableFound : std::exception {
  std::vector<OptionEntry> options;
};

struct ChoicesFound : std::exception {
  std::vector<std::string> choices;
};

// An option with fixed choices lists them when it is given another word.
std::vector<std::string> choices_of(const Option& option) {
  if (option.value.empty()) return {};
  try {
    option.apply("?");
    return {};
  } catch (const ChoicesFound& found) {
    return found.choices;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void reject_choice(std::string_view, std::string_view, std::span<const std::string_view> choices) {
  ChoicesFound found;
  found.choices.assign(choices.begin(), choices.end());
  throw ChoicesFound(found);
}

std::vector<std::string_view> parse_options(const Command&, std::span<char*>,
                                            const Options& options) {
  TableFound found;
  for (const Option& option : options) {
    if (option.help.empty()) continue;
    std::string_view value = option.value;
    const bool is_optional = value.starts_with("[=");
    if (is_optional) value = value.substr(2, value.size() - 3);
    found.options.push_back({option.name, option.letter, std::string(value), is_optional,
                             std::string(option.help), choices_of(option)});
  }
  throw TableFound(found);
}

std::vector<CommandTable> command_tables() {
  std::vector<CommandTable> tables;
  for (const Command* command : commands) {
    std::string name(command->name);
    std::array<char*, 2> arguments = {name.data(), nullptr};
    Invocation invocation(*command, std::span(arguments).first(1));
    try {
      command->run(invocation);
    } catch (const TableFound& found) {
      tables.push_back({command, found.options});
    }
  }
  return tables;
}

std::vector<std::string_view> pieces(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) found.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return found;
}

}  // namespace dverg::cli
