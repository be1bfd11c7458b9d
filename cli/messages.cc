#include "messages.h"

#include <cstdio>

#include "base/format.h"
#include "base/text.h"

namespace dverg::cli {

void report(std::string_view message) {
  Text line;
  line.add("dverg: ").name(message).add('\n');
  std::fwrite(line.view().data(), 1, line.size(), stderr);
}

void report_warnings(const Module& module) {
  for (const Error& warning : module.take_warnings()) report(warning.what());
}

Error usage_error(const Command& command, std::string_view problem) {
  return {ErrorCode::invalid_argument, format("{} (see 'dverg {} --help')", problem, command.name)};
}

}  // namespace dverg::cli
