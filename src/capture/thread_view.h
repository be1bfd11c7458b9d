// All that a stopped thread's variables may be in.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "dverg/frame_variables.h"
#include "dverg/thread_state.h"
#include "module/address_space.h"

namespace dverg::capture {

// Those that unwinding has no use for.
struct ExtraRegisters {
  // As NT_FPREGSET has them, or NT_X86_XSTATE, which starts alike on x86-64.
  std::vector<std::uint8_t> floating{};
  std::optional<std::uint64_t> thread_pointer{};  // on x86-64
};

// From the registers of NT_PRSTATUS.
inline std::optional<std::uint64_t> thread_pointer_in(Architecture architecture, Bytes words) {
  constexpr std::size_t fs_base = 21 * sizeof(std::uint64_t);
  if (architecture != Architecture::x86_64 || words.size() < fs_base + 8) return std::nullopt;
  return load<std::uint64_t>(&words[fs_base], std::endian::little);
}

struct ThreadView {
  const ThreadState& state;
  const module::AddressSpace& code;
  const ExtraRegisters& extra;
  const Memory* memory;  // it does not change meanwhile; null if there is none
};

// The view is valid during the call. The result must outlive the source.
using VariableReader = std::function<StackVariables(const ThreadView&)>;

}  // namespace dverg::capture
