// What the parts of the unwinder share during one walk.
#pragma once

#include <cstdint>
#include <optional>

#include "arch/calling_convention.h"
#include "dverg/stack_frame.h"
#include "dverg/thread_state.h"
#include "module/address_space.h"

namespace dverg::unwind {

struct WalkContext {
  WalkContext(const ThreadState& walked, const module::AddressSpace& mappings);

  // Without the signature that pointer authentication adds.
  std::uint64_t code_address(std::uint64_t pointer) const { return pointer & address_bits; }
  std::optional<std::uint64_t> word_at(std::uint64_t address) const;
  // Fills `into` with the code at the address, from its file or else from memory.
  bool read_code(std::uint64_t address, std::span<std::uint8_t> into) const;
  // Empty if no call ends at the address. Where the code cannot be read, an indirect one is
  // assumed.
  std::optional<arch::CallInstruction> call_before(std::uint64_t address) const;
  // Null unless the address is in the code to which signal handlers return.
  const arch::SignalReturn* signal_return_at(std::uint64_t address) const;
  // Those of the callee's registers that its caller still has.
  Registers preserved(const Registers& callee) const;

  const ThreadState& thread;
  const module::AddressSpace& space;
  const arch::CallingConvention& convention;
  std::uint64_t address_bits;
};

// The outcome of looking for a frame's caller.
struct Step {
  std::optional<StackEnd> end{};  // set if there is no caller
  FrameOrigin origin = FrameOrigin::unwind_info;
  bool lacked_register = false;  // with more registers known, it might have gone better
};

}  // namespace dverg::unwind
