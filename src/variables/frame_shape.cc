#include "variables/frame_shape.h"

#include <algorithm>

#include "dwarf/frame_program.h"

namespace dverg::variables {
namespace {

bool is_same(const CfaRule& one, const CfaRule& other) {
  return one.kind == other.kind && (one.kind == CfaRule::Kind::expression ||
                                    (one.base == other.base && one.offset == other.offset));
}

}  // namespace

FrameShape::FrameShape(const module::Module& module, std::uint64_t entry, std::uint64_t body) {
  const std::optional<dwarf::FrameEntry> found = module.call_frames().find(entry);
  if (!found) return;
  dwarf::FrameProgram program;
  program.for_each_row(*found, [&](const dwarf::FrameRow& row) {
    if (row.end <= entry) return;
    if (row.begin <= body && body < row.end) at_body_ = rules_.size();
    for (const RegisterRule& rule : row.rules()) {
      if (saves(rule.number)) continue;
      saved_.push_back(rule.number);
      if (at_first_save_ == 0) at_first_save_ = rules_.size();
    }
    rules_.push_back(row.cfa);
    bounds_.push_back(row.begin);
    has_frame_ |= !is_same(row.cfa, rules_.front());
  });
  bounds_.push_back(found->end);
}

bool FrameShape::is_frameless(const CfaRule& rule) const {
  return has_frame_ && is_same(rule, rules_.front());
}

bool FrameShape::is_frameless_within(std::uint64_t begin, std::uint64_t end) const {
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    if (std::max(begin, bounds_[i]) < std::min(end, bounds_[i + 1]) && is_frameless(rules_[i]))
      return true;
  }
  return false;
}

bool FrameShape::is_stack_pointer(std::uint64_t register_number) const {
  return !rules_.empty() && rules_.front().base == register_number;
}

bool FrameShape::saves(std::uint64_t register_number) const {
  return std::ranges::count(saved_, register_number) != 0;
}

std::optional<CfaRule> FrameShape::steady_rule(std::uint64_t register_number) const {
  if (rules_.empty()) return std::nullopt;
  if (!is_frameless(rules_[at_body_])) return rules_[at_body_];

  // The prologue was moved down to the paths that need it, and the line table does not say where.
  if (!is_stack_pointer(register_number)) {
    const auto by_pointer = std::ranges::find(rules_, register_number, &CfaRule::base);
    return by_pointer != rules_.end() ? std::optional(*by_pointer) : std::nullopt;
  }
  // clang tells of saved registers once it has made room for the frame. If the stack grows after
  // that, it may be for pushed arguments or for the rest of a large frame.
  const CfaRule& made =
      at_first_save_ != 0
          ? rules_[at_first_save_]
          : *std::ranges::find_if(rules_, [&](const CfaRule& rule) { return !is_frameless(rule); });
  const bool grows =
      std::ranges::any_of(rules_, [&](const CfaRule& rule) { return rule.offset > made.offset; });
  return grows ? std::nullopt : std::optional(made);
}

}  // namespace dverg::variables
