// Apart from options.cc, which the writer of the manual replaces.

#include "options.h"

namespace dverg::cli {

void describe_options(Text& text, const Options& options) {
  constexpr std::size_t help_column = 32;
  for (const Option& option : options) {
    if (option.help.empty()) continue;
    const std::size_t start = text.size();
    if (option.letter != 0) text.add("  -").add(option.letter).add(',');
    text.pad_to(start + 6).add("--").add(option.name);
    if (!option.value.empty() && !option.value.starts_with('[')) text.add(' ');
    text.add(option.value).add("  ").pad_to(start + help_column).add(option.help).add('\n');
  }
}

}  // namespace dverg::cli
