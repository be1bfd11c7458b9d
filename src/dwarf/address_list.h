// Range lists and location lists give addresses in the same ways. A location list follows each
// range with an expression, which is left to the caller.
#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/overlap.h"
#include "dwarf/unit.h"

namespace dverg::dwarf {

// Both readers call `visit(begin, end, is_live)` for each range. It is not live if its base address
// is of code that the linker discarded.
class AddressListReader {
 public:
  // With the numbers of location lists. Range lists lack `default_location`.
  enum class Item : std::uint8_t {
    end_of_list,
    base_addressx,
    startx_endx,
    startx_length,
    offset_pair,
    default_location,
    base_address,
    start_end,
    start_length,
  };

  explicit AddressListReader(const Unit& unit) : unit_(unit), size_(unit.encoding().address_size) {}

  // Before DWARF 5.
  template <typename Visit>
  void read_pairs(Cursor& list, ListMeter meter, const Visit& visit) {
    const std::uint64_t selects_base = ~std::uint64_t{0} >> (64 - (8 * size_));
    for (;; meter.add_item()) {
      const std::uint64_t first = list.number(size_);
      const std::uint64_t second = list.number(size_);
      if (first == 0 && second == 0) return;
      if (first == selects_base) {
        // Here, a base of 0 is how a list goes back to absolute addresses.
        set_base(second);
        base_is_live_ |= second == 0;
      } else {
        visit_offsets(first, second, visit);
      }
    }
  }

  // False at the end of the list.
  template <typename Visit>
  [[gnu::always_inline]] bool read_item(Item item, Cursor& list, const Visit& visit) {
    switch (item) {
      case Item::end_of_list:
        return false;
      case Item::offset_pair: {
        const std::uint64_t begin = list.uleb();
        visit_offsets(begin, list.uleb(), visit);
        break;
      }
      case Item::base_addressx:
        set_base(unit_.indexed_address(list.uleb()));
        break;
      case Item::base_address:
        set_base(list.number(size_));
        break;
      case Item::startx_endx: {
        const std::uint64_t begin = unit_.indexed_address(list.uleb());
        visit(begin, unit_.indexed_address(list.uleb()), true);
        break;
      }
      case Item::startx_length: {
        const std::uint64_t begin = unit_.indexed_address(list.uleb());
        // The split DWARF of version 4 has these items too, with a fixed length.
        visit(begin, begin + (unit_.encoding().version < 5 ? list.u32() : list.uleb()), true);
        break;
      }
      case Item::start_end:
      case Item::start_length: {
        const std::uint64_t begin = list.number(size_);
        visit(begin, item == Item::start_end ? list.number(size_) : begin + list.uleb(), true);
        break;
      }
      default:
        list.fail(ErrorCode::malformed, "unknown kind of range or location list entry");
    }
    return true;
  }

 private:
  // Offsets from the base of a discarded function can land in real code, so the base decides.
  void set_base(std::uint64_t base) {
    const elf::CodeMap& code = unit_.context().code();
    base_ = base;
    // An empty range may sit at the very end of a section.
    base_is_live_ = code.holds(base) || (base != 0 && code.holds(base - 1));
  }

  template <typename Visit>
  void visit_offsets(std::uint64_t begin, std::uint64_t end, const Visit& visit) {
    if (!base_) base_ = unit_.base_address();
    visit(*base_ + begin, *base_ + end, base_is_live_ && *base_ + begin >= *base_);
  }

  const Unit& unit_;
  unsigned size_;
  std::optional<std::uint64_t> base_;
  bool base_is_live_ = true;
};

}  // namespace dverg::dwarf
