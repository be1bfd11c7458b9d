// A form says how an attribute's value is stored. This file is the only one that decodes them.
#pragma once

#include <cstdint>
#include <optional>

#include "base/cursor.h"
#include "dverg/dwarf_constants.h"

namespace dverg::dwarf {

// What the sizes of forms depend on.
struct Encoding {
  std::uint16_t version = 0;
  std::uint8_t address_size = 0;
  std::uint8_t offset_size = 0;  // 8 in the 64-bit format
  auto operator<=>(const Encoding&) const = default;
};

// Units and most tables start with their length, which also tells 32-bit from 64-bit DWARF.
struct InitialLength {
  std::uint64_t length;
  std::uint8_t offset_size;
};

inline InitialLength read_initial_length(Cursor& cursor) {
  const std::uint32_t length = cursor.u32();
  return length == 0xffff'ffff ? InitialLength{cursor.u64(), 8} : InitialLength{length, 4};
}

// The bytes that the length at this offset covers. Of a compressed section, no more is inflated.
struct Contribution {
  Cursor data;
  std::uint8_t offset_size;
};
Contribution read_contribution(const Region& section, std::uint64_t offset);

// Forms grouped by the work that it takes to read or skip them.
enum class Layout : std::uint8_t {
  number,    // of `size` bytes
  constant,  // takes no bytes: it stands in the abbreviation
  uleb,
  sleb,
  block,       // after a length of `size` bytes
  uleb_block,  // after a ULEB length
  bytes,       // `size` of them
  string,
  index_and_offset,
  indirect,
};

// How to read one attribute of an entry.
struct AttributeSpec {
  At name{};
  Form form{};
  Layout layout{};
  std::uint8_t size = 0;
  // For Layout::constant, an index into the table's constants. In a skip program, the number of
  // bytes to skip before this attribute.
  std::uint16_t operand = 0;

  bool has_fixed_size() const {
    return layout == Layout::number || layout == Layout::constant || layout == Layout::bytes;
  }
};
static_assert(sizeof(AttributeSpec) == 8);  // a kernel has over a million

// Empty if the form is unknown.
std::optional<AttributeSpec> specify(At name, std::uint64_t form, Encoding encoding);

// A value as it is stored. Its unit turns it into a string, an address or an entry.
struct Value {
  Form form{};
  std::uint64_t number = 0;            // or the length of `data`
  const std::uint8_t* data = nullptr;  // of a block, an inline string, or an index with an offset

  explicit operator bool() const { return form != Form::none; }
  Bytes bytes() const { return {data, data != nullptr ? number : 0}; }
};

enum class ValueClass : std::uint8_t {
  address,
  block,
  constant,
  signed_constant,
  flag,
  reference,
  string,
  section_offset,
};
ValueClass value_class(Form form);

// Returns the value and the place after it. Out of line, to keep `read_value` small.
std::pair<Value, Cursor> read_rare_value(Cursor cursor, AttributeSpec spec, Encoding encoding);

[[gnu::always_inline]] inline Value read_value(Cursor& cursor, AttributeSpec spec,
                                               Encoding encoding, const std::int64_t* constants) {
  if (spec.layout == Layout::number) [[likely]]
    return {spec.form, cursor.number(spec.size)};
  if (spec.layout == Layout::constant) {
    return {spec.form, static_cast<std::uint64_t>(constants[spec.operand])};
  }
  if (spec.layout == Layout::uleb) return {spec.form, cursor.uleb()};
  if (spec.layout == Layout::uleb_block) {
    const Bytes block = cursor.bytes(cursor.uleb());
    return {spec.form, block.size(), block.data()};
  }
  const auto [value, rest] = read_rare_value(cursor, spec, encoding);
  cursor = rest;
  return value;
}

}  // namespace dverg::dwarf
