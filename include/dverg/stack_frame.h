// What a walk of a stack yields.
//
// Ownership: names are static text.
// Threads: all may be used from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

// How a frame was found.
enum class FrameOrigin : std::uint8_t {
  registers,      // it is the innermost
  unwind_info,    // by its callee's call frame information
  signal,         // in the context that the kernel saved for a signal handler
  call_chain,     // the kernel recorded it
  entry_state,    // its callee has no unwind info, but is a stub or had not yet touched the stack
  frame_pointer,  // it is a guess: frames between it and its callee may be missing
};

struct StackFrame {
  static constexpr std::uint32_t unmapped = 0xffff'ffff;

  std::uint64_t address = 0;         // in the process
  std::uint32_t mapping = unmapped;  // its index in the address space
  FrameOrigin origin = FrameOrigin::registers;
  bool is_return_address = false;
  bool is_signal_return = false;  // the trampoline to which a signal handler returns

  // What to symbolize. A return address may lie past the end of the caller.
  std::uint64_t instruction() const { return address - (is_return_address ? 1 : 0); }
};

// Why a walk stopped. Only `root` means that the stack is complete.
enum class StackEnd : std::uint8_t {
  root,
  stack_dump_too_short,  // the next frame is in memory that was not captured
  file_missing,          // the last frame's file is missing, or of another build
  no_unwind_info,        // and no frame pointer that passes the checks
  stack_switched,        // a runtime came from another stack, and does not say where that is
  loop,                  // the stack pointer does not advance
  bad_return_address,    // it points to no code: the stack or its unwind info is corrupt
  too_deep,              // there is no room for more frames
  call_chain_ended,      // the kernel's chain of frame pointers stops short of a root
  not_recorded,          // the sample has neither a stack nor a call chain
};
inline constexpr std::size_t stack_end_count = static_cast<std::size_t>(StackEnd::not_recorded) + 1;

// The enumerators' own names.
DVERG_API std::string_view name(FrameOrigin origin);
DVERG_API std::string_view name(StackEnd end);

struct WalkResult {
  std::size_t frames = 0;
  StackEnd end = StackEnd::root;
};

}  // namespace dverg
