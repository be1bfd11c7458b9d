#include <gtest/gtest.h>

#include "dwarf/line_index.h"
#include "variables/scene.h"

namespace dverg::test {
namespace {

// The list starts at `start`, and its views, if it has any, at 0.
Module with_list(const ByteWriter& section, unsigned version, std::uint64_t start = 0,
                 const std::string& code = "") {
  EntryTree listed = variable("x").number(At::location, start, Form::sec_offset);
  if (start != 0) listed.number(At::GNU_locviews, 0, Form::sec_offset);
  // These make the address table 0x1080, 0x1090.
  UnitTree unit = unit_of({function_of({listed})});
  if (version == 5) {
    unit =
        unit_of({entry(Tag::label).number(At::low_pc, 0x1080, Form::addrx),
                 entry(Tag::label).number(At::low_pc, 0x1090, Form::addrx), function_of({listed})});
  }
  unit.version = version;
  Dwarf dwarf = assemble({unit}, section.target());
  dwarf.sections[version == 5 ? ".debug_loclists" : ".debug_loc"] = section.bytes();
  ElfWriter elf(section.target());
  elf.section({.name = ".text",
               .bytes = code + std::string(0x100, 0),
               .flags = SHF_ALLOC | SHF_EXECINSTR,
               .address = 0x1000});
  for (const auto& [name, bytes] : dwarf.sections) elf.section({.name = name, .bytes = bytes});
  return module_of(elf);
}

TEST(LocationList, ReadsEveryKindOfEntry) {
  for (const Target target : all_targets) {
    ByteWriter list(target);
    list.u8(5).u8(1).u8(0x59);
    list.u8(4).uleb(0).uleb(8).u8(1).u8(0x50);
    list.u8(6).address(0x1010).u8(4).uleb(0).uleb(8).u8(1).u8(0x51);
    list.u8(7).address(0x1020).address(0x1028).u8(1).u8(0x52);
    list.u8(8).address(0x1030).uleb(8).u8(1).u8(0x53);
    list.u8(2).uleb(0).uleb(1).u8(1).u8(0x54);
    list.u8(3).uleb(1).uleb(8).u8(1).u8(0x55);
    list.u8(1).uleb(1).u8(4).uleb(0x10).uleb(0x18).u8(1).u8(0x56);
    list.u8(6).address(0).u8(4).uleb(0x1040).uleb(0x1048).u8(1).u8(0x57);  // discarded
    const Module module = with_list(list.u8(0), 5);
    for (const auto& [address, number] : {std::pair(0x1007U, 0),
                                          {0x1008, 9},
                                          {0x1010, 1},
                                          {0x1027, 2},
                                          {0x1037, 3},
                                          {0x1038, 9},
                                          {0x108f, 4},
                                          {0x1090, 5},
                                          {0x10a0, 6},
                                          {0x1040, 9}}) {
      EXPECT_EQ(locals_at(module, {address}), format("x: in r{}", number)) << address;
    }
  }
}

TEST(LocationList, ViewsDecideAtOneAddress) {
  ByteWriter old_list;
  old_list.u8(1).u8(2).u8(2).u8(1);
  old_list.address(8).address(8).u16(1).u8(0x50);
  old_list.address(~0ULL).address(0x1008).address(0).address(4).u16(1).u8(0x51).address(0).address(
      0);
  ByteWriter inline_views;
  inline_views.u8(9).u8(1).u8(2).u8(4).u8(8).u8(8).u8(1).u8(0x50);
  inline_views.u8(9).u8(2).u8(1).u8(4).u8(8).u8(12).u8(1).u8(0x51).u8(0);
  for (const Module& module : {with_list(old_list, 4, 4), with_list(inline_views, 5)}) {
    EXPECT_EQ(locals_at(module, {0x1008, 0}), "x: <optimized out>");
    EXPECT_EQ(locals_at(module, {0x1008, 1}), "x: in r0");
    EXPECT_EQ(locals_at(module, {0x1008}), "x: in r1");
    EXPECT_EQ(locals_at(module, {0x100c, 0}), "x: in r1");
    EXPECT_EQ(locals_at(module, {0x100c}), "x: <optimized out>");
  }

  const Module with_jump = with_list(inline_views, 5, 0, bytes_of({0xeb, 6}));
  EXPECT_EQ(locals_at(with_jump, {0x1008, 1}), "x: <in a place that depends on the path here>");
  EXPECT_EQ(locals_at(with_jump, {0x1008, 2}), "x: in r1");
  EXPECT_EQ(locals_at(with_jump, {0x100c, 0}), "x: in r1");
}

TEST(LocationList, RefusesDamage) {
  for (const ByteWriter& list : {ByteWriter().u8(77), ByteWriter().u8(4).u8(0).u8(8).u8(5)}) {
    EXPECT_EQ(locals_at(with_list(list, 5), {0x1000}), "x: <in damaged debug info>");
  }
}

TEST(LocationList, ViewsCountRowsUntilTheAddressMovesOrIsStated) {
  LineOps program;
  program.set_address(0x1000).copy().advance_pc(4);
  for (int row = 0; row < 20; ++row) program.copy();
  program.set_address(0x1004).copy().copy().advance_pc(1).copy().advance_pc(1).end_sequence();
  UnitTree unit = unit_of({function_of({})});
  unit.lines = lines_of("a.c", program);
  const Module module = module_of(unit);
  const dwarf::LineIndex& index =
      variables::point_at(*module.state(), 0x1004).value().instance.unit().line_index();
  std::string views;
  index.for_each_sequence_holding(0x1004, [&](dwarf::LineIndex::Sequence sequence) {
    index.run_from(sequence, 0x1004, [&](const LineRow& row, std::uint32_t view) {
      views += format("{} ", view);
      return row.address == 0x1004;
    });
  });
  EXPECT_EQ(views, "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 0 1 0 ");
}

}  // namespace
}  // namespace dverg::test
