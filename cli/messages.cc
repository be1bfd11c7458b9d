#include "messages.h"

#include <cstdio>

#include "base/format.h"
#include "base/text.h"

namespace dverg::cli {

void report(std::string_view message) {
  Text line;
  line.add("dverg: ");
  // A mistake in a spec is followed by two lines: the spec, and a mark under it.
  const std::size_t mark = message.rfind("\n  ");
  const std::size_t spec = message.substr(0, mark).rfind("\n  ");
  if (spec != std::string_view::npos &&
      message.find_first_not_of(" ^~", mark + 1) == std::string_view::npos) {
    line.name(message.substr(0, spec)).add('\n').name(message.substr(spec + 1, mark - spec - 1));
    line.add(message.substr(mark)).add('\n');
  } else {
    line.name(message).add('\n');
  }
  std::fwrite(line.view().data(), 1, line.size(), stderr);
}

void report_warnings(const Module& module) {
  for (const Error& warning : module.take_warnings()) report(warning.what());
}

Error usage_error(const Command& command, std::string_view problem) {
  return {ErrorCode::invalid_argument, format("{} (see 'dverg {} --help')", problem, command.name)};
}

}  // namespace dverg::cli
