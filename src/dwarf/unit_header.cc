#include "dwarf/unit_header.h"

#include <algorithm>

#include "base/limits.h"

namespace dverg::dwarf {
namespace {

constexpr std::uint64_t longest_header = 40;

// Returns what is wrong, or null. It does not throw, as recovery tries it at every offset.
const char* parse(const Sections& sections, UnitHeader& header) {
  const Region& region = sections[header.section];
  const std::uint64_t available = region.size() - std::min(header.offset, region.size());
  if (available == 0) return "the unit lies past the section's end";
  std::array<std::uint8_t, longest_header> padded{};
  std::ranges::copy(region.bytes(header.offset, std::min(available, longest_header)),
                    padded.begin());
  Cursor data(region, padded);
  const auto consumed = [&] { return longest_header - data.remaining(); };

  const auto [length, offset_size] = read_initial_length(data);
  if (consumed() > available || length > available - consumed()) {
    return "the unit runs past the section's end";
  }
  if (length > limits::unit_size - longest_header) return "the unit is larger than 4 GiB";
  header.end = header.offset + consumed() + length;

  Encoding& encoding = header.encoding;
  encoding = {.version = data.u16(), .offset_size = offset_size};
  if (encoding.version < 2 || encoding.version > 5) return "the unit's DWARF version is not 2 to 5";
  if (encoding.version == 5) {
    header.type = static_cast<UnitType>(data.u8());
    encoding.address_size = data.u8();
    header.abbreviations_offset = data.number(offset_size);
  } else {
    header.type = header.section == SectionId::types ? UnitType::type : UnitType::compile;
    header.abbreviations_offset = data.number(offset_size);
    encoding.address_size = data.u8();
  }
  if (header.type < UnitType::compile || header.type > UnitType::split_type) {
    return "the unit's type is unknown";
  }
  if (encoding.address_size != 2 && encoding.address_size != 4 && encoding.address_size != 8) {
    return "the unit's address size is not 2, 4 or 8";
  }
  if (header.abbreviations_offset >= sections[SectionId::abbrev].size()) {
    return "the unit's abbreviations are missing";
  }
  if (header.type != UnitType::compile && header.type != UnitType::partial) header.id = data.u64();
  if (header.is_type_unit()) header.type_offset = data.number(offset_size);
  header.root_offset = header.offset + consumed();
  return header.root_offset <= header.end ? nullptr : "the unit is shorter than its header";
}

UnitHeader header_at(SectionId section, std::uint64_t offset) {
  UnitHeader header;
  header.section = section;
  header.offset = offset;
  return header;
}

}  // namespace

UnitHeader read_unit_header(const Sections& sections, SectionId section, std::uint64_t offset) {
  UnitHeader header = header_at(section, offset);
  if (const char* fault = parse(sections, header)) {
    sections[section].fail(ErrorCode::malformed, offset, fault);
  }
  return header;
}

std::uint64_t find_unit_header(const Sections& sections, SectionId section, std::uint64_t offset) {
  const std::uint64_t size = sections[section].size();
  for (; offset < size; ++offset) {
    UnitHeader first = header_at(section, offset);
    if (parse(sections, first) != nullptr) continue;
    UnitHeader second = header_at(section, first.end);
    if (first.end == size || parse(sections, second) == nullptr) return offset;
    // The next unit may be damaged too. If its length is sound, the one after it can vouch.
    if (second.end <= second.offset) continue;
    UnitHeader third = header_at(section, second.end);
    if (second.end == size || parse(sections, third) == nullptr) return offset;
  }
  return size;
}

}  // namespace dverg::dwarf
