#include "dwarf/landing_pads.h"

namespace dverg::dwarf {

std::vector<LandingPad> read_landing_pads(const elf::File& binary, const FrameEntry& entry) {
  std::vector<LandingPad> pads;
  const std::optional<std::uint64_t> address = entry.section->handler_table(entry);
  if (!address) return pads;
  const Region region({binary.path(), ".gcc_except_table"}, binary.contents_at(*address),
                      binary.order());
  const PointerReader pointers{
      .section_address = *address, .address_size = binary.address_size(), .binary = &binary};
  Cursor table(region);
  const PointerEncoding base_encoding{table.u8()};
  const std::uint64_t base =
      base_encoding.is_omitted() ? entry.begin : pointers.read(table, base_encoding);
  if (!PointerEncoding{table.u8()}.is_omitted()) table.uleb();  // where the caught types are
  const PointerEncoding::Format format = PointerEncoding{table.u8()}.format();
  const std::uint64_t size = table.uleb();
  for (Cursor sites = table.take(size); !sites.at_end(); sites.uleb()) {
    const std::uint64_t begin = entry.begin + pointers.read_number(sites, format);
    const std::uint64_t end = begin + pointers.read_number(sites, format);
    // Where a function's parts have a table each, clang lets each run on to the end of the last.
    if (!pads.empty() && begin < pads.back().end) break;
    if (const std::uint64_t pad = pointers.read_number(sites, format); pad != 0)
      pads.push_back({begin, end, base + pad});
  }
  return pads;
}

}  // namespace dverg::dwarf
