#include <gmock/gmock.h>

#include "support/modules.h"
#include "support/property.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string spell_row(const LineRow& row) {
  std::ostringstream text;
  text << std::hex << row.address << std::dec << ' ' << row.file << ':' << row.line << ':'
       << row.column;
  if (row.discriminator != 0) text << " #" << row.discriminator;
  if (row.is_statement) text << " statement";
  if (row.prologue_end) text << " prologue";
  if (row.epilogue_begin) text << " epilogue";
  if (row.end_sequence) text << " end";
  return text.str();
}

std::vector<std::string> rows_of(const UnitTree& unit, Target target = {}) {
  const Module module = module_of(unit, target);
  std::vector<std::string> rows;
  for (const LineRow& row : first_unit(module).line_rows()) rows.push_back(spell_row(row));
  return rows;
}

Module module_with(const LineOps& program) {
  return module_of({.lines = lines_of("a.c", program)});
}

TEST(LineProgram, RunsEveryOpcodeInEveryEncoding) {
  LineOps program;
  program.set_address(0x1000).copy();
  program.advance_pc(0x80).advance_line(200).set_column(7).set_prologue_end().copy();
  program.set_file(2).negate_stmt().set_discriminator(300).set_epilogue_begin().copy();
  program.set_basic_block().set_isa(999).extended(0x80, "unknown").const_add_pc().copy();
  program.fixed_advance_pc(0x100).advance_line(-100).special(13 + (14 * 2) + 3);
  program.advance_pc(1).end_sequence().set_address(0x1800).copy().end_sequence();
  const std::vector<std::string> expected{"1000 1:1:0 statement",
                                          "1080 1:201:7 statement prologue",
                                          "1080 2:201:7 #300 epilogue",
                                          "1091 2:201:7",
                                          "1193 2:99:7",
                                          "1194 2:99:7 end",
                                          "1800 1:1:0 statement",
                                          "1800 1:1:0 statement end"};
  for (const Target target : all_targets) {
    for (const unsigned version : {2, 3, 4, 5}) {
      const unsigned size = version % 2 == 1 ? 8 : 4;
      const UnitTree unit{
          .lines = lines_of("a.c", program), .version = version, .offset_size = size};
      EXPECT_EQ(rows_of(unit, target), expected) << "version " << version;
    }
  }
}

TEST(LineProgram, DividesEverySpecialOpcodeByEveryLineRange) {
  for (unsigned range = 1; range < 256; ++range) {
    LineTable table{.line_base = -3, .line_range = static_cast<std::uint8_t>(range)};
    table.program.set_address(0x1000).advance_line(999);
    for (unsigned opcode = 13; opcode < 256; ++opcode) {
      table.program.special(static_cast<std::uint8_t>(opcode));
    }
    const Module module = module_of({.lines = table});
    const std::vector<LineRow> rows = first_unit(module).line_rows();
    LineRow expected{.address = 0x1000, .line = 1000};
    for (unsigned adjusted = 0; adjusted < 256 - 13; ++adjusted) {
      ASSERT_EQ(rows.at(adjusted).address, expected.address += adjusted / range);
      ASSERT_EQ(rows.at(adjusted).line, expected.line += (adjusted % range) - 3);
    }
  }
}

TEST(LineProgram, ScalesEveryAdvanceButTheFixedOne) {
  LineTable table{.instruction_size = 4};
  table.program.set_address(0x1000).special(13 + 14 + 5).advance_pc(2).const_add_pc().copy();
  table.program.fixed_advance_pc(3).end_sequence();
  EXPECT_THAT(rows_of({.lines = table}), ElementsAre("1004 1:1:0 statement", "1050 1:1:0 statement",
                                                     "1053 1:1:0 statement end"));
}

TEST(LineProgram, TakesTheNumberOfStandardOpcodesFromItsHeader) {
  LineTable more;
  more.operand_counts.push_back(2);
  more.program.set_address(0x1000).standard(13, {1000, 1}).special(14 + 6);
  EXPECT_THAT(rows_of({.lines = more}), ElementsAre("1000 1:2:0 statement"));

  LineTable fewer;
  fewer.operand_counts.resize(9);
  fewer.program.set_address(0x1000).advance_line(9).special(10);
  EXPECT_THAT(rows_of({.lines = fewer, .version = 2}), ElementsAre("1000 1:5:0 statement"));
}

TEST(LineFiles, CountFromOneBeforeDwarf5) {
  const Module module = module_of(
      {.root = compile_unit().text(At::comp_dir, "/work"),
       .lines = LineTable{{"lib", "/usr"}, {{"a.c"}, {"b.h", 1}, {"c.h", 2}, {"/d.h", 1}}},
       .version = 4});
  EXPECT_THAT(first_unit(module).source_files(),
              ElementsAre("", "/work/a.c", "/work/lib/b.h", "/usr/c.h", "/d.h"));
}

TEST(LineFiles, CountFromZeroInDwarf5ThoughTheProgramStartsAtOne) {
  const Module module = module_of(
      {.root = compile_unit()
                   .text(At::comp_dir, "out")
                   .code(0x1000, 0x1010)
                   .children({
                       subprogram("f")
                           .code(0x1000, 0x1010)
                           .children({
                               inlined("g").code(0x1000, 0x1010).called_at(0, 9),
                           }),
                   }),
       .lines = LineTable{{"out", "lib"},
                          {{"a.c"}, {"b.h", 1}},
                          LineOps().set_address(0x1000).copy().advance_pc(16).end_sequence()}});
  EXPECT_EQ(stack_at(module, 0x1000), "g out/lib/b.h:1 < f out/a.c:9");
}

TEST(LineFiles, OneThatIsNotListedIsUnknown) {
  EXPECT_EQ(stack_at(module_with(LineOps().sequence({{0x1000, 3, 2}}, 0x1010)), 0x1000), "? :3");
}

TEST(LineLookup, ASequenceEndsBeforeItsLastAddress) {
  const Module module = module_with(LineOps()
                                        .sequence({{0x1020, 5}, {0x1030, 6}}, 0x1030)
                                        .sequence({{0x1010, 3}, {0x1020, 4}}, 0x1020));
  EXPECT_EQ(stack_at(module, 0x100f), "");
  EXPECT_EQ(stack_at(module, 0x101f), "? a.c:3");
  EXPECT_EQ(stack_at(module, 0x1020), "? a.c:5");
  EXPECT_EQ(stack_at(module, 0x1030), "");
}

TEST(LineLookup, TheLastOfManyRowsAtOneAddressWins) {
  std::vector<LineOps::Row> rows{{0x1000, 100}};
  for (int line = 1; line <= 40; ++line) rows.push_back({0x1008, line});
  const Module module = module_with(LineOps().sequence(rows, 0x1010));
  EXPECT_EQ(stack_at(module, 0x1007), "? a.c:100");
  EXPECT_EQ(stack_at(module, 0x1008), "? a.c:40");
  EXPECT_EQ(stack_at(module, 0x100f), "? a.c:40");
}

TEST(LineLookup, ADamagedTableLeavesTheFunctionKnown) {
  LineTable table = lines_of("a.c", LineOps().sequence({{0x1000, 3}}, 0x1010));
  table.line_range = 0;
  const Module module = module_of(
      {compile_unit().code(0x1000, 0x1010).children({subprogram("f").code(0x1000, 0x1010)}),
       table});
  EXPECT_EQ(stack_at(module, 0x1000), "f");
  EXPECT_THAT(warnings_of(module), ElementsAre(HasSubstr(".debug_line")));
}

void append_operation(LineOps& program, std::uint16_t choice) {
  const unsigned operand = choice / 12;
  // clang-format off
  switch (choice % 12) {
    case 0: program.advance_pc(operand % 4); break;
    case 1: program.advance_line(static_cast<int>(operand % 400) - 200); break;
    case 2: program.set_file(operand % 3); break;
    case 3: program.set_column(operand); break;
    case 4: program.set_discriminator(operand); break;
    case 5: program.fixed_advance_pc(operand % 2); break;
    case 6: program.copy(); break;
    default: program.special(static_cast<std::uint8_t>(13 + (operand % 42)));
  }
  // clang-format on
}

const LineRow* scan(const std::vector<LineRow>& rows, std::uint64_t address) {
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    if (!rows[i].end_sequence && rows[i].address <= address && address < rows[i + 1].address) {
      return &rows[i];
    }
  }
  return nullptr;
}

TEST(LineLookup, EqualsAScanOfTheRows) {
  using Choices = std::vector<std::uint16_t>;
  expect_property([](const Choices& upper, const Choices& lower) {
    LineTable table{.files = {{"0"}, {"1"}, {"2"}}};
    for (const auto& [start, choices] : {std::pair{0x1140, upper}, {0x1000, lower}}) {
      table.program.set_address(start);
      for (const std::uint16_t choice : choices) append_operation(table.program, choice);
      table.program.end_sequence();
    }
    const Module module = module_of({.lines = table});
    const std::vector<LineRow> rows = first_unit(module).line_rows();
    for (std::uint64_t address = 0x1000; address < 0x1200; ++address) {
      const LineRow* row = scan(rows, address);
      const Locations found = Symbolizer(module).symbolize(address);
      RC_ASSERT(found[0].frames.size() == (row != nullptr ? 1U : 0U));
      if (row == nullptr) continue;
      const Frame& frame = found[0].frames[0];
      RC_ASSERT(std::string(frame.file) == std::to_string(row->file));
      RC_ASSERT(frame.line == row->line);
      RC_ASSERT(frame.column == row->column);
      RC_ASSERT(frame.discriminator == row->discriminator);
    }
  });
}

}  // namespace
}  // namespace dverg::test
