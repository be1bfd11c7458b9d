#include "dwarf/location_list.h"

#include "dwarf/address_list.h"

namespace dverg::dwarf {

std::vector<LocationRange> read_locations(const Entry& entry, At attribute) {
  using Item = AddressListReader::Item;
  constexpr auto view_pair = static_cast<Item>(9);  // GNU's way to give views within the list
  const Unit& unit = entry.unit();
  const Value value = entry.value(attribute);
  if (!value) return {};
  if (value_class(value.form) == ValueClass::block)
    return {{.expression = {unit.region(), value.bytes()}}};

  const bool is_new = unit.encoding().version >= 5;
  const Region& section = unit.section(is_new ? SectionId::loclists : SectionId::loc);
  Cursor list(section, unit.location_list_offset(value));
  const Value views_at = attribute == At::location ? entry.value(At::GNU_locviews) : Value{};
  std::optional<Cursor> views;
  // In split DWARF 5, gcc counts from the end of the section's header.
  const bool is_split = &unit.skeleton() != &unit;
  const unsigned header_size =
      is_new && is_split ? (unit.encoding().offset_size == 8 ? 20 : 12) : 0;
  const std::uint64_t start = list.offset();
  if (views_at) views.emplace(section, unit.location_list_offset(views_at) + header_size);

  std::vector<LocationRange> ranges;
  std::pair<std::uint32_t, std::uint32_t> next_views;
  const auto read_views = [&](Cursor& from) {
    next_views.first = static_cast<std::uint32_t>(from.uleb());
    next_views.second = static_cast<std::uint32_t>(from.uleb());
  };
  const auto read_expression = [&] { return list.take(is_new ? list.uleb() : list.u16()); };
  const auto add = [&](std::uint64_t begin, std::uint64_t end, bool is_live) {
    if (views) read_views(*views);
    const auto [begin_view, end_view] = std::exchange(next_views, {});
    const LocationRange range{{begin, begin_view}, {end, end_view}, read_expression()};
    if (is_live && range.begin < range.end && unit.context().code().holds(begin))
      ranges.push_back(range);
  };

  AddressListReader reader(unit);
  if (!is_new && !is_split) {
    reader.read_pairs(list, ListMeter(entry, list), add);
    return ranges;
  }
  std::optional<Cursor> elsewhere;
  for (ListMeter meter(entry, list);; meter.add_item()) {
    const auto item = static_cast<Item>(list.u8());
    if (item == view_pair) {
      read_views(list);
    } else if (item == Item::default_location) {
      elsewhere = read_expression();
    } else if (!reader.read_item(item, list, add)) {
      break;
    }
  }
  if (views && header_size != 0 && views->offset() != start)
    views->fail(ErrorCode::malformed, "the location views do not end where their list starts");
  if (elsewhere) ranges.push_back({.expression = *elsewhere});
  return ranges;
}

}  // namespace dverg::dwarf
