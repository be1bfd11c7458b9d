// A module's call frame information as it is stored. Each entry covers a range of code, usually a
// function, with a table whose rows say how to find the caller's registers. To walk a stack, use
// "dverg/unwinder.h".
//
// Ownership: `CallFrames` keeps its module alive. Entries, and the expressions in rows, borrow from
// the module.
// Threads: every method may be called from any thread at any time.
// Errors: methods that read rows throw `Error` on damage, which concerns that entry alone. An entry
// whose start is damaged is left out, with a warning in the module.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/frame_rules.h"
#include "dverg/module.h"

namespace dverg {

namespace dwarf {
struct FrameEntry;
class FrameSection;
}  // namespace dwarf

struct CallFrameRow {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive
  CfaRule cfa{};
  // By rising number, for the registers that have one. The calling convention governs the others.
  std::vector<RegisterRule> rules{};
  // On AArch64. Also true where only the running program can tell.
  bool return_address_is_signed = false;
};

class DVERG_API CallFrameEntry {
 public:
  std::string_view section() const;  // ".eh_frame" or ".debug_frame"
  std::uint64_t offset() const { return offset_; }
  std::uint64_t begin() const { return begin_; }
  std::uint64_t end() const { return end_; }  // exclusive
  std::uint32_t return_address_register() const { return return_address_register_; }
  // Its caller was interrupted, so the return address follows no call.
  bool is_signal_frame() const { return is_signal_frame_; }

  // By rising address. They cover the entry exactly, and none is empty.
  std::vector<CallFrameRow> rows() const;
  // The same rows, each valid only during its visit.
  void for_each_row(const std::function<void(const CallFrameRow&)>& visit) const;
  // Empty if the entry does not cover the address.
  std::optional<CallFrameRow> row_at(std::uint64_t address) const;

  // An expression of one of its rows, as in "rsp+8; deref; plus_uconst 16".
  std::string spell(std::span<const std::uint8_t> expression) const;

 private:
  friend class CallFrames;
  explicit CallFrameEntry(const dwarf::FrameEntry& entry);

  const dwarf::FrameSection* section_;
  std::uint64_t offset_;
  std::uint64_t begin_;
  std::uint64_t end_;
  std::uint32_t return_address_register_;
  std::uint8_t address_size_;
  bool is_signal_frame_;
};

class DVERG_API CallFrames {
 public:
  explicit CallFrames(Module module) : module_(std::move(module)) {}

  // The entries of .eh_frame by rising address, then those of .debug_frame, without those that are
  // empty or of discarded functions. The first call of either method reads both sections.
  std::size_t size() const;
  std::optional<CallFrameEntry> entry(std::size_t index) const;  // empty from `size()` on

  // From .eh_frame if that covers the address, and otherwise from .debug_frame.
  std::optional<CallFrameEntry> entry_at(std::uint64_t address) const;
  std::optional<CallFrameRow> row_at(std::uint64_t address) const;

  // Of a DWARF register number: such as "rsp", or "reg72" if it is no general register.
  std::string register_name(std::uint64_t number) const;

 private:
  Module module_;
};

}  // namespace dverg
