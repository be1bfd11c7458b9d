// A JIT compiler names its code in /tmp/perf-PID.map, with a line "START SIZE NAME" for each piece.
#pragma once

#include <memory>
#include <string_view>

#include "module/symbol_list.h"

namespace dverg::capture {

// The kernel shows shared and huge anonymous memory as files that nobody can open.
bool is_backed_by_memory(std::string_view path);

// Passes over what is not such a line, and over a last line that is still being written.
std::shared_ptr<const module::SymbolList> read_jit_map(std::string_view text);

}  // namespace dverg::capture
