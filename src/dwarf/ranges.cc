#include "dwarf/ranges.h"

#include "dwarf/address_list.h"

namespace dverg::dwarf {

void append_code_ranges(const Entry& entry, std::vector<Range>& ranges) {
  using Item = AddressListReader::Item;
  if (!entry.abbreviation().has_code) return;
  const Unit& unit = entry.unit();
  const elf::CodeMap& code = unit.context().code();
  const auto add = [&](std::uint64_t begin, std::uint64_t end, bool is_live) {
    if (is_live && begin < end && code.holds(begin)) ranges.push_back({begin, end});
  };
  const auto [low, high, list] = entry.values<At::low_pc, At::high_pc, At::ranges>();
  if (list && unit.encoding().version >= 5) {
    AddressListReader reader(unit);
    Cursor items(unit.section(SectionId::rnglists), unit.range_list_offset(list));
    const auto next = [&] {
      const std::uint8_t number = items.u8();
      const bool is_shifted = static_cast<Item>(number) >= Item::default_location && number != 0xff;
      return static_cast<Item>(number + (is_shifted ? 1 : 0));
    };
    for (ListMeter meter(entry, items); reader.read_item(next(), items, add);) meter.add_item();
  } else if (list) {
    Cursor pairs(unit.skeleton().section(SectionId::ranges), unit.range_list_offset(list));
    AddressListReader(unit).read_pairs(pairs, ListMeter(entry, pairs), add);
  } else if (high) {
    const std::uint64_t begin = unit.address(low);
    add(begin,
        value_class(high.form) == ValueClass::address ? unit.address(high) : begin + high.number,
        true);
  }
}

}  // namespace dverg::dwarf
