// A caller's account of its arguments is of the function that it called. That need not be the one
// in the next frame: tail calls leave no trace, and may even lead back to the same function.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "capture/thread_view.h"
#include "code/instruction.h"
#include "locals/code_site.h"

namespace dverg::locals {

// It borrows the thread. All addresses are the process's.
class CallProof {
 public:
  explicit CallProof(const capture::ThreadView& thread) : thread_(&thread) {}

  // Of the call that returns there, past a stub. Empty if it took its target from a register.
  std::optional<std::uint64_t> callee(std::uint64_t return_address) const;
  // Whether a chain of tail calls may lead from the function back to it.
  bool may_reenter(std::uint64_t entry);
  // The general registers that the call which returns there, and all that it leads to, leave alone.
  // gcc keeps values in them, whatever the calling convention says.
  code::RegisterSet untouched_by(std::uint64_t return_address);
  // The same, on the callee's ways to its instruction at `place`, which is not counted.
  code::RegisterSet untouched_until(std::uint64_t return_address, std::uint64_t place);

 private:
  std::optional<std::uint64_t> destination(const CodeSite& site,
                                           const code::Instruction& instruction) const;
  std::optional<std::uint64_t> through_slot(const CodeSite& site,
                                            const code::Instruction& instruction) const;
  // False if they are not all known.
  bool add_tail_callees(std::uint64_t entry, std::vector<std::uint64_t>& callees) const;

  const capture::ThreadView* thread_;
  HashMap<std::uint64_t, bool> reenters_;
  HashMap<std::uint64_t, code::RegisterSet> untouched_;
  HashMap<std::pair<std::uint64_t, std::uint64_t>, code::RegisterSet> untouched_until_;
};

}  // namespace dverg::locals
