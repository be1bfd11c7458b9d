// The control-flow graphs of a module's functions, with what only the module knows: their cold
// parts, the callees that never return, landing pads, and the kernel's patched jumps.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/lazy.h"
#include "base/shared_cache.h"
#include "code/flow_graph.h"
#include "dwarf/entry.h"
#include "elf/plt.h"
#include "module/kernel_patches.h"

namespace dverg::module {

// Any thread may use it. Each call builds a graph anew; it is empty if the binary lacks the code,
// or there is no decoder for it. Damage is a warning of the module.
class FunctionFlow {
 public:
  explicit FunctionFlow(const Module& module);

  // Builds now the tables of the whole module that a kernel's graphs need.
  void prepare() const;

  // Of a function with code that is not inlined.
  std::optional<code::FlowGraph> of(const dwarf::Entry& function) const;
  // The same, but the last few are kept, for those who ask at many points. Null if it is empty.
  std::shared_ptr<const code::FlowGraph> shared(const dwarf::Entry& function) const;
  // Of the function that holds the address, by its debug info, or else its symbol or unwind info.
  std::optional<code::FlowGraph> at(std::uint64_t address) const;
  // Of code without debug info, which is entered at its start.
  std::optional<code::FlowGraph> of(code::Span extent) const;

  // The function that holds the address, by the debug info; and by the symbols or unwind info.
  std::optional<dwarf::Entry> function_at(std::uint64_t address) const;
  std::optional<code::Span> extent_at(std::uint64_t address) const;

  // The symbol of what a call or jump leads to, past a stub or a slot of the global offset table,
  // and without a version. Empty if it is not known.
  std::string_view callee_name(const code::Instruction& call) const;
  // The symbol whose address the loader puts in this slot of the global offset table, if any.
  std::string_view import_at(std::uint64_t address) const;

  std::size_t memory_use() const;

 private:
  std::optional<code::FlowGraph> build(code::FunctionCode code, const dwarf::Entry* function) const;
  const KernelPatches& patches() const {
    return patches_.get([&] { return KernelPatches(*module_); });
  }
  void see_through_thunk(code::Instruction& instruction) const;
  bool never_returns(const code::Instruction& call) const;
  bool has_no_way_out(std::uint64_t entry) const;
  std::vector<code::HiddenEdge> hidden_edges(std::span<const code::Span> parts,
                                             std::span<const code::Instruction> instructions) const;

  const Module* module_;
  bool has_thunks_;
  bool has_handlers_;
  SharedCache endings_{std::size_t{1} << 14};  // of callees
  Lazy<KernelPatches> patches_;
  mutable std::mutex recent_mutex_;
  mutable std::deque<std::pair<const void*, std::shared_ptr<const code::FlowGraph>>> recent_;
  Lazy<std::vector<elf::ImportSlot>> slots_;
};

}  // namespace dverg::module
