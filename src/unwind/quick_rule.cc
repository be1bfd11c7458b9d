#include "unwind/quick_rule.h"

namespace dverg::unwind {

QuickRule::QuickRule(const Site& site, const arch::CallingConvention& convention)
    : bits_(encode(site, convention)) {}

std::uint32_t QuickRule::encode(const Site& site, const arch::CallingConvention& convention) {
  constexpr auto slow = static_cast<std::uint32_t>(Kind::slow);
  if (site.is_planted || site.is_injected) return slow;
  if (site.kind == Site::Kind::root) return static_cast<std::uint32_t>(Kind::root);
  if (site.kind != Site::Kind::described || site.entry.common.is_signal_frame) return slow;

  const dwarf::FrameRow& row = *site.row;
  const auto changed = [&](std::uint32_t number) {
    const RegisterRule* rule = row.rule(number);
    return rule != nullptr && rule->kind != RegisterRule::Kind::same_value ? rule : nullptr;
  };
  bool fits = true;
  const auto words = [&](std::uint64_t bytes, unsigned shift, unsigned count) {
    fits &= bytes % convention.word_size == 0 && bytes / convention.word_size >> count == 0;
    return static_cast<std::uint32_t>(bytes / convention.word_size << shift);
  };
  const auto depth = [&](const RegisterRule& rule) {
    fits &= rule.kind == RegisterRule::Kind::at_offset;
    return -static_cast<std::uint64_t>(rule.operand);
  };

  // Go spells out that the caller's stack pointer is the frame address.
  if (const RegisterRule* rule = row.rule(convention.stack_pointer)) {
    fits &= rule->kind == RegisterRule::Kind::is_offset && rule->operand == 0;
  }
  const bool from_stack = row.cfa.base == convention.stack_pointer;
  fits &= row.cfa.kind == CfaRule::Kind::register_offset &&
          (from_stack || row.cfa.base == convention.frame_pointer);
  Kind kind = from_stack ? Kind::from_stack_pointer : Kind::from_frame_pointer;
  const auto frame_size = static_cast<std::uint64_t>(row.cfa.offset);
  std::uint32_t bits = words(frame_size, frame_shift, frame_bits);

  const std::uint32_t return_column = site.entry.common.return_address_register;
  const RegisterRule* frame_pointer = changed(convention.frame_pointer);
  if (const RegisterRule* return_address = changed(return_column)) {
    bits |= words(depth(*return_address), return_shift, return_bits);
    if (frame_pointer != nullptr) {
      const std::uint64_t distance = depth(*frame_pointer) - depth(*return_address);
      // A slot below the stack pointer may be dead.
      fits &= distance != 0 && (!from_stack || depth(*frame_pointer) <= frame_size);
      bits |= words(distance, pointer_shift, pointer_bits);
    }
    // Go's 64-bit code links a record wherever it has a frame, and AArch64's wherever it saves one.
    const bool is_linked = site.is_go ? convention.word_size == 8 && frame_size > 8
                                      : convention.link_register && bits >> pointer_shift == 1;
    if (from_stack && is_linked) kind = Kind::linked_from_stack_pointer;
  } else {
    fits &= from_stack && frame_pointer == nullptr && return_column == convention.link_register;
    kind = Kind::leaf;
  }
  return fits ? bits | static_cast<std::uint32_t>(kind) : slow;
}

}  // namespace dverg::unwind
