#include "dwarf/operation.h"

#include <array>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace dverg::dwarf {
namespace {

// One letter for each operand:
//   1 2 4 8  unsigned, of that size     b h w  signed, of 1, 2 and 4 bytes
//   u s      LEB128                     a r    an address, a reference
//   B C      a block, with its length as LEB128 or in one byte
struct Syntax {
  Op op = Op::nop;
  const char* operands = nullptr;
};

constexpr std::array<Syntax, 256> syntaxes = [] {
  std::array<Syntax, 256> table;
  const auto define = [&](const char* operands, std::initializer_list<Op> ops) {
    for (const Op op : ops) table[static_cast<std::uint8_t>(op)] = {op, operands};
  };
  for (auto code = static_cast<unsigned>(Op::dup); code <= static_cast<unsigned>(Op::ne); ++code) {
    define("", {static_cast<Op>(code)});
  }
  define("", {Op::deref, Op::nop, Op::push_object_address, Op::form_tls_address, Op::call_frame_cfa,
              Op::stack_value, Op::uninitialized});
  define("1", {Op::pick, Op::deref_size, Op::xderef_size});
  define("2", {Op::call2});
  define("4", {Op::call4, Op::parameter_ref});
  define("h", {Op::bra, Op::skip});
  define("u", {Op::constu, Op::plus_uconst, Op::regx, Op::piece, Op::addrx, Op::constx, Op::convert,
               Op::reinterpret});
  define("s", {Op::fbreg});
  define("a", {Op::addr});
  define("r", {Op::call_ref, Op::variable_value});
  define("us", {Op::bregx});
  define("uu", {Op::bit_piece, Op::regval_type});
  define("rs", {Op::implicit_pointer});
  define("1u", {Op::deref_type, Op::xderef_type});
  define("B", {Op::implicit_value, Op::entry_value});
  define("uC", {Op::const_type});

  unsigned code = 0x08;  // const1u, const1s, const2u...
  for (const char* operand : {"1", "b", "2", "h", "4", "w", "8", "8", "u", "s"}) {
    table[code++] = {Op::constu, operand};
  }
  constexpr std::pair<unsigned, Op> gnu_spellings[] = {
      {0xe0, Op::form_tls_address}, {0xf2, Op::implicit_pointer}, {0xf3, Op::entry_value},
      {0xf4, Op::const_type},       {0xf5, Op::regval_type},      {0xf6, Op::deref_type},
      {0xf7, Op::convert},          {0xf9, Op::reinterpret},      {0xfb, Op::addrx},
      {0xfc, Op::constx},
  };
  for (const auto& [gnu, op] : gnu_spellings) table[gnu] = table[static_cast<std::uint8_t>(op)];
  return table;
}();

std::uint64_t read_number(Cursor& cursor, char letter, OperandSizes sizes) {
  switch (letter) {
    case 'b':
      return static_cast<std::uint64_t>(std::int64_t{cursor.read<std::int8_t>()});
    case 'h':
      return cursor.read<std::int16_t>();
    case 'w':
      return cursor.read<std::int32_t>();
    case 'u':
      return cursor.uleb();
    case 's':
      return cursor.sleb();
    case 'a':
      return cursor.number(sizes.address);
    case 'r':
      return cursor.number(sizes.reference);
    default:
      return cursor.number(letter - '0');
  }
}

}  // namespace

Operation read_operation(Cursor& cursor, OperandSizes sizes) {
  constexpr unsigned lit0 = 0x30;
  constexpr unsigned reg0 = 0x50;
  constexpr unsigned breg0 = 0x70;
  constexpr unsigned family_size = 32;
  const unsigned code = cursor.u8();
  if (code - lit0 < family_size) return {Op::constu, code - lit0};
  if (code - reg0 < family_size) return {Op::regx, code - reg0};
  if (code - breg0 < family_size) return {Op::bregx, code - breg0, read_number(cursor, 's', sizes)};

  const Syntax& syntax = syntaxes[code];
  if (syntax.operands == nullptr) {
    cursor.fail(ErrorCode::unsupported, format("unknown expression operation {:#x}", code));
  }
  Operation operation{.op = syntax.op};
  std::uint64_t* next = &operation.first;
  for (const char letter : std::string_view(syntax.operands)) {
    if (letter == 'B' || letter == 'C') {
      operation.block = cursor.bytes(letter == 'B' ? cursor.uleb() : cursor.u8());
    } else {
      *std::exchange(next, &operation.second) = read_number(cursor, letter, sizes);
    }
  }
  return operation;
}

}  // namespace dverg::dwarf
