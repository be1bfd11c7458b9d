// A library assembled from a few lines and mapped at a known address, on which tests set out stacks
// by hand.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/unwinder.h"

namespace dverg::test {

class Stage {
 public:
  static constexpr std::uint64_t base = 0x5500'0000;
  static constexpr std::uint64_t size = 0x10'0000;
  static constexpr std::uint64_t top = 0x7000'0000;  // the stack pointer

  // In the source, `begin NAME` and `end` enclose a function with unwind info.
  Stage(Architecture architecture, std::string_view source);

  const Module& module() const { return module_; }
  AddressSpace space() const;
  // The address of a label.
  std::uint64_t operator[](std::string_view label) const;

  // It borrows the words. All other registers are 0.
  ThreadState thread(std::uint64_t address, const std::vector<std::uint64_t>& words,
                     std::uint64_t frame_pointer = 0) const;
  // "leaf middle start: root", by the labels at the frames' addresses. Fails the test unless a
  // walk that recovers all registers says the same.
  std::string walk(const ThreadState& thread, std::size_t room = 16) const;
  std::string spell(std::span<const StackFrame> frames, WalkResult result) const;

  AddressSpaceBuilder mappings;

 private:
  using Labels = std::map<std::string, std::uint64_t>;

  Architecture architecture_;
  Module module_;
  Labels labels_;
};

}  // namespace dverg::test
