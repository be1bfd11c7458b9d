// Where a call ends. A return probe replaces the return address, which no unwinder can see past: an
// exception, or a cancelled thread, then ends the program. Probes on the exits change nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "module/module.h"

namespace dverg::probe {

// At each, the stack is as it was at the entry.
struct Exit {
  std::uint64_t address = 0;
  // It lies in a function that a tail call leads to, so other calls end there too.
  bool is_shared = false;
  // Set if it is a tail call that cannot be followed. It follows "the result is".
  std::string why_no_result{};
};

struct Exits {
  std::vector<Exit> found{};
  std::vector<std::uint64_t> doubtful{};  // jumps that may or may not end the call
};

// Of the function with this entry, and of those in the same file that it ends in. Throws `Refusal`
// if its code cannot be decoded.
Exits find_exits(const module::Module& module, std::uint64_t entry);

}  // namespace dverg::probe
