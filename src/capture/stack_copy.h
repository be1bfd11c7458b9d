#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/procfs.h"

namespace dverg::capture {

// The live part of a stopped thread's stack. If the thread is in a signal handler on an alternate
// stack, that of the interrupted stack too.
class StackCopy final : public Memory {
 public:
  StackCopy(const Registers& registers, std::span<const MemoryArea> areas,
            const LiveMemory& memory);

  // It borrows from this object.
  ThreadState state(const Registers& registers) const;
  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override;

 private:
  struct Piece {
    std::uint64_t address = 0;
    std::vector<std::uint8_t> bytes{};
  };

  void copy(std::uint64_t stack_pointer, std::span<const MemoryArea> areas,
            const LiveMemory& memory);

  std::vector<Piece> pieces_;
};

}  // namespace dverg::capture
