// What the code at a frame's address says about leaving it. That is the same for every thread that
// stands there, so it can be cached.
#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/frame_program.h"
#include "module/module.h"
#include "unwind/walk.h"

namespace dverg::unwind {

struct Site {
  enum class Kind : std::uint8_t {
    described,      // by `row` of `entry`
    undescribed,    // there is no unwind info, so only a checked guess can go on
    signal_return,  // the interrupted registers are `context_offset` above the stack pointer
    root,
    switched,  // it has changed stacks without saying so
    dead_end,  // nothing called this code, or its unwind info is unusable
    missing,   // its file is
  };

  Kind kind = Kind::undescribed;
  // The address was put on the stack for a function to return to, and follows no call.
  bool is_planted = false;
  // A signal handler has made it look as if the interrupted instruction had called this function.
  bool is_injected = false;
  bool is_go = false;
  std::uint16_t context_offset = 0;
  const module::Module* module = nullptr;
  std::uint64_t address = 0;  // the module's for the frame's instruction
  dwarf::FrameEntry entry{};
  const dwarf::FrameRow* row = nullptr;
};

// The symbol that names the address, if any.
std::optional<module::Symbol> symbol_at(const module::Module& module, std::uint64_t address);

// The row is valid until `program` is used again.
Site examine(const WalkContext& walk, const StackFrame& frame, dwarf::FrameProgram& program);

}  // namespace dverg::unwind
