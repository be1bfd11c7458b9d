// What is known at one point of a function: its registers, and the words that it keeps in its
// frame.
#pragma once

#include <algorithm>
#include <vector>

#include "access/limits.h"
#include "access/pointers.h"

namespace dverg::access {

struct Slot {
  std::int32_t offset = 0;
  std::uint32_t frame = 0;  // as `Value::id`
  Value value{};

  bool operator==(const Slot&) const = default;
};

struct State {
  static bool names_slot(const Value& address) {
    return address.is(Value::Kind::frame) && address.stride == 0 &&
           address.offset > INT32_MIN / 2 && address.offset < INT32_MAX / 2;
  }

  // These take an address that `names_slot`.
  const Value* slot_at(const Value& address) const {
    const auto found = std::ranges::lower_bound(slots, address.offset, {}, &Slot::offset);
    const bool is_there =
        found != slots.end() && found->offset == address.offset && found->frame == address.id;
    return is_there ? &found->value : nullptr;
  }
  void forget(const Value& address, std::int64_t size) {
    std::erase_if(slots, [&](const Slot& slot) {
      return slot.offset + 8 > address.offset && slot.offset < address.offset + size;
    });
  }
  void keep(const Value& address, const Value& value) {
    forget(address, 8);
    if (slots.size() == limits::tracked_slots) return;
    slots.insert(std::ranges::lower_bound(slots, address.offset, {}, &Slot::offset),
                 {static_cast<std::int32_t>(address.offset), address.id, value});
  }

  bool operator==(const State&) const = default;

  Registers registers{};
  std::vector<Slot> slots{};  // by offset
};

}  // namespace dverg::access
