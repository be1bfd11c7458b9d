// Where the types of one unit are, and what they are called. One quick pass finds them. Entries of
// other units, which dwz, type units and LTO refer to, join when they are first met.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "dwarf/picker.h"
#include "types/dwarf_names.h"

namespace dverg::types {

// For one thread, which keeps it from unit to unit.
class UnitOutline {
 public:
  // An index into the outline. 0 is the top of a unit.
  using Place = std::uint32_t;
  static constexpr Place top = 0;

  struct Identity {
    Name name{};               // qualified; empty if it has none of its own
    bool is_local = false;     // no other unit can name it
    bool in_function = false;  // other functions of this unit may use the name too
  };

  explicit UnitOutline(DwarfNames& names) : names_(&names) {}

  enum class Symbols : std::uint8_t { none, with_code, all };
  // Without it, every entry counts as one of another unit.
  void read(const dwarf::Unit& unit, Symbols symbols);

  // Those of the unit itself are 1 to `own_count()`, in its order.
  std::uint32_t own_count() const { return own_count_; }
  std::size_t size() const { return items_.size(); }
  Tag tag(Place place) const { return items_[place].entry.tag(); }
  dwarf::Entry entry(Place place) const { return items_[place].entry; }
  Place place_of(const dwarf::Entry& entry);
  bool is_class_member(Place place) const;
  Identity identify(Place place);
  // For a caller that has read the bare name.
  Identity identify(Place place, Name bare);

  // `top` for a reference into a missing file.
  Place find(const dwarf::Unit& unit, const dwarf::Value& reference) {
    if (&unit == unit_ && reference.form == Form::ref4 && reference.number < unit.bytes().size()) {
      const Block block = blocks_[reference.number / 32];
      const std::uint32_t bit = 1U << (reference.number % 32);
      if ((block.starts & bit) != 0) return block.first + count_bits(block.starts & (bit - 1));
    }
    return find_slowly(unit, reference);
  }

  // Offsets in the unit: of defined functions, and of variables outside functions.
  std::span<const std::uint32_t> symbols() const { return symbols_; }
  // Offsets in the unit of its DW_TAG_imported_unit entries.
  std::span<const std::uint32_t> imports() const { return imports_; }

 private:
  static constexpr Place in_function = 0xffff'ffff;
  static constexpr Place unknown_scope = 0xffff'fffe;

  struct Item {
    Item(const dwarf::Entry& own, Place outer) : entry(own), scope(outer) {}
    dwarf::Entry entry;
    Place scope;
    std::uint32_t as_scope = 0;  // counts from 1 in `scopes_`, once something inside it is named
  };
  // Of 32 bytes of the unit, those at which an item starts.
  struct Block {
    std::uint32_t starts = 0;
    Place first = 0;
  };

  // Without a flag for the processor, std::popcount is a call.
  static std::uint32_t count_bits(std::uint32_t bits) {
    bits -= bits >> 1 & 0x5555'5555;
    bits = (bits & 0x3333'3333) + (bits >> 2 & 0x3333'3333);
    return ((bits + (bits >> 4)) & 0x0f0f'0f0f) * 0x0101'0101 >> 24;
  }
  Place find_slowly(const dwarf::Unit& unit, const dwarf::Value& reference);
  Place scope_of(Place place);
  Identity identify(Place place, Name bare, unsigned depth);
  Identity as_scope(Place place, unsigned depth);

  DwarfNames* names_;
  dwarf::Picker<At::name, At::specification> pick_name_;
  const dwarf::Unit* unit_ = nullptr;
  std::vector<Item> items_;
  std::vector<Identity> scopes_;
  std::uint32_t own_count_ = 0;
  std::vector<Block> blocks_;
  HashMap<const void*, Place> others_;
  std::vector<Place> open_scopes_;  // by depth
  std::vector<std::uint32_t> symbols_;
  std::vector<std::uint32_t> imports_;
};

}  // namespace dverg::types
