// Picks the command, by the first argument or by the name that the program was run under.

#include <exception>
#include <new>
#include <span>
#include <string>

#include "base/format.h"
#include "base/near_names.h"
#include "command.h"
#include "invocation.h"
#include "messages.h"
#include "mishaps.h"
#include "overview.h"
#include "words.h"

namespace dverg::cli {
namespace {

[[noreturn]] void print_overview_and_leave() {
  Text text;
  text.add("Examples:\n").add(overview_examples);
  text.add("\nUsage: dverg COMMAND [OPTION...] ...\n\n");
  text.add(overview_summary).add(".\n\nCommands:\n");
  for (const Command* command : commands) {
    const std::size_t start = text.size();
    text.add("  ").add(command->name).pad_to(start + 19).add(command->summary).add('\n');
  }
  text.add("\n'dverg COMMAND --help' describes a command. 'dverg --version' prints the version.\n");
  print_and_leave(text);
}

// Names such as llvm-symbolizer-22, llvm-addr2line and x86_64-linux-gnu-addr2line count too.
const Command* stand_in_named(std::string_view program) {
  for (const Command* command : {&addr2line_command, &llvm_symbolizer_command, &pahole_command}) {
    if (base_name(program).find(command->name) != std::string_view::npos) return command;
  }
  return nullptr;
}

const Command& command_named(std::string_view name) {
  NearNames near(name);
  for (const Command* command : commands) {
    if (command->name == name) return *command;
    near.consider(command->name);
  }
  throw Error(ErrorCode::invalid_argument,
              format("unknown command '{}'{} (see 'dverg --help')", name, suggestion(near.take())));
}

ExitCode run(const Command& command, std::span<char*> arguments) {
  Invocation invocation(command, arguments);
  const ExitCode code = command.run(invocation);
  invocation.finish();
#ifdef DVERG_SANITIZE
  return code;  // so that the sanitizers see the destructors too
#else
  leave(code);
#endif
}

ExitCode dispatch(std::span<char*> arguments) {
  if (const Command* stand_in = arguments.empty() ? nullptr : stand_in_named(arguments[0])) {
    return run(*stand_in, arguments);
  }
  if (arguments.size() < 2) {
    throw Error(ErrorCode::invalid_argument, "no command given (see 'dverg --help')");
  }
  const std::string_view first = arguments[1];
  if (first == "--version" || first == "-v") print_version_and_leave();
  if (first == "--help" || first == "-h" || first == "help") {
    if (arguments.size() == 2) print_overview_and_leave();
    std::string help = "--help";
    std::array<char*, 3> rewritten = {arguments[2], help.data(), nullptr};
    return run(command_named(arguments[2]), std::span(rewritten).first(2));
  }
  return run(command_named(first), arguments.subspan(1));
}

ExitCode dispatch_and_report(std::span<char*> arguments) {
  prepare_for_mishaps();
  try {
    return dispatch(arguments);
  } catch (const Error& error) {
    report(error.what());
    return error.code() == ErrorCode::not_found ? ExitCode::not_found : ExitCode::failure;
  } catch (const std::bad_alloc&) {
    report("out of memory");
  } catch (const std::exception& error) {
    report(error.what());
  }
  return ExitCode::failure;
}

}  // namespace
}  // namespace dverg::cli

int main(int argc, char** argv) {
  return static_cast<int>(dverg::cli::dispatch_and_report({argv, static_cast<std::size_t>(argc)}));
}
