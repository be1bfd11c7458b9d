// The options of every command, as the command itself declares them.
//
// A command builds its table of options as it starts, and hands it to `parse_options`. This program
// links the commands with a `parse_options` of its own, which copies the table and goes no further.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"

namespace dverg::cli {

struct OptionEntry {
  std::string name;
  char letter;
  std::string value;  // without the brackets of an optional one; empty for a flag
  bool value_is_optional;
  std::string help;
  std::vector<std::string> choices;  // empty unless the value is one of a fixed set
};

struct CommandTable {
  const Command* command;
  std::vector<OptionEntry> options;  // those that the help shows
};

std::vector<CommandTable> command_tables();

// The pieces of `text` between any of `separators`, without the empty ones.
std::vector<std::string_view> pieces(std::string_view text, std::string_view separators);

}  // namespace dverg::cli
