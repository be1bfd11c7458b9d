#include <gmock/gmock.h>

#include "support/modules.h"

namespace dverg::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// One function of 0x100 bytes, in a file of the same name.
UnitTree unit_of(const std::string& name, std::uint64_t begin, bool has_aranges = true) {
  const std::uint64_t end = begin + 0x100;
  UnitTree unit{compile_unit().code(begin, end).children({subprogram(name).code(begin, end)}),
                lines_of(name + ".c", LineOps().sequence({{begin, 1}}, end))};
  if (has_aranges) unit.aranges = {{begin, end}};
  return unit;
}

Dwarf five_units(bool has_aranges) {
  return assemble({unit_of("a", 0x1000, has_aranges), unit_of("b", 0x1100, has_aranges),
                   unit_of("c", 0x1200, has_aranges), unit_of("d", 0x1300, has_aranges),
                   unit_of("e", 0x1400, has_aranges)});
}

// The letters of the units that give their whole answer.
std::string answering(const Module& module) {
  std::string letters;
  for (char letter = 'a'; letter <= 'e'; ++letter) {
    const std::string stack = stack_at(module, 0x1080 + (0x100 * (letter - 'a')));
    if (stack == std::string{letter, ' ', letter} + ".c:1") letters += letter;
  }
  return letters;
}

TEST(UnitMap, FindsWhatTheArangesOmit) {
  UnitTree half_listed = unit_of("c", 0x1200);
  half_listed.aranges = {{0x1200, 0x1210}};
  const Module module =
      module_of(assemble({unit_of("a", 0x1000), unit_of("b", 0x1100, false), half_listed}));
  EXPECT_EQ(answering(module), "abc");
  EXPECT_THAT(warnings_of(module), IsEmpty());
}

TEST(UnitMap, SurvivesEachKindOfInvalidAranges) {
  struct Damage {
    const char* field;
    std::uint64_t offset;
    std::uint64_t value;
    unsigned size;
  };
  const Dwarf sound = five_units(true);
  for (const auto [field, offset, value, size] : {Damage{"long length", 0, 0x7fff'ffff, 4},
                                                  {"short length", 0, 3, 4},
                                                  {"version", 4, 9, 2},
                                                  {"no unit", 6, 0xffff, 4},
                                                  {"middle of a unit", 6, 5, 4},
                                                  {"another unit", 6, sound.units[3].info, 4},
                                                  {"address size", 10, 0, 1},
                                                  {"range over others", 24, 0x1000, 8}}) {
    Dwarf dwarf = sound;
    dwarf.overwrite(".debug_aranges", dwarf.units[1].aranges + offset, value, size);
    EXPECT_EQ(answering(module_of(dwarf)), "abcde") << field;
  }
}

TEST(UnitMap, TriesEachOfOverlappingUnits) {
  for (const bool has_aranges : {true, false}) {
    UnitTree wide{compile_unit().code(0x1000, 0x2000),
                  lines_of("wide.c", LineOps().sequence({{0x1000, 9}}, 0x2000))};
    if (has_aranges) wide.aranges = {{0x1000, 0x2000}};
    const Module module = module_of(assemble(
        {unit_of("a", 0x1000, has_aranges), wide, unit_of("b", 0x1100, has_aranges), wide}));
    EXPECT_EQ(answering(module), "ab");
    EXPECT_EQ(stack_at(module, 0x1800), "? wide.c:9");
  }
}

TEST(UnitMap, FindsAUnitWithoutRangesByItsLineTable) {
  UnitTree unit = unit_of("a", 0x1000, false);
  unit.root = compile_unit().children({subprogram("a").code(0x1000, 0x1100)});
  EXPECT_EQ(answering(module_of(unit)), "a");
}

TEST(UnitMap, FindsAUnitWithoutRangesOrLinesByItsFunctions) {
  const Module module =
      module_of({compile_unit().children({subprogram("a").code(0x1000, 0x1100)})});
  EXPECT_EQ(stack_at(module, 0x1080), "a");
}

// Runs `damage(dwarf, offsets)` on each unit in turn, with and without aranges.
template <typename Damage>
void expect_to_cost_one_unit(const Damage& damage) {
  for (const bool has_aranges : {true, false}) {
    for (std::size_t victim = 0; victim < 5; ++victim) {
      SCOPED_TRACE(testing::Message() << "unit " << victim << ", aranges " << has_aranges);
      Dwarf dwarf = five_units(has_aranges);
      damage(dwarf, dwarf.units[victim]);
      const Module module = module_of(dwarf);
      const std::string letters = answering(module);
      for (std::size_t other = 0; other < 5; ++other) {
        if (other == victim) continue;
        EXPECT_THAT(letters, Contains("abcde"[other]));
      }
      EXPECT_GE(DebugInfo(module).units().size(), 4U);
      EXPECT_THAT(warnings_of(module), Not(IsEmpty()));
    }
  }
}

TEST(DamagedUnit, ALengthCostsOnlyItsUnit) {
  const std::uint64_t sound = five_units(false).units[1].info - 4;
  for (const std::uint64_t length : {0UL, 3UL, sound - 9, sound + 9, 0xffffUL, 0xffff'ffffUL}) {
    SCOPED_TRACE(length);
    expect_to_cost_one_unit(
        [&](Dwarf& dwarf, auto unit) { dwarf.overwrite(".debug_info", unit.info, length, 4); });
  }
}

TEST(DamagedUnit, AVersionCostsOnlyItsUnit) {
  expect_to_cost_one_unit(
      [](Dwarf& dwarf, auto unit) { dwarf.overwrite(".debug_info", unit.info + 4, 99, 2); });
}

TEST(DamagedUnit, AnAbbreviationCostsOnlyItsUnit) {
  expect_to_cost_one_unit([](Dwarf& dwarf, auto unit) {
    constexpr std::uint64_t first_form = 4;
    dwarf.overwrite(".debug_abbrev", unit.abbrev + first_form, 0x7f, 1);
  });
}

TEST(DamagedUnit, OneBetweenTwoDamagedOnesIsKept) {
  Dwarf dwarf = five_units(false);
  dwarf.overwrite(".debug_info", dwarf.units[1].info + 4, 99, 2);
  dwarf.overwrite(".debug_info", dwarf.units[3].info + 4, 99, 2);
  EXPECT_EQ(answering(module_of(dwarf)), "ace");
}

TEST(DamagedUnit, AnUnknownCodeLeavesTheLineKnownAndIsReportedOnce) {
  UnitTree unit = unit_of("a", 0x1000);
  unit.root.children({subprogram("a").code(0x1000, 0x1100).label("victim")});
  Dwarf dwarf = assemble({unit});
  dwarf.overwrite(".debug_info", dwarf.labels["victim"], 0x70, 1);
  const Module module = module_of(dwarf);
  EXPECT_EQ(stack_at(module, 0x1000), "? a.c:1");
  EXPECT_THAT(warnings_of(module), ElementsAre(HasSubstr("unknown abbreviation code")));
  EXPECT_EQ(stack_at(module, 0x1001), "? a.c:1");
  EXPECT_THAT(warnings_of(module), IsEmpty());
}

}  // namespace
}  // namespace dverg::test
