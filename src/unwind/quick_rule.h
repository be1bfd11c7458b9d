// Nearly every row says the same few things: the frame address is the stack or frame pointer plus a
// constant, and the return address and the caller's frame pointer lie a little below it. That fits
// in 31 bits, and needs only three registers.
#pragma once

#include <cstdint>

#include "base/shared_cache.h"
#include "unwind/site.h"

namespace dverg::unwind {

class QuickRule {
 public:
  enum class Kind : std::uint8_t {
    absent,  // from the cache
    from_stack_pointer,
    linked_from_stack_pointer,  // although it has linked a frame record
    from_frame_pointer,
    leaf,  // from the stack pointer, with the return address still in the link register
    root,
    slow,  // any other site
  };

  explicit QuickRule(std::uint32_t bits) : bits_(bits) {}
  QuickRule(const Site& site, const arch::CallingConvention& convention);

  static std::uint64_t key(std::uint64_t image_offset, bool is_return_address) {
    return image_offset << 1 | (is_return_address ? 1 : 0);
  }

  std::uint32_t bits() const { return bits_; }
  Kind kind() const { return static_cast<Kind>(field(0, kind_bits)); }
  // The frame pointer is not this frame's, so following it skips at least the caller.
  bool lacks_record() const { return kind() == Kind::from_stack_pointer || kind() == Kind::leaf; }
  // In words: up from the base register, then down to the return address, then down to the frame
  // pointer. The last is 0 if the frame pointer is unchanged.
  std::uint32_t to_frame_address() const { return field(frame_shift, frame_bits); }
  std::uint32_t to_return_address() const { return field(return_shift, return_bits); }
  std::uint32_t to_frame_pointer() const { return field(pointer_shift, pointer_bits); }

 private:
  static constexpr unsigned kind_bits = 3;
  static constexpr unsigned frame_bits = 13;
  static constexpr unsigned return_bits = 11;
  static constexpr unsigned pointer_bits = 4;
  static constexpr unsigned frame_shift = kind_bits;
  static constexpr unsigned return_shift = frame_shift + frame_bits;
  static constexpr unsigned pointer_shift = return_shift + return_bits;
  static_assert(pointer_shift + pointer_bits == SharedCache::value_bits);

  static std::uint32_t encode(const Site& site, const arch::CallingConvention& convention);
  std::uint32_t field(unsigned shift, unsigned count) const {
    return bits_ >> shift & ((1U << count) - 1);
  }

  std::uint32_t bits_;
};

}  // namespace dverg::unwind
