#include "dwarf/ranges.h"

namespace dverg::dwarf {
namespace {

enum class RangeListEntry : std::uint8_t {
  end_of_list,
  base_addressx,
  startx_endx,
  startx_length,
  offset_pair,
  base_address,
  start_end,
  start_length,
};

class Collector {
 public:
  Collector(const Unit& unit, std::vector<Range>& ranges)
      : unit_(unit), code_(unit.context().code()), ranges_(ranges) {}

  void add(std::uint64_t begin, std::uint64_t end) {
    if (begin < end && code_.holds(begin)) ranges_.push_back({begin, end});
  }
  void add_sized(std::uint64_t begin, std::uint64_t size) { add(begin, begin + size); }

  void read_ranges(std::uint64_t offset) {
    const unsigned size = unit_.encoding().address_size;
    const std::uint64_t selects_base = ~std::uint64_t{0} >> (64 - (8 * size));
    for (Cursor list(unit_.skeleton().section(SectionId::ranges), offset);;) {
      const std::uint64_t first = list.number(size);
      const std::uint64_t second = list.number(size);
      if (first == 0 && second == 0) return;
      if (first == selects_base) {
        // In this section, a base of 0 is how a list goes back to absolute addresses.
        set_base(second);
        base_is_live_ |= second == 0;
      } else {
        add_offsets(first, second);
      }
    }
  }

  void read_rnglists(std::uint64_t offset) {
    const unsigned size = unit_.encoding().address_size;
    for (Cursor list(unit_.section(SectionId::rnglists), offset);;) {
      const auto kind = static_cast<RangeListEntry>(list.u8());
      switch (kind) {
        case RangeListEntry::end_of_list:
          return;
        case RangeListEntry::offset_pair: {
          const std::uint64_t begin = list.uleb();
          add_offsets(begin, list.uleb());
          break;
        }
        case RangeListEntry::base_addressx:
          set_base(unit_.indexed_address(list.uleb()));
          break;
        case RangeListEntry::base_address:
          set_base(list.number(size));
          break;
        case RangeListEntry::startx_endx: {
          const std::uint64_t begin = unit_.indexed_address(list.uleb());
          add(begin, unit_.indexed_address(list.uleb()));
          break;
        }
        case RangeListEntry::startx_length: {
          const std::uint64_t begin = unit_.indexed_address(list.uleb());
          add_sized(begin, list.uleb());
          break;
        }
        case RangeListEntry::start_end: {
          const std::uint64_t begin = list.number(size);
          add(begin, list.number(size));
          break;
        }
        case RangeListEntry::start_length: {
          const std::uint64_t begin = list.number(size);
          add_sized(begin, list.uleb());
          break;
        }
        default:
          list.fail(ErrorCode::malformed, "unknown kind of range list entry");
      }
    }
  }

 private:
  // Offsets from the base of a discarded function can land in real code, so the base decides.
  void set_base(std::uint64_t base) {
    base_ = base;
    base_is_live_ = code_.holds(base) ||
                    // An empty range may sit at the very end of a section.
                    (base != 0 && code_.holds(base - 1));
  }

  void add_offsets(std::uint64_t begin, std::uint64_t end) {
    if (!base_) base_ = unit_.base_address();
    if (base_is_live_ && *base_ + begin >= *base_) add(*base_ + begin, *base_ + end);
  }

  const Unit& unit_;
  const elf::CodeMap& code_;
  std::vector<Range>& ranges_;
  std::optional<std::uint64_t> base_;
  bool base_is_live_ = true;
};

}  // namespace

void append_code_ranges(const Entry& entry, std::vector<Range>& ranges) {
  if (!entry.abbreviation().has_code) return;
  const Unit& unit = entry.unit();
  const auto [low, high, list] = entry.values<At::low_pc, At::high_pc, At::ranges>();
  Collector collector(unit, ranges);
  if (list && unit.encoding().version >= 5) {
    collector.read_rnglists(unit.range_list_offset(list));
  } else if (list) {
    collector.read_ranges(unit.range_list_offset(list));
  } else if (high && value_class(high.form) == ValueClass::address) {
    collector.add(unit.address(low), unit.address(high));
  } else if (high) {
    collector.add_sized(unit.address(low), high.number);
  }
}

}  // namespace dverg::dwarf
