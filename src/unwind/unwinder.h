// Walks stacks.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "dverg/stack_frame.h"
#include "dverg/thread_state.h"
#include "module/address_space.h"

namespace dverg::dwarf {
class FrameProgram;
}

namespace dverg::unwind {

// Holds the scratch space of one thread. A walk allocates only when it is the first to need one of
// a module's tables, and does not throw: damage is a warning of the module.
class Unwinder {
 public:
  Unwinder();
  Unwinder(Unwinder&&) noexcept;
  ~Unwinder();

  // Fills `frames` from its start, innermost first. If `registers` is not empty, it gets those of
  // each frame, as far as they can be recovered; that is many times slower.
  WalkResult walk(const ThreadState& thread, const module::AddressSpace& space,
                  std::span<StackFrame> frames, std::span<Registers> registers = {});

  // The same for a chain of addresses that the kernel took from frame pointers. Code without
  // frame pointers leaves anything in them, so the chain is cut where it stops making sense. A
  // frame that follows such code is marked, as callers between them are missing.
  WalkResult follow(std::span<const std::uint64_t> chain, const module::AddressSpace& space,
                    std::span<StackFrame> frames);

 private:
  std::unique_ptr<dwarf::FrameProgram> program_;
};

}  // namespace dverg::unwind
