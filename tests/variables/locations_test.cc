#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "dwarf/evaluator.h"
#include "variables/scene.h"

namespace dverg::test {
namespace {

using variables::Term;

EntryTree base_type(const std::string& name, unsigned encoding, unsigned size) {
  return entry(Tag::base_type)
      .name(name)
      .label(name)
      .number(At::encoding, encoding)
      .number(At::byte_size, size);
}

// Register N holds `registers[N]`, and each address holds a number made from it.
struct Numbers : variables::TermInputs {
  using Value = std::uint64_t;
  static Value constant(Value number) { return number; }
  Value register_value(Value number) const { return registers.at(number); }
  static Value load(Value address, Value size) { return ~address * 77 >> (64 - (8 * size)); }
  Value compute(dwarf::Op op, Value left, Value right) {
    const std::optional result = dwarf::compute(op, left, right, 8);
    divided_by_zero |= !result;
    return result.value_or(0);
  }
  static std::optional<bool> is_nonzero(Value value) { return value != 0; }
  static bool extend(const dwarf::Operation&, dwarf::Evaluator<Numbers>&) { return false; }

  std::optional<Value> leaf(const Term& term) const override {
    return register_value(term.number());
  }
  std::optional<Value> load(const Term& term, Value address) const override {
    return load(address, term.size());
  }

  std::array<Value, 4> registers{};
  bool divided_by_zero = false;
};

class Locations : public testing::Test {
 protected:
  std::uint8_t type(const std::string& name) const {
    return static_cast<std::uint8_t>(dwarf_.labels.at(name));
  }

  variables::Storage storage_of(const std::string& expression) const {
    const Bytes bytes = as_bytes(expression);
    return variables::evaluate_location(
        unit(), {unit().region(), bytes},
        {[] { return Term::leaf(Term::Kind::register_, 6); },
         [] { return Term::leaf(Term::Kind::register_, 7).plus(8); }});
  }
  std::string where(std::initializer_list<std::uint8_t> expression) const {
    return spell(storage_of(bytes_of(expression)));
  }
  std::optional<std::int64_t> value(std::initializer_list<std::uint8_t> expression,
                                    std::uint64_t first, std::uint64_t second = 0) const {
    Numbers numbers;
    numbers.registers = {first, second};
    return evaluate(storage_of(bytes_of(expression)).front().term, numbers);
  }
  const dwarf::Unit& unit() const {
    return variables::point_at(*module_.state(), 0x1000).value().instance.unit();
  }

 private:
  Dwarf dwarf_ =
      assemble({unit_of({base_type("s8", 6, 1), base_type("s32", 5, 4), base_type("u32", 7, 4),
                         base_type("u64", 7, 8), base_type("u128", 7, 16),
                         base_type("double", 4, 8), function_of({})})});
  Module module_ = module_of(dwarf_);
};

TEST_F(Locations, TellsRegistersMemoryAndValuesApart) {
  EXPECT_EQ(where({}), "<optimized out>");
  EXPECT_EQ(where({0x56}), "in r6");
  EXPECT_EQ(where({0x90, 40}), "in r40");
  EXPECT_EQ(where({0x76, 16}), "at r6+16");
  EXPECT_EQ(where({0x76, 16, 0x9f}), "r6+16");
  EXPECT_EQ(where({0x76, 16, 0x06, 0x23, 4, 0x31, 0x1c}), "at [r6+16]+3");
  EXPECT_EQ(where({0x91, 0x7c}), "at r6+-4");
  EXPECT_EQ(where({0x9c, 0x23, 8}), "at r7+16");
  EXPECT_EQ(where({0x39, 0x9f}), "9");
  EXPECT_EQ(where({0x9e, 2, 'h', 'i'}), "bytes hi");
  EXPECT_EQ(where({0xf2, type("s8"), 0, 0, 0, 3}), "&s8+3");
  EXPECT_EQ(value({0x70, 0, 0x33, 0x1e, 0x9f}, 5), 15);
}

TEST_F(Locations, AnEntryValueIsNotTheRegister) {
  EXPECT_EQ(where({0xa3, 1, 0x55, 0x23, 1, 0x9f}), "entry r5+1");
  EXPECT_EQ(where({0xa3, 3, 0x75, 0, 0x06, 0x9f}), "<optimized out>");
  EXPECT_EQ(where({0xfa, 0, 0, 0, 0, 0x9f}), "<optimized out>");
}

TEST_F(Locations, KnowsGlobalsThreadLocalsAndDiscardedVariables) {
  EXPECT_EQ(where({0x03, 0, 0x40, 0, 0, 0, 0, 0, 0, 0x23, 8}), "at module 0x4008");
  EXPECT_EQ(where({0x08, 24, 0x9b}), "at thread 24");
  EXPECT_EQ(where({0x03, 0, 0, 0, 0, 0, 0, 0, 0, 0xe0}), "at thread 0");
  EXPECT_EQ(where({0x03, 0, 0, 0, 0, 0, 0, 0, 0, 0x23, 8}), "<optimized out>");
  EXPECT_EQ(where({0x03, 255, 255, 255, 255, 255, 255, 255, 255}), "<optimized out>");
}

TEST_F(Locations, KeepsPiecesApart) {
  EXPECT_EQ(where({0x55, 0x93, 8, 0x93, 4, 0x31, 0x9f, 0x9d, 3, 2}),
            "in r5 :64@0, <optimized out> :32@0, 1 :3@2");
  EXPECT_EQ(where({0x32, 0x31, 0x9f, 0x93, 1, 0x93, 1}), "1 :8@0, <optimized out> :8@0");
  EXPECT_EQ(where({0x55, 0xf0}), "<not yet initialized>");
  EXPECT_EQ(where({0x55, 0x93, 8, 0x54, 0x93, 8, 0xf0}), "<not yet initialized>");
}

TEST_F(Locations, ComputesInTheOperandsType) {
  const auto binary = [&](const std::string& name, std::uint8_t op, std::int64_t a,
                          std::int64_t b) {
    return value({0xa5, 0, type(name), 0xa5, 1, type(name), op, 0xa8, 0, 0x9f}, a, b);
  };
  EXPECT_EQ(binary("s32", 0x1b, 0x77'ffff'fff9, 2), -3);
  EXPECT_EQ(binary("s32", 0x1d, -7, 2), -1);
  EXPECT_EQ(binary("u32", 0x1b, -7, 2), 0x7fff'fffc);
  EXPECT_EQ(binary("u64", 0x1b, -2, 2), INT64_MAX);
  EXPECT_EQ(binary("u64", 0x2d, 1, -1), 1);
  EXPECT_EQ(binary("s32", 0x2d, 1, -1), 0);
  EXPECT_EQ(binary("s8", 0x22, 127, 1), -128);
  EXPECT_EQ(binary("s8", 0x25, -128, 1), 64);
  EXPECT_EQ(binary("u32", 0x26, 0x8000'0000, 4), 0xf800'0000);
  EXPECT_EQ(binary("u32", 0x1b, 1, 0), std::nullopt);
  EXPECT_EQ(binary("u128", 0x22, 1, 1), std::nullopt);
  EXPECT_EQ(binary("double", 0x22, 1, 1), std::nullopt);
  EXPECT_EQ(value({0xa4, type("s8"), 1, 0xfe, 0xa8, type("u32"), 0x9f}, 0), 0xffff'fffe);
  EXPECT_EQ(value({0x70, 0, 0xa8, type("double"), 0x9f}, 1), std::nullopt);
}

TEST_F(Locations, FollowsBothWaysOfABranch) {
  // As gcc writes a minimum.
  const std::initializer_list<std::uint8_t> least = {0x70, 0,    0x12, 0x71, 0,    0x16, 0x14,
                                                     0x2d, 0x28, 1,    0,    0x16, 0x13, 0x9f};
  EXPECT_EQ(value(least, -3, 8), -3);
  EXPECT_EQ(value(least, 8, 5), 5);
}

TEST_F(Locations, RefusesDamage) {
  EXPECT_THROW(where({0x22}), Error);
  EXPECT_THROW(where({0x76}), Error);
  EXPECT_THROW(where({0x2f, 0xfd, 0xff}), Error);
  EXPECT_THROW(where({0x30, 0xa8, 0xff, 0x7f}), Error);
  EXPECT_EQ(where({0x70, 0, 0x28, 0xfb, 0xff}), "<in a location that dverg cannot follow>");
}

// It leaves one number.
std::string random_expression(std::mt19937_64& random, unsigned depth) {
  const auto inner = [&] { return random_expression(random, depth - 1); };
  const auto one_of = [&](const std::string& codes) { return codes[random() % codes.size()]; };
  ByteWriter out;
  switch (random() % (depth == 0 ? 3 : 8)) {
    case 0:
      return out.u8(0x30 + (random() % 32)).bytes();
    case 1:
      return out.u8(0x0e).address(random()).bytes();
    case 2:
      return out.u8(0x70 + (random() % 4)).u8(random() % 128).bytes();
    case 3:
      return out.raw(inner()).u8(one_of("\x06\x19\x1f\x20")).bytes();
    case 4:
      return out.raw(inner()).u8(one_of("\x23\x94")).u8(1 + (random() % 8)).bytes();
    case 5:
      return out.raw(inner()).raw(inner()).raw(bytes_of({0x28, 1, 0, 0x20})).bytes();
    default:
      return out.raw(inner())
          .raw(inner())
          .u8(one_of(
              "\x1a\x1b\x1c\x1c\x1d\x1e\x21\x22\x22\x24\x25\x26\x27\x29\x2a\x2b\x2c\x2d\x2e"))
          .bytes();
  }
}

TEST_F(Locations, ATermEvaluatesAsItsExpressionDoes) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  int compared = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string expression = random_expression(random, 3);
    Numbers numbers;
    numbers.registers = {0, random() % 9, -(random() % 9), random()};
    dwarf::Evaluator<Numbers> machine(numbers, {unit().region(), as_bytes(expression)}, {});
    ASSERT_TRUE(machine.run());
    const std::optional found = evaluate(storage_of(expression).front().term, numbers);
    if (!found || numbers.divided_by_zero) continue;
    ASSERT_EQ(found, machine.pop()) << testing::PrintToString(expression);
    ++compared;
  }
  EXPECT_GT(compared, 2700);
}

TEST(Scopes, AnInnerVariableHidesTheOuterEvenIfOptimizedOut) {
  const Module module = module_of(unit_of({function_of({
      variable("v", bytes_of({0x55})),
      variable("w", bytes_of({0x54})),
      entry(Tag::lexical_block).code(0x1010, 0x1020).children({variable("v", bytes_of({0x53}))}),
      entry(Tag::lexical_block).code(0x1020, 0x1030).children({variable("v")}),
      entry(Tag::lexical_block)
          .code(0x1030, 0x1040)
          .children({variable("v").flag(At::declaration)}),
      entry(Tag::lexical_block).children({variable("v").number(At::const_value, 9)}),
  })}));
  EXPECT_EQ(locals_at(module, {0x100f}), "v: in r5; w: in r4");
  EXPECT_EQ(locals_at(module, {0x1010}), "w: in r4; v: in r3");
  EXPECT_EQ(locals_at(module, {0x1020}), "w: in r4; v: <optimized out>");
  EXPECT_EQ(locals_at(module, {0x1030}), "w: in r4");
}

TEST(Scopes, AnInlinedCallHasItsOriginsVariablesAndNotItsCallers) {
  const Module module = module_of(unit_of({
      subprogram("g").label("g").children(
          {variable("gone"), variable("kept").label("kept"),
           variable("fixed").number(At::const_value, -5, Form::sdata)}),
      function_of({variable("outer", bytes_of({0x55})),
                   entry(Tag::inlined_subroutine)
                       .refer(At::abstract_origin, "g")
                       .code(0x1010, 0x1020)
                       .children({entry(Tag::variable)
                                      .refer(At::abstract_origin, "kept")
                                      .text(At::location, bytes_of({0x53}), Form::exprloc)})}),
  }));
  EXPECT_EQ(locals_at(module, {0x1010}), "gone: <optimized out>; kept: in r3; fixed: -5");
  EXPECT_EQ(locals_at(module, {0x1020}), "outer: in r5");
}

TEST(Locator, DamageCostsOneVariable) {
  const Module module = module_of(unit_of(
      {function_of({variable("bad", bytes_of({0x22})), variable("good", bytes_of({0x55}))})}));
  EXPECT_EQ(locals_at(module, {0x1010}), "bad: <in damaged debug info>; good: in r5");
  EXPECT_THAT(warnings_of(module), testing::ElementsAre(testing::HasSubstr("underflows")));
}

// The frame is 32 bytes from 0x1004 on, 40 while an argument is pushed at 0x1010, and gone at
// 0x1020.
Module framed(const std::string& frame_base, std::uint8_t local, std::uint8_t passed) {
  UnitTree unit = unit_of({function_of({variable("local", bytes_of({0x91, local})),
                                        variable("passed", bytes_of({0x91, passed}))})
                               .text(At::frame_base, frame_base, Form::exprloc)});
  unit.lines = lines_of("a.c", LineOps().sequence({{0x1000, 1}, {0x1008, 2}}, 0x1100));
  Dwarf dwarf = assemble({unit});
  dwarf.sections[".debug_frame"] =
      FrameWriter({.is_eh_frame = false})
          .common()
          .entry(0x1000, 0x100, bytes_of({0x44, 0x0e, 32, 0x4c, 0x0e, 40, 0x50, 0x0e, 8}))
          .bytes();
  return module_of(dwarf);
}

TEST(Locator, FollowsTheFrameThroughPrologueCallsAndEpilogue) {
  for (const Module& module :
       {framed(bytes_of({0x9c}), 0x68, 0), framed(bytes_of({0x57}), 8, 32)}) {
    EXPECT_EQ(locals_at(module, {0x1000}),
              "local: <not stored until after the prologue>; passed: at r7+8");
    EXPECT_EQ(locals_at(module, {0x1008}), "local: at r7+8; passed: at r7+32");
    EXPECT_EQ(locals_at(module, {0x1010}), "local: at r7+16; passed: at r7+40");
    EXPECT_EQ(locals_at(module, {0x1020}),
              "local: <in a frame that is not set up here>; passed: at r7+8");
  }
}

}  // namespace
}  // namespace dverg::test
