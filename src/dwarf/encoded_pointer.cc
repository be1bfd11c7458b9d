#include "dwarf/encoded_pointer.h"

namespace dverg::dwarf {
namespace {

using Base = PointerEncoding::Base;
using Format = PointerEncoding::Format;

std::uint64_t read_extended(Cursor& cursor, Format format, unsigned word) {
  switch (format) {
    case Format::word:
    case Format::signed_word:
      return cursor.number(word);
    case Format::uleb:
      return cursor.uleb();
    case Format::sleb:
      return cursor.sleb();
    case Format::u16:
      return cursor.u16();
    case Format::s16:
      return cursor.read<std::int16_t>();
    case Format::u32:
      return cursor.u32();
    case Format::s32:
      return cursor.read<std::int32_t>();
    case Format::u64:
    case Format::s64:
      return cursor.u64();
  }
  cursor.fail(ErrorCode::malformed, "a pointer has an unknown encoding");
}

}  // namespace

std::uint64_t PointerReader::read_number(Cursor& cursor, Format format) const {
  return read_extended(cursor, format, address_size) & last_address();
}

void PointerReader::skip(Cursor& cursor, PointerEncoding encoding) const {
  if (encoding.is_omitted()) return;
  if (encoding.base() == Base::aligned) align(cursor);
  read_number(cursor, encoding.format());
}

std::uint64_t PointerReader::read(Cursor& cursor, PointerEncoding encoding) const {
  std::optional<std::uint64_t> base = 0;
  switch (encoding.base()) {
    case Base::none:
      break;
    case Base::place:
      base = section_address + cursor.offset();
      break;
    case Base::text:
      base = text;
      break;
    case Base::data:
      base = data;
      break;
    case Base::function:  // of use only for exception data, which is skipped
      base = std::nullopt;
      break;
    case Base::aligned:
      align(cursor);
      break;
    default:
      cursor.fail(ErrorCode::malformed, "a pointer has an unknown encoding");
  }
  if (!base) cursor.fail(ErrorCode::unsupported, "a pointer counts from an unknown address");
  const std::uint64_t value = (*base + read_number(cursor, encoding.format())) & last_address();
  if (!encoding.is_indirect()) return value;

  const Bytes slot = binary != nullptr ? binary->loaded_bytes(value) : Bytes();
  if (slot.size() < address_size) {
    cursor.fail(ErrorCode::malformed, "an indirect pointer leads out of the file");
  }
  return Cursor(binary->whole(), slot).number(address_size);
}

}  // namespace dverg::dwarf
