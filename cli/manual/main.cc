// Writes the man pages and the bash completion, as a step of the build.
// Usage: dverg_manual_writer PAGE_FOLDER COMPLETE_BASH COMPLETION

#include <exception>
#include <fstream>
#include <iterator>

#include "base/format.h"
#include "manual/writers.h"
#include "messages.h"
#include "output.h"

namespace dverg::cli {
namespace {

void write_file(const std::string& path, std::string_view text) {
  Output output(path);
  output.write(text);
  output.finish();
}

std::string read_file(const char* path) {
  std::ifstream file(path);
  if (!file) throw Error(ErrorCode::io, "cannot be read", {.file = path});
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_manual(const char* page_folder, const char* completer, const char* completion) {
  const std::vector<CommandTable> tables = command_tables();
  write_file(format("{}/dverg.1", page_folder), overview_page());
  for (const CommandTable& table : tables) {
    write_file(format("{}/dverg-{}.1", page_folder, table.command->name), command_page(table));
  }
  write_file(completion, read_file(completer) + completion_table(tables));
}

}  // namespace
}  // namespace dverg::cli

int main(int argc, char** argv) {
  try {
    if (argc == 4) {
      dverg::cli::write_manual(argv[1], argv[2], argv[3]);
      return 0;
    }
    dverg::cli::report("usage: dverg_manual_writer PAGE_FOLDER COMPLETE_BASH COMPLETION");
  } catch (const std::exception& error) {
    dverg::cli::report(error.what());
  }
  return 1;
}
