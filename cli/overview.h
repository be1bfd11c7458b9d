// What the help and the manual say of dverg as a whole.
#pragma once

#include <string_view>

namespace dverg::cli {

inline constexpr std::string_view overview_summary =
    "Fast answers from the debug info of Linux binaries";

inline constexpr std::string_view overview_examples =
    R"(  dverg profile -- ./app                    hot stacks, lines and fields, as a web page
  dverg symbolize ./app 0x1158 main+0x10    function, line and inline chain
  dverg symbolize --json ./app < addresses  a batch, as JSON Lines
  dverg stacks perf.data --format folded    call stacks, for a flame graph
  dverg info ./app                          where the debug info was looked for
  dverg dump ./app lines --unit main.c      one line table
)";

}  // namespace dverg::cli
