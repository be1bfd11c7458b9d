// The jumps that a kernel's code gains as it runs: static keys, the fixups of faulting
// instructions, and the tests of processor features.
#pragma once

#include <span>
#include <vector>

#include "code/flow_graph.h"

namespace dverg::module {

class Module;

// Any thread may use it. It borrows the module, and is empty unless that is a kernel or one of its
// modules.
class KernelPatches {
 public:
  explicit KernelPatches(const Module& module);

  void add_edges(std::span<const code::Instruction> instructions,
                 std::vector<code::HiddenEdge>& edges) const;

 private:
  void read_table(std::uint64_t address, std::uint64_t size, std::size_t entry_size);
  void add_feature_test(const code::Instruction& jump, std::vector<code::HiddenEdge>& edges) const;

  const elf::File* binary_;
  const elf::Section* feature_tests_;
  std::vector<code::HiddenEdge> edges_;  // by their sources
};

}  // namespace dverg::module
