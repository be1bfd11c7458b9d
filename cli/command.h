// The commands. Each is defined in its own file under commands/, and listed here.
#pragma once

#include <array>
#include <string_view>

namespace dverg::cli {

class Invocation;

enum class ExitCode : int {
  success = 0,
  not_found = 1,  // the function, type or variable asked for does not exist
  different = 1,  // the compared files differ
  failure = 2,    // bad usage or unusable input
};

enum class OptionSyntax {
  gnu,
  gnu_with_files,  // and @FILE reads arguments from FILE
  llvm,            // and a long option may have a single dash
  argp,            // as gnu, but a letter takes its optional value too: -j4
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;  // indented lines, which open the help
  std::string_view operands;  // as the usage line shows them
  std::string_view details{};
  OptionSyntax syntax = OptionSyntax::gnu;
  std::string_view refusal{};  // said of an unknown option, in place of a guess
  ExitCode (*run)(Invocation&);
};

extern const Command profile_command;
extern const Command symbolize_command;
extern const Command stacks_command;
extern const Command vars_command;
extern const Command layout_command;
extern const Command types_command;
extern const Command lines_command;
extern const Command probe_command;
extern const Command trace_command;
extern const Command accesses_command;
extern const Command fields_command;
extern const Command index_command;
extern const Command info_command;
extern const Command dump_command;
extern const Command addr2line_command;
extern const Command llvm_symbolizer_command;
extern const Command pahole_command;

// In the order in which the help lists them.
inline constexpr std::array commands = {
    &profile_command, &symbolize_command, &stacks_command,    &layout_command,
    &types_command,   &lines_command,     &vars_command,      &probe_command,
    &trace_command,   &accesses_command,  &fields_command,    &index_command,
    &info_command,    &dump_command,      &addr2line_command, &llvm_symbolizer_command,
    &pahole_command,
};

}  // namespace dverg::cli
