// Runs call frame instructions. They describe a table with a row for each stretch of code.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/cursor.h"
#include "base/limits.h"
#include "dverg/frame_rules.h"
#include "dwarf/frame_section.h"

namespace dverg::dwarf {

// Room for rules that costs nothing to make. Only those that were written may be read.
template <std::size_t capacity>
union RuleStorage {
  RuleStorage() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  RegisterRule items[capacity];
};

// The rules for one stretch of code. It never allocates.
class FrameRow {
 public:
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive
  CfaRule cfa;
  // On AArch64. Also true where only the running program can tell.
  bool return_address_is_signed = false;

  // Only of the registers that the instructions mention, in no particular order.
  std::span<const RegisterRule> rules() const { return {rules_.items, rule_count_}; }
  // Null if they do not mention it.
  const RegisterRule* rule(std::uint32_t number) const {
    for (const RegisterRule& known : rules()) {
      if (known.number == number) return &known;
    }
    return nullptr;
  }

 private:
  friend class FrameProgram;

  std::size_t rule_count_ = 0;
  RuleStorage<limits::rules_per_frame> rules_;
};

// Its scratch space is large, so keep one and use it again. It never allocates.
class FrameProgram {
 public:
  // The entry must cover the address. The row is valid until the next call. Throws `Error` if the
  // instructions are malformed.
  const FrameRow& row_at(const FrameEntry& entry, std::uint64_t address);

  // By rising address. The rows cover the entry exactly, and none is empty.
  template <typename Visit>
  void for_each_row(const FrameEntry& entry, const Visit& visit) {
    for (Cursor instructions = start(entry); row_.end < entry.end;) {
      run(entry, instructions, row_.end);
      visit(static_cast<const FrameRow&>(row_));
    }
  }

 private:
  // A row without its addresses. Its rules are a stretch of `saved_rules_`.
  struct State {
    CfaRule cfa;
    bool return_address_is_signed = false;
    std::size_t first_rule = 0;
    std::size_t rule_count = 0;
  };

  // Runs the common entry's instructions, and returns the entry's own.
  Cursor start(const FrameEntry& entry);
  // Goes on from the end of the row to the row that holds the address.
  void run(const FrameEntry& entry, Cursor& instructions, std::uint64_t address);
  void change_rules(const FrameEntry& entry, Cursor& instructions, std::uint8_t opcode);
  void change_cfa(const FrameEntry& entry, Cursor& instructions, std::uint8_t opcode);
  void set(const FrameEntry& entry, const RegisterRule& rule);
  void restore(const FrameEntry& entry, std::uint32_t number);
  State save();
  void load(const State& state);

  FrameRow row_;
  State initial_;
  std::size_t depth_ = 0;
  std::array<State, limits::remembered_frame_states> remembered_;
  std::size_t saved_rule_count_ = 0;
  RuleStorage<(limits::remembered_frame_states + 1) * limits::rules_per_frame> saved_rules_;
};

}  // namespace dverg::dwarf
