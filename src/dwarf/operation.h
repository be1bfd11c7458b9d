// The operations of a DWARF expression, decoded one at a time.
#pragma once

#include <cstdint>

#include "base/cursor.h"
#include "dwarf/form.h"

namespace dverg::dwarf {

// Families such as lit0...lit31 are decoded to their general form, and GNU's early spellings to the
// standard's. `constu` stands for every constant.
enum class Op : std::uint8_t {
  addr = 0x03,
  deref = 0x06,
  constu = 0x10,
  dup = 0x12,
  drop,
  over,
  pick,
  swap,
  rot,
  xderef,
  abs,
  and_,
  div,
  minus,
  mod,
  mul,
  neg,
  not_,
  or_,
  plus,
  plus_uconst,
  shl,
  shr,
  shra,
  xor_,
  bra,
  eq,
  ge,
  gt,
  le,
  lt,
  ne,
  skip,
  regx = 0x90,
  fbreg,
  bregx,
  piece,
  deref_size,
  xderef_size,
  nop,
  push_object_address,
  call2,
  call4,
  call_ref,
  form_tls_address,
  call_frame_cfa,
  bit_piece,
  implicit_value,
  stack_value,
  implicit_pointer,
  addrx,
  constx,
  entry_value,
  const_type,
  regval_type,
  deref_type,
  xderef_type,
  convert,
  reinterpret,
  uninitialized = 0xf0,
  parameter_ref = 0xfa,
  variable_value = 0xfd,
};

struct Operation {
  Op op = Op::nop;
  // In the standard's order. Signed operands are extended to 64 bits.
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  Bytes block{};
};

struct OperandSizes {
  std::uint8_t address = 8;
  std::uint8_t reference = 4;  // to an entry of another unit
};

inline OperandSizes operand_sizes(Encoding encoding) {
  return {encoding.address_size,
          encoding.version == 2 ? encoding.address_size : encoding.offset_size};
}

// Throws `Error` for an unknown operation, as its length is then unknown too.
Operation read_operation(Cursor& cursor, OperandSizes sizes);

}  // namespace dverg::dwarf
