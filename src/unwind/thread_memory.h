#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "dverg/thread_state.h"

namespace dverg::unwind {

// From the copy of the stack, or else from the thread's other memory.
inline bool read_memory(const ThreadState& thread, std::uint64_t address,
                        std::span<std::uint8_t> into) {
  const std::uint64_t offset = address - thread.stack_address;
  if (offset > thread.stack.size() || into.size() > thread.stack.size() - offset) {
    return thread.memory != nullptr && thread.memory->read(address, into);
  }
  std::copy_n(thread.stack.begin() + static_cast<std::ptrdiff_t>(offset), into.size(),
              into.begin());
  return true;
}

inline std::optional<std::uint64_t> read_number(const ThreadState& thread, std::uint64_t address,
                                                std::uint64_t size) {
  std::array<std::uint8_t, 8> bytes{};
  if (size > bytes.size() || !read_memory(thread, address, std::span(bytes).first(size))) {
    return std::nullopt;
  }
  return load<std::uint64_t>(bytes.data(), std::endian::little);
}

}  // namespace dverg::unwind
