#include <gtest/gtest.h>

#include "dwarf/evaluator.h"
#include "dwarf/expression_text.h"
#include "support/errors.h"
#include "support/frame_writer.h"

namespace dverg::test {
namespace {

using Code = std::initializer_list<std::uint8_t>;
using dwarf::Op;

std::string spell(Code code, dwarf::OperandSizes sizes = {},
                  std::endian order = std::endian::little) {
  constexpr std::string_view names[] = {"rax", "rdx"};
  const Region region({}, code, order);
  return dwarf::spell_expression(Cursor(region), sizes, names);
}

TEST(Operation, DecodesConstantsOfEverySize) {
  EXPECT_EQ(spell({0x30, 0x4f, 0x08, 0xff, 0x09, 0xff, 0x0a, 0xfe, 0xff, 0x0b, 0xfe, 0xff}),
            "0; 31; 255; -1; 65534; -2");
  EXPECT_EQ(spell({0x0c, 0, 0, 0, 0x80, 0x0d, 0, 0, 0, 0x80}), "2147483648; -2147483648");
  EXPECT_EQ(spell({0x0e, 0, 0, 0, 0, 1, 0, 0, 0, 0x0f, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff}),
            "4294967296; -4294967296");
  EXPECT_EQ(spell({0x10, 0xff, 0x7f, 0x11, 0xff, 0x7e}), "16383; -129");
  EXPECT_EQ(spell({0x0b, 0xff, 0xfe, 0x03, 1, 2, 3, 4}, {.address = 4}, std::endian::big),
            "-2; addr 0x1020304");
}

TEST(Operation, DecodesThoseWithoutOperands) {
  EXPECT_EQ(spell({0x06, 0x12, 0x13, 0x14, 0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e}),
            "deref; dup; drop; over; swap; rot; xderef; abs; and; div; minus; mod; mul");
  EXPECT_EQ(spell({0x1f, 0x20, 0x21, 0x22, 0x24, 0x25, 0x26, 0x27, 0x29, 0x2a, 0x2b, 0x2c, 0x2d}),
            "neg; not; or; plus; shl; shr; shra; xor; eq; ge; gt; le; lt");
  EXPECT_EQ(spell({0x2e, 0x96, 0x97, 0x9b, 0x9c, 0x9f, 0xe0, 0xf0}),
            "ne; nop; push_object_address; form_tls_address; call_frame_cfa; stack_value; "
            "form_tls_address; uninitialized");
}

TEST(Operation, DecodesOperands) {
  EXPECT_EQ(spell({0x51, 0x6f, 0x90, 0x80, 1, 0x70, 0x78, 0x8f, 1, 0x92, 40, 0x7f, 0x91, 0x70}),
            "regx rdx; regx reg31; regx reg128; rax-8; reg31+1; reg40-1; fbreg -16");
  EXPECT_EQ(spell({0x15, 200, 0x23, 0x80, 1, 0x28, 0xfd, 0xff, 0x2f, 2, 0, 0x94, 4, 0x95, 2}),
            "pick 200; plus_uconst 128; bra -3; skip 2; deref_size 4; xderef_size 2");
  EXPECT_EQ(spell({0x93, 8, 0x9d, 3, 5, 0x9e, 2, 0xab, 0xcd, 0x98, 1, 2, 0x99, 1, 2, 3, 4}),
            "piece 8; bit_piece 3 5; implicit_value [abcd]; call2 0x201; call4 0x4030201");
  EXPECT_EQ(spell({0x9a, 1, 0, 0, 0, 0, 0, 0, 0, 0xa7, 4, 9}, {.reference = 8}),
            "call_ref 0x1; xderef_type 4 0x9");
  EXPECT_EQ(spell({0xfa, 1, 0, 0, 0, 0xfd, 2, 0, 0, 0}), "parameter_ref 0x1; variable_value 0x2");
}

TEST(Operation, TakesGnuSpellingsForTheStandardOnes) {
  const std::string expected =
      "implicit_pointer 0x9 -1; addrx 1; constx 2; entry_value [55]; const_type 0x9 [07]; "
      "regval_type rdx 0x9; deref_type 4 0x9; convert 0x9; reinterpret 0x0";
  EXPECT_EQ(spell({0xa0, 9, 0, 0,    0, 0x7f, 0xa1, 1, 0xa2, 2,    0xa3, 1,    0x55, 0xa4,
                   9,    1, 7, 0xa5, 1, 9,    0xa6, 4, 9,    0xa8, 9,    0xa9, 0}),
            expected);
  EXPECT_EQ(spell({0xf2, 9, 0, 0,    0, 0x7f, 0xfb, 1, 0xfc, 2,    0xf3, 1,    0x55, 0xf4,
                   9,    1, 7, 0xf5, 1, 9,    0xf6, 4, 9,    0xf7, 9,    0xf9, 0}),
            expected);
}

TEST(Operation, EveryCodeIsSpelledOrRefused) {
  int spelled = 0;
  for (std::uint8_t code = 1; code != 0; ++code) {
    const std::array<std::uint8_t, 9> bytes{code};
    const Region region({}, bytes, std::endian::little);
    Cursor cursor(region);
    if (error_of([&] { dwarf::read_operation(cursor, {}); })) continue;
    EXPECT_NE(dwarf::spell_expression(Cursor(region, 0, cursor.offset()), {}, {}), "");
    ++spelled;
  }
  EXPECT_EQ(spelled, 164 + 13);  // of DWARF 5, and of GNU
  EXPECT_EQ(error_of([] { spell({0x07}); }), ErrorCode::unsupported);
  EXPECT_EQ(error_of([] { spell({0x0c, 1, 2}); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([] { spell({0x9e, 3, 0}); }), ErrorCode::truncated);
}

// Register n holds 100 n, except that 0 is unknown. Memory holds its address plus the load's size.
struct Numbers {
  using Value = std::optional<std::uint64_t>;

  static Value constant(std::uint64_t number) { return number; }
  static Value register_value(std::uint64_t number) {
    return number ? Value(number * 100) : Value();
  }
  static Value load(const Value& address, std::uint64_t size) {
    return compute(Op::plus, address, size);
  }
  static Value compute(Op op, const Value& left, const Value& right) {
    return left && right ? dwarf::compute(op, *left, *right, 8) : std::nullopt;
  }
  static std::optional<bool> is_nonzero(const Value& value) {
    return value ? std::optional(*value != 0) : std::nullopt;
  }
  static bool extend(const dwarf::Operation& operation, dwarf::Evaluator<Numbers>& evaluator) {
    evaluator.push(1000);
    return operation.op == Op::call_frame_cfa;
  }
};

// The stack, top first.
std::string evaluate(Code code) {
  const std::string bytes = "before" + bytes_of(code) + "after";
  const Region region({}, as_bytes(bytes), std::endian::little);
  Numbers numbers;
  dwarf::Evaluator evaluator(numbers, Cursor(region, 6, code.size()), {});
  if (!evaluator.run()) return "gave up";
  std::string text;
  while (!evaluator.empty()) {
    const Numbers::Value value = evaluator.pop();
    text += text.empty() ? "" : " ";
    text += value ? std::to_string(static_cast<std::int64_t>(*value)) : "?";
  }
  return text;
}

TEST(Evaluator, HandlesTheStack) {
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x12}), "3 3 2 1");
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x13, 0x96}), "2 1");
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x14}), "2 3 2 1");
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x15, 2}), "1 3 2 1");
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x16}), "2 3 1");
  EXPECT_EQ(evaluate({0x31, 0x32, 0x33, 0x17}), "2 1 3");
}

TEST(Evaluator, AsksTheDomain) {
  EXPECT_EQ(evaluate({0x72, 0x7f, 0x06, 0x72, 0, 0x94, 2, 0x70, 0, 0x06}), "? 202 207");
  EXPECT_EQ(evaluate({0x9c, 0x23, 5}), "1005");
  EXPECT_EQ(evaluate({0x97}), "gave up");
  EXPECT_EQ(evaluate({0x31, 0x31, 0x18}), "gave up");
  EXPECT_EQ(evaluate({0x70, 0, 0x28, 0, 0}), "gave up");
}

TEST(Evaluator, TakesTheTopAsTheRightOperand) {
  const std::pair<std::uint8_t, std::string> cases[] = {
      {0x19, "2 -7"}, {0x1a, "0"},   {0x1b, "-3"},    {0x1c, "-9"},
      {0x1d, "1"},    {0x1e, "-14"}, {0x1f, "-2 -7"}, {0x20, "-3 -7"},
      {0x21, "-5"},   {0x22, "-5"},  {0x24, "-28"},   {0x25, "4611686018427387902"},
      {0x26, "-2"},   {0x27, "-5"},  {0x29, "0"},     {0x2a, "0"},
      {0x2b, "0"},    {0x2c, "1"},   {0x2d, "1"},     {0x2e, "1"},
  };
  for (const auto& [op, stack] : cases) EXPECT_EQ(evaluate({0x11, 0x79, 0x32, op}), stack) << +op;
}

TEST(Evaluator, Branches) {
  EXPECT_EQ(evaluate({0x2f, 1, 0, 0x31, 0x32, 0x2f, 1, 0, 0x33}), "2");
  EXPECT_EQ(evaluate({0x33, 0x12, 0x31, 0x1c, 0x12, 0x28, 0xf9, 0xff}), "0 1 2 3");
}

TEST(Evaluator, RefusesDamageAndExcess) {
  const auto error = [](Code code) { return error_of([&] { evaluate(code); }); };
  EXPECT_EQ(error({0x13}), ErrorCode::malformed);
  EXPECT_EQ(error({0x31, 0x22}), ErrorCode::malformed);
  EXPECT_EQ(error({0x31, 0x15, 1}), ErrorCode::malformed);
  EXPECT_EQ(error({0x31, 0x31, 0x17}), ErrorCode::malformed);
  EXPECT_EQ(error({0x2f, 1, 0}), ErrorCode::malformed);
  EXPECT_EQ(error({0x2f, 0xfc, 0xff}), ErrorCode::malformed);
  EXPECT_EQ(error({0x31, 0x94, 9}), ErrorCode::malformed);
  EXPECT_EQ(error({0x31, 0x94, 0}), ErrorCode::malformed);
  EXPECT_EQ(error({0x2f, 0xfd, 0xff}), ErrorCode::limit);
  EXPECT_EQ(error({0x31, 0x2f, 0xfc, 0xff}), ErrorCode::limit);
}

TEST(Compute, KeepsToTheSizeAndNeverTraps) {
  constexpr std::uint64_t lowest = std::uint64_t{1} << 63;
  EXPECT_EQ(dwarf::compute(Op::div, lowest, UINT64_MAX, 8), lowest);
  EXPECT_EQ(dwarf::compute(Op::div, 1, 0, 8), std::nullopt);
  EXPECT_EQ(dwarf::compute(Op::mod, 1, std::uint64_t{1} << 32, 4), std::nullopt);
  EXPECT_EQ(dwarf::compute(Op::shl, 1, 64, 8), 0);
  EXPECT_EQ(dwarf::compute(Op::shr, lowest, 64, 8), 0);
  EXPECT_EQ(dwarf::compute(Op::shra, lowest, 99, 8), UINT64_MAX);
  EXPECT_EQ(dwarf::compute(Op::shra, 0x8000'0000, 4, 4), 0xf800'0000);
  EXPECT_EQ(dwarf::compute(Op::plus, 0xffff'ffff, 2, 4), 1);
  EXPECT_EQ(dwarf::compute(Op::abs, 0xffff'fffe, 0, 4), 2);
  EXPECT_EQ(dwarf::compute(Op::lt, 0xffff'ffff, 0, 4), 1);
  EXPECT_EQ(dwarf::compute(Op::ge, 5, 5, 4), 1);
  EXPECT_EQ(dwarf::compute(Op::gt, 5, 5, 4), 0);
}

}  // namespace
}  // namespace dverg::test
