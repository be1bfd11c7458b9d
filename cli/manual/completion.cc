#include "base/format.h"
#include "manual/writers.h"

namespace dverg::cli {
namespace {

std::string row(std::string_view key, std::string_view words) {
  return format("  ['{}']='{}'\n", key, words);
}

std::string value_words(const OptionEntry& option) {
  if (option.value == "DIR") return "<folder>";
  if (option.value == "FILE" || option.value == "OUT" || option.value == "KERNEL") return "<file>";
  std::string words;
  for (const std::string& choice : option.choices) words += choice + ' ';
  return words;
}

// In a usage line, what is to be typed as it stands is in lower case.
std::string operand_words(const Command& command) {
  std::string words;
  for (const std::string_view word : pieces(command.operands, " |[]()")) {
    if (word.front() >= 'a' && word.front() <= 'z') words += format("{} ", word);
  }
  return words;
}

std::string command_rows(const CommandTable& table) {
  const Command& command = *table.command;
  std::string rows;
  std::string names;
  for (const OptionEntry& option : table.options) {
    names += format("--{} ", option.name);
    if (option.value.empty()) continue;
    const std::string words = value_words(option);
    rows += row(format("{} --{}=", command.name, option.name), words);
    if (option.value_is_optional) continue;
    rows += row(format("{} --{}", command.name, option.name), words);
    if (option.letter != 0) rows += row(format("{} -{}", command.name, option.letter), words);
  }
  rows += row(format("{} options", command.name), names);
  rows += row(format("{} operands", command.name), operand_words(command));
  if (command.operands.find("-- COMMAND") != std::string_view::npos) {
    rows += row(format("{} --", command.name), "<program>");
  }
  return rows;
}

}  // namespace

std::string completion_table(std::span<const CommandTable> tables) {
  std::string names;
  std::string rows;
  for (const CommandTable& table : tables) {
    names += format("{} ", table.command->name);
    rows += command_rows(table);
  }
  return format("\ndeclare -gA _dverg_words=(\n{}{})\n", row("commands", names), rows);
}

}  // namespace dverg::cli
