#include "dwarf/form.h"

#include <algorithm>

namespace dverg::dwarf {

Contribution read_contribution(const Region& section, std::uint64_t offset) {
  constexpr std::uint64_t longest_length = 12;
  if (offset >= section.size()) section.fail_at_end(offset);
  Cursor start(section, offset, std::min(longest_length, section.size() - offset));
  const auto [length, offset_size] = read_initial_length(start);
  if (length > section.size() - start.offset()) {
    section.fail(ErrorCode::truncated, offset, "the stated length runs past the section's end");
  }
  return {Cursor(section, start.offset(), length), offset_size};
}

std::optional<AttributeSpec> specify(At name, std::uint64_t form, Encoding encoding) {
  if (form > 0xffff) return std::nullopt;
  const auto spec = [&](Layout layout, std::uint8_t size = 0) {
    return AttributeSpec{name, static_cast<Form>(form), layout, size};
  };
  // clang-format off
  switch (static_cast<Form>(form)) {
    using enum Form;
    case data1: case ref1: case flag: case strx1: case addrx1:
      return spec(Layout::number, 1);
    case data2: case ref2: case strx2: case addrx2:
      return spec(Layout::number, 2);
    case strx3: case addrx3:
      return spec(Layout::number, 3);
    case data4: case ref4: case ref_sup4: case strx4: case addrx4:
      return spec(Layout::number, 4);
    case data8: case ref8: case ref_sup8: case ref_sig8:
      return spec(Layout::number, 8);
    case addr:
      return spec(Layout::number, encoding.address_size);
    case ref_addr:
      return spec(Layout::number, encoding.version == 2 ? encoding.address_size
                                                        : encoding.offset_size);
    case strp: case line_strp: case strp_sup: case sec_offset: case GNU_ref_alt: case GNU_strp_alt:
      return spec(Layout::number, encoding.offset_size);
    case flag_present: case implicit_const:
      return spec(Layout::constant);
    case udata: case ref_udata: case strx: case addrx: case loclistx: case rnglistx:
    case GNU_addr_index: case GNU_str_index:
      return spec(Layout::uleb);
    case sdata: return spec(Layout::sleb);
    case block1: return spec(Layout::block, 1);
    case block2: return spec(Layout::block, 2);
    case block4: return spec(Layout::block, 4);
    case block: case exprloc: return spec(Layout::uleb_block);
    case data16: return spec(Layout::bytes, 16);
    case string: return spec(Layout::string);
    case LLVM_addrx_offset: return spec(Layout::index_and_offset);
    case indirect: return spec(Layout::indirect);
    case Form::none:
      break;
  }
  // clang-format on
  return std::nullopt;
}

ValueClass value_class(Form form) {
  // clang-format off
  switch (form) {
    using enum Form;
    case addr: case addrx: case addrx1: case addrx2: case addrx3: case addrx4:
    case GNU_addr_index: case LLVM_addrx_offset:
      return ValueClass::address;
    case block: case block1: case block2: case block4: case exprloc: case data16:
      return ValueClass::block;
    case sdata: case implicit_const:
      return ValueClass::signed_constant;
    case flag: case flag_present:
      return ValueClass::flag;
    case ref1: case ref2: case ref4: case ref8: case ref_udata: case ref_addr: case ref_sig8:
    case ref_sup4: case ref_sup8: case GNU_ref_alt:
      return ValueClass::reference;
    case string: case strp: case line_strp: case strp_sup: case GNU_strp_alt:
    case strx: case strx1: case strx2: case strx3: case strx4: case GNU_str_index:
      return ValueClass::string;
    case sec_offset: case loclistx: case rnglistx:
      return ValueClass::section_offset;
    default:
      return ValueClass::constant;
  }
  // clang-format on
}

std::pair<Value, Cursor> read_rare_value(Cursor cursor, AttributeSpec spec, Encoding encoding) {
  Value value{spec.form};
  const auto set_bytes = [&](Bytes bytes) { value = {spec.form, bytes.size(), bytes.data()}; };
  switch (spec.layout) {
    case Layout::sleb:
      value.number = cursor.sleb();
      break;
    case Layout::block:
      set_bytes(cursor.bytes(cursor.number(spec.size)));
      break;
    case Layout::bytes:
      set_bytes(cursor.bytes(spec.size));
      break;
    case Layout::string:
      set_bytes(as_bytes(cursor.string()));
      break;
    case Layout::index_and_offset: {
      const std::uint8_t* start = cursor.position();
      cursor.uleb();
      cursor.skip(4);
      set_bytes({start, cursor.position()});
      break;
    }
    default: {
      const std::optional<AttributeSpec> actual = specify(spec.name, cursor.uleb(), encoding);
      if (!actual || actual->form == Form::indirect || actual->form == Form::implicit_const) {
        cursor.fail(ErrorCode::malformed, "an indirect form names no usable form");
      }
      constexpr std::int64_t present = 1;
      value = read_value(cursor, *actual, encoding, &present);
    }
  }
  return {value, cursor};
}

}  // namespace dverg::dwarf
