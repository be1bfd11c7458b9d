// A host's thread may have a stack of 256 KB, which the deepest input that is accepted outgrows.
#pragma once

#include <cstddef>
#include <functional>

namespace dverg {

// Runs `work` on this thread if its stack has so much room, and else waits for another to do it.
void run_with_stack(std::size_t bytes, const std::function<void()>& work);

// For each level of a recursion through types. Throws `Error` if the stack is nearly used up.
void check_stack();
inline void check_stack(std::size_t depth) {
  constexpr std::size_t shallow = 48;
  if (depth > shallow) [[unlikely]]
    check_stack();
}

}  // namespace dverg
