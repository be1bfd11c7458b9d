#include "options.h"

#include <getopt.h>

#include <algorithm>

#include "base/format.h"
#include "base/near_names.h"
#include "messages.h"

// Unless told so, libiberty declares `basename` in a way that conflicts with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

namespace dverg::cli {
namespace {

// getopt's code for a long option is this plus its index, which keeps it clear of all letters.
constexpr int first_long_code = 256;
constexpr int operand_code = 1;
constexpr int missing_value_code = ':';

int argument_kind(const Option& option) {
  if (option.value.empty()) return no_argument;
  return option.value.starts_with('[') ? optional_argument : required_argument;
}

const Option* option_with_code(const Options& options, int code) {
  if (code >= first_long_code) return &options[static_cast<std::size_t>(code - first_long_code)];
  const auto found = std::ranges::find(options, code, &Option::letter);
  return code == 0 || found == options.end() ? nullptr : &*found;
}

// `argument` is the one at fault, and `culprit` the code of the option in it, if there is one.
std::string explain_failure(const Command& command, const Options& options, int code, int culprit,
                            std::string_view argument) {
  if (const Option* option = option_with_code(options, culprit)) {
    return format("--{} {}", option->name,
                  code == missing_value_code ? "needs a value" : "takes no value");
  }
  const std::string letter{'-', static_cast<char>(culprit)};
  argument = culprit != 0 ? letter : argument.substr(0, argument.find('='));
  if (!command.refusal.empty())
    return format("unsupported option '{}'; {}", argument, command.refusal);
  if (culprit != 0) return format("unknown option '{}'", argument);

  NearNames near(argument);
  for (const Option& option : options) near.consider(format("--{}", option.name));
  return format("unknown option '{}'{}", argument, suggestion(near.take()));
}

}  // namespace

void reject_choice(std::string_view what, std::string_view word,
                   std::span<const std::string_view> choices) {
  throw Error(ErrorCode::invalid_argument, format("unknown {} '{}'; choose {}", what, word,
                                                  alternatives({choices.begin(), choices.end()})));
}

std::vector<std::string_view> parse_options(const Command& command, std::span<char*> arguments,
                                            const Options& options) {
  // The prefix asks for operands in place, whatever POSIXLY_CORRECT says, and for no messages.
  std::string letters = "-:";
  std::vector<option> long_options;
  for (const Option& option : options) {
    const int kind = argument_kind(option);
    const int code = first_long_code + static_cast<int>(long_options.size());
    long_options.push_back({option.name, kind, nullptr, code});
    if (option.letter == 0) continue;
    letters += option.letter;
    if (kind == required_argument) letters += ':';
    if (kind == optional_argument && command.syntax == OptionSyntax::argp) letters += "::";
  }
  long_options.emplace_back();

  int count = static_cast<int>(arguments.size());
  static char** words;  // static, as an expanded list stays in use until the process ends
  words = arguments.data();
  if (command.syntax == OptionSyntax::gnu_with_files || command.syntax == OptionSyntax::llvm)
    expandargv(&count, &words);
  const auto next = command.syntax == OptionSyntax::llvm ? getopt_long_only : getopt_long;

  std::vector<std::string_view> operands;
  for (int code = 0;
       (code = next(count, words, letters.c_str(), long_options.data(), nullptr)) != -1;) {
    if (code == operand_code) {
      operands.emplace_back(optarg);
    } else if (const Option* option = option_with_code(options, code)) {
      option->apply(optarg == nullptr ? "" : optarg);
    } else {
      throw usage_error(command,
                        explain_failure(command, options, code, optopt, words[optind - 1]));
    }
  }
  operands.insert(operands.end(), words + optind, words + count);
  return operands;
}

}  // namespace dverg::cli
