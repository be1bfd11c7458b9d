#include "dwarf/frame_section.h"

#include <string_view>

#include "dwarf/form.h"

namespace dverg::dwarf {
namespace {

// Each letter announces a property, and some have data. A leading 'z' gives the data's length.
void read_augmentation(Cursor& body, std::string_view letters, const PointerReader& pointers,
                       CommonFrameEntry& common) {
  common.has_augmentation_data = letters.starts_with('z');
  Cursor data = body.take(common.has_augmentation_data ? body.uleb() : 0);
  for (std::size_t i = common.has_augmentation_data ? 1 : 0; i < letters.size(); ++i) {
    switch (letters[i]) {
      case 'R':
        common.address_encoding = {data.u8()};
        break;
      case 'P':  // the personality routine, which only exceptions need
        pointers.skip(data, {data.u8()});
        break;
      case 'L':  // the encoding of that routine's data
        common.handler_encoding = {data.u8()};
        break;
      case 'S':
        common.is_signal_frame = true;
        break;
      case 'B':  // AArch64: return addresses are signed with the second key
      case 'G':  // AArch64: the stack's memory is tagged
        break;
      default:
        // Its data has an unknown length, which hides the data that follows.
        if (!common.has_augmentation_data || letters.find('R', i) != std::string_view::npos) {
          body.fail(ErrorCode::unsupported, "the common entry has an unknown augmentation");
        }
        common.is_signal_frame |= letters.find('S', i) != std::string_view::npos;
        return;
    }
  }
}

}  // namespace

FrameSection::Record FrameSection::record_at(std::uint64_t offset) const {
  auto [body, offset_size] = read_contribution(*region_, offset);
  if (body.at_end()) return {.body = body, .is_terminator = true};
  std::optional<std::uint64_t> common_offset;
  if (is_eh_frame()) {
    // It counts back from its own place, and has 4 bytes in the 64-bit format too.
    const std::uint64_t place = body.offset();
    if (const std::uint32_t distance = body.u32(); distance != 0) common_offset = place - distance;
  } else if (const std::uint64_t id = body.number(offset_size);
             id != (offset_size == 8 ? UINT64_MAX : UINT32_MAX)) {
    common_offset = id;
  }
  return {.body = body, .common_offset = common_offset};
}

PointerReader FrameSection::pointers_of(const CommonFrameEntry& common) const {
  PointerReader pointers = pointers_;
  pointers.address_size = common.address_size;
  return pointers;
}

CommonFrameEntry FrameSection::common_at(std::uint64_t offset) const {
  auto [body, is_terminator, common_offset] = record_at(offset);
  if (is_terminator || common_offset) {
    region_->fail(ErrorCode::malformed, offset, "a common entry is expected here");
  }
  CommonFrameEntry common{.offset = offset, .address_size = pointers_.address_size};
  const std::uint8_t version = body.u8();
  if (version != 1 && version != 3 && version != 4) {
    region_->fail(ErrorCode::unsupported, offset, "the common entry's version is not 1, 3 or 4");
  }
  std::string_view letters = body.string();
  if (letters.starts_with("eh")) {  // GCC 2 put the address of its exception table here
    body.skip(common.address_size);
    letters.remove_prefix(2);
  }
  if (version == 4) {
    common.address_size = body.u8();
    common.segment_size = body.u8();
    if (common.address_size != 2 && common.address_size != 4 && common.address_size != 8) {
      region_->fail(ErrorCode::malformed, offset, "the address size is not 2, 4 or 8");
    }
  }
  common.code_alignment = body.uleb();
  common.data_alignment = body.sleb();
  common.return_address_register = version == 1 ? body.u8() : read_register_number(body);
  read_augmentation(body, letters, pointers_of(common), common);
  common.instructions = body.rest();
  return common;
}

FrameEntry FrameSection::entry_at(std::uint64_t offset, const CommonFrameEntry* known) const {
  auto [body, is_terminator, common_offset] = record_at(offset);
  if (!common_offset) region_->fail(ErrorCode::malformed, offset, "a frame entry is expected here");
  if (*common_offset >= region_->size()) {
    region_->fail(ErrorCode::malformed, offset, "its common entry lies outside the section");
  }
  const bool is_known = known != nullptr && known->offset == *common_offset;
  FrameEntry entry{
      .section = this, .offset = offset, .common = is_known ? *known : common_at(*common_offset)};

  const PointerReader pointers = pointers_of(entry.common);
  const PointerEncoding encoding = entry.common.address_encoding;
  body.skip(entry.common.segment_size);
  const std::uint64_t place = address() + body.offset();
  entry.begin = pointers.read(body, encoding);
  const std::uint64_t length = pointers.read_number(body, encoding.format());
  // A linker that discards a function leaves a distance of 0, or one of the last two addresses.
  const bool is_discarded =
      entry.begin >= pointers.last_address() - 1 ||
      (encoding.base() == PointerEncoding::Base::place && entry.begin == place);
  entry.end = entry.begin + (is_discarded ? 0 : length);
  if (entry.end != entry.begin &&
      (entry.end < entry.begin || entry.end - 1 > pointers.last_address())) {
    region_->fail(ErrorCode::malformed, offset, "the frame entry runs past the last address");
  }
  if (entry.common.has_augmentation_data) body.skip(body.uleb());
  entry.instructions = body.rest();
  return entry;
}

std::optional<std::uint64_t> FrameSection::handler_table(const FrameEntry& entry) const {
  const PointerEncoding encoding = entry.common.handler_encoding;
  if (encoding.is_omitted()) return std::nullopt;
  const PointerReader pointers = pointers_of(entry.common);
  Cursor body = record_at(entry.offset).body;
  read_address(body, entry);
  pointers.read_number(body, entry.common.address_encoding.format());
  Cursor data = body.take(body.uleb());
  if (Cursor stored = data; data.at_end() || pointers.read_number(stored, encoding.format()) == 0)
    return std::nullopt;
  return pointers.read(data, encoding);
}

std::uint64_t FrameSection::read_address(Cursor& cursor, const FrameEntry& entry) const {
  cursor.skip(entry.common.segment_size);
  return pointers_of(entry.common).read(cursor, entry.common.address_encoding);
}

}  // namespace dverg::dwarf
