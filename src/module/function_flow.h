// The control-flow graphs of a module's functions, with what only the module knows: their cold
// parts, the callees that never return, landing pads, and the kernel's patched jumps.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "code/flow_graph.h"
#include "dwarf/entry.h"

namespace dverg::module {

class Module;

// Any thread may use it. Each call builds a graph anew; it is empty if the binary lacks the code, or
// there is no decoder for it.
class FunctionFlow {
 public:
  explicit FunctionFlow(const Module& module);
  ~FunctionFlow();

  // Of a function with code that is not inlined.
  std::optional<code::FlowGraph> of(const dwarf::Entry& function) const;
  // Of the function that holds the address, by its debug info, or else its symbol or unwind info.
  std::optional<code::FlowGraph> at(std::uint64_t address) const;

 private:
  struct Tables;

  const Module* module_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace dverg::module
