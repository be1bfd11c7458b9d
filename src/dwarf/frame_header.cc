#include "dwarf/frame_header.h"

#include <span>

#include "base/search.h"

namespace dverg::dwarf {
namespace {

using Format = PointerEncoding::Format;

// What every linker writes: two signed 32-bit distances from the header.
constexpr std::uint8_t usual_encoding = 0x3b;
struct UsualRow {
  std::uint8_t begin[4];
  std::uint8_t entry[4];
};

PointerReader with_header_as_data(PointerReader pointers) {
  pointers.data = pointers.section_address;
  return pointers;
}

struct Encodings {
  PointerEncoding section;
  PointerEncoding count;
  PointerEncoding rows;
};

Encodings read_encodings(Cursor& cursor) {
  if (cursor.u8() != 1) cursor.region().fail(ErrorCode::unsupported, 0, "the version is not 1");
  return {{cursor.u8()}, {cursor.u8()}, {cursor.u8()}};
}

}  // namespace

std::uint64_t FrameHeader::section_address(const Region& region, PointerReader pointers) {
  Cursor cursor(region);
  const Encodings encodings = read_encodings(cursor);
  return with_header_as_data(pointers).read(cursor, encodings.section);
}

FrameHeader::FrameHeader(const Region& region, PointerReader pointers)
    : region_(&region), pointers_(with_header_as_data(pointers)) {
  Cursor cursor(region);
  const Encodings encodings = read_encodings(cursor);
  pointers_.skip(cursor, encodings.section);
  if (encodings.count.is_omitted() || encodings.rows.is_omitted()) return;
  size_ = pointers_.read(cursor, encodings.count);
  if (size_ == 0) return;
  encoding_ = encodings.rows;
  if (encoding_.base() == PointerEncoding::Base::aligned) pointers_.align(cursor);
  rows_ = cursor.rest();

  const auto skip_row = [&] {
    pointers_.read(cursor, encoding_);
    pointers_.read(cursor, encoding_);
  };
  if (encoding_.format() != Format::uleb && encoding_.format() != Format::sleb) {
    skip_row();
    row_size_ = cursor.position() - rows_.data();
    if (size_ > rows_.size() / row_size_) region.fail_at_end(region.size());
    return;
  }
  while (row_starts_.size() < size_) {
    row_starts_.push_back(cursor.position() - rows_.data());
    skip_row();
  }
}

bool FrameHeader::has_usual_rows() const {
  return encoding_.bits == usual_encoding && region_->order() == std::endian::native;
}

FrameHeader::Row FrameHeader::operator[](std::size_t index) const {
  if (has_usual_rows()) [[likely]] {
    const auto at = [&](std::size_t offset) {
      const auto distance = load<std::int32_t>(&rows_[(index * sizeof(UsualRow)) + offset]);
      return (pointers_.section_address + distance) & pointers_.last_address();
    };
    return {at(offsetof(UsualRow, begin)), at(offsetof(UsualRow, entry))};
  }
  Cursor cursor(*region_, rows_.subspan(row_size_ != 0 ? index * row_size_ : row_starts_[index]));
  return {pointers_.read(cursor, encoding_), pointers_.read(cursor, encoding_)};
}

std::size_t FrameHeader::count_at_most(std::uint64_t address) const {
  if (has_usual_rows()) [[likely]] {
    const std::span rows(reinterpret_cast<const UsualRow*>(rows_.data()), size_);
    const std::uint64_t mask = pointers_.last_address();
    return dverg::count_at_most(rows, address, [&](const UsualRow& row) {
      return (pointers_.section_address + load<std::int32_t>(row.begin)) & mask;
    });
  }
  // One byte stands in for each row.
  return dverg::count_at_most(rows_.first(size_), address, [&](const std::uint8_t& row) {
    return (*this)[&row - rows_.data()].begin;
  });
}

}  // namespace dverg::dwarf
