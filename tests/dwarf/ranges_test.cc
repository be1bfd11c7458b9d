#include <gmock/gmock.h>

#include "support/modules.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Ranges = std::vector<CodeRange>;
using enum RangeItem::Kind;

// Its unit has the base address 0x1000.
Ranges ranges_of(const EntryTree& function, UnitTree unit = {}, Target target = {}) {
  unit.root = compile_unit().code(0x1000, 0x2000).children({function});
  const Module module = module_of(unit, target);
  return first_unit(module).root().children().at(0).code_ranges();
}

TEST(Ranges, EveryKindOfListEntryIsRead) {
  const std::vector<RangeItem> list{
      {offset_pair, 0x10, 0x20},     {base_address, 0x1100},      {offset_pair, 1, 2},
      {base_addressx, 0x1200},       {offset_pair, 3, 4},         {startx_endx, 0x1300, 0x1310},
      {startx_length, 0x1400, 0x90}, {start_end, 0x1500, 0x1510}, {start_length, 0x1600, 0x90},
      {offset_pair, 0, 0},           {offset_pair, 5, 6}};
  const Ranges expected{{0x1010, 0x1020}, {0x1101, 0x1102}, {0x1203, 0x1204}, {0x1300, 0x1310},
                        {0x1400, 0x1490}, {0x1500, 0x1510}, {0x1600, 0x1690}, {0x1205, 0x1206}};
  for (const Target target : all_targets) {
    for (const Form form : {Form::sec_offset, Form::rnglistx}) {
      for (const unsigned size : {4, 8}) {
        EXPECT_EQ(ranges_of(subprogram("f").ranges(list, form), {.offset_size = size}, target),
                  expected);
      }
    }
  }
}

TEST(Ranges, AnOldListSelectsItsBaseAndMayReturnToAbsoluteAddresses) {
  const EntryTree function = subprogram("f").ranges({{offset_pair, 0, 0x20},
                                                     {base_address, 0x1100},
                                                     {offset_pair, 1, 1},
                                                     {offset_pair, 1, 2},
                                                     {base_address, 0},
                                                     {offset_pair, 0x1200, 0x1210}});
  for (const Target target : all_targets) {
    EXPECT_EQ(ranges_of(function, {.version = 4}, target),
              (Ranges{{0x1000, 0x1020}, {0x1101, 0x1102}, {0x1200, 0x1210}}));
  }
}

TEST(Ranges, TheEndMayBeAnAddress) {
  const auto up_to = [](std::uint64_t end) {
    return subprogram("f")
        .number(At::low_pc, 0x1040, Form::addr)
        .number(At::high_pc, end, Form::addr);
  };
  EXPECT_THAT(ranges_of(up_to(0x1060)), ElementsAre(CodeRange{0x1040, 0x1060}));
  EXPECT_THAT(ranges_of(up_to(0x1020)), IsEmpty());
}

TEST(Ranges, AUnitsBaseOfZeroIsNoTombstone) {
  const EntryTree root =
      compile_unit().number(At::low_pc, 0, Form::addr).ranges({{offset_pair, 0x1040, 0x1060}});
  for (const unsigned version : {4, 5}) {
    const Module module = module_of({.root = root, .version = version});
    EXPECT_THAT(first_unit(module).code_ranges(), ElementsAre(CodeRange{0x1040, 0x1060}));
  }
}

// bfd writes 0, gold 0 plus the addend, and lld 1, -1 or -2.
constexpr std::uint64_t tombstones[] = {0, 0x30, 1, ~0UL, ~0UL - 1};

TEST(Tombstones, ALargeDiscardedFunctionDoesNotShadowRealCode) {
  for (const Target target : all_targets) {
    for (const std::uint64_t dead : tombstones) {
      SCOPED_TRACE(dead);
      const std::uint64_t end = dead + 0x1800;
      const UnitTree discarded{
          .root = compile_unit().code(dead, end).children({subprogram("dead").code(dead, end)}),
          .lines = lines_of("dead.c", LineOps().sequence({{dead, 90}, {dead + 0x1050, 91}}, end)),
          .aranges = {{dead, end}}};
      const UnitTree kept{
          .root = compile_unit()
                      .code(0x1040, 0x1060)
                      .children({
                          subprogram("live").code(0x1040, 0x1060),
                          subprogram("dead").code(dead, end),
                      }),
          .lines = lines_of("a.c", LineOps()
                                       .sequence({{dead, 90}, {dead + 0x1050, 91}}, end)
                                       .sequence({{0x1040, 7}}, 0x1060)),
          .aranges = {{dead, end}, {0, 0}, {0x1040, 0x1060}}};
      const Module module = module_of(assemble({discarded, kept}, target));
      EXPECT_EQ(stack_at(module, 0x1058), "live a.c:7");
      EXPECT_EQ(stack_at(module, 0x1100), "");
      EXPECT_THAT(first_unit(module).line_rows(), IsEmpty());
      EXPECT_THAT(names_of(DebugInfo(module).units().at(1).functions()), ElementsAre("live"));
      EXPECT_THAT(warnings_of(module), IsEmpty());
    }
  }
}

TEST(Tombstones, OffsetsFromADiscardedBaseAreDeadEvenIfTheyLandInCode) {
  for (const Target target : all_targets) {
    for (const std::uint64_t dead : tombstones) {
      const EntryTree function = subprogram("f").ranges({{base_addressx, dead},
                                                         {offset_pair, 0x1040, 0x1060},
                                                         {base_address, 0x1100},
                                                         {offset_pair, 0, 8}});
      EXPECT_THAT(ranges_of(function, {}, target), ElementsAre(CodeRange{0x1100, 0x1108}));
    }
  }
}

TEST(Tombstones, ZeroIsARealAddressWhereThereIsCode) {
  for (const unsigned version : {4, 5}) {
    const UnitTree unit{.root = compile_unit().code(0, 0x20).children({
                            subprogram("reset").ranges({{base_address, 0}, {offset_pair, 0, 0x20}}),
                        }),
                        .lines = lines_of("boot.c", LineOps().sequence({{0, 3}}, 0x20)),
                        .aranges = {{0, 0x20}},
                        .version = version};
    EXPECT_EQ(stack_at(module_of(assemble({unit}).link({0, 0x100})), 0), "reset boot.c:3");
  }
}

}  // namespace
}  // namespace dverg::test
