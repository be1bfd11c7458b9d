#include "dverg/stack_frame.h"

#include <array>

namespace dverg {

std::string_view name(FrameOrigin origin) {
  constexpr std::array names{"registers",  "unwind_info", "signal",
                             "call_chain", "entry_state", "frame_pointer"};
  return names.at(static_cast<std::size_t>(origin));
}

std::string_view name(StackEnd end) {
  constexpr std::array<std::string_view, stack_end_count> names{
      "root", "stack_dump_too_short", "file_missing", "no_unwind_info",   "stack_switched",
      "loop", "bad_return_address",   "too_deep",     "call_chain_ended", "not_recorded",
  };
  return names.at(static_cast<std::size_t>(end));
}

}  // namespace dverg
