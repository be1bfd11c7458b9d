#include <gmock/gmock.h>

#include "base/bytes.h"
#include "support/errors.h"
#include "support/modules.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct Speller {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::uint64_t value) const { return std::to_string(value); }
  std::string operator()(std::int64_t value) const { return "signed " + std::to_string(value); }
  std::string operator()(Attribute::Address it) const { return "address " + (*this)(it.value); }
  std::string operator()(Attribute::SectionOffset it) const { return "at " + (*this)(it.value); }
  std::string operator()(Attribute::Unresolved it) const { return "absent " + (*this)(it.value); }
  std::string operator()(std::string_view text) const { return "text " + std::string(text); }
  std::string operator()(Bytes block) const { return "block " + std::string(as_text(block)); }
  std::string operator()(const Entry& to) const { return "entry " + std::string(to.name()); }
};

struct Sample {
  AttributeValue value;
  std::string spelled;
};

std::vector<Sample> sample_of_each_form(unsigned offset_size) {
  std::vector<Sample> samples;
  const auto add = [&](const std::vector<Form>& forms, std::uint64_t number,
                       const std::string& text, const std::string& spelled) {
    for (const Form form : forms)
      samples.push_back({{At::const_value, form, number, text}, spelled});
  };
  using enum Form;
  add({data1}, 0xfe, "", "254");
  add({data2}, 0xfedc, "", "65244");
  add({data4}, 0xfedc'ba98, "", "4275878552");
  add({data8, udata}, ~0UL - 1, "", "18446744073709551614");
  add({sdata, implicit_const}, -300UL, "", "signed -300");
  add({flag}, 0, "", "false");
  add({flag_present}, 0, "", "true");
  add({addr, addrx, addrx1, addrx2, addrx3, addrx4, GNU_addr_index, LLVM_addrx_offset}, 4660, "",
      "address 4660");
  add({string, strp, line_strp, strx, strx1, strx2, strx3, strx4, GNU_str_index}, 0, "tea",
      "text tea");
  const std::string long_block(200, 'b');
  add({block1, block2, block4, block, exprloc}, 0, long_block, "block " + long_block);
  add({data16}, 0, "sixteen bytes..!", "block sixteen bytes..!");
  add({ref1, ref2, ref4, ref8, ref_udata, ref_addr}, 0, "first", "entry first");
  add({ref_sig8, ref_sup4, ref_sup8, GNU_ref_alt, strp_sup, GNU_strp_alt}, 77, "", "absent 77");
  add({sec_offset}, 70000, "", "at 70000");
  // The only list follows a header and a table of one offset.
  samples.push_back({{At::ranges, rnglistx, 0, "", {{RangeItem::start_length, 0x1000, 1}}},
                     offset_size == 4 ? "at 16" : "at 28"});
  return samples;
}

void expect_read_and_skipped(const Sample& sample, Target target, unsigned offset_size) {
  SCOPED_TRACE(name(sample.value.form) + (sample.value.indirect ? ", indirect" : ""));
  const EntryTree root = compile_unit().children({
      subprogram("first").label("first"),
      entry(Tag::variable).number(At::byte_size, 1, Form::data2).with(sample.value).name("sample"),
      subprogram("last"),
  });
  const Module module = module_of({.root = root, .offset_size = offset_size}, target);
  const std::vector<Entry> entries = first_unit(module).root().children();
  ASSERT_THAT(names_of(entries), ElementsAre("first", "sample", "last"));
  const Attribute attribute = entries[1].attribute(sample.value.name).value();
  EXPECT_EQ(attribute.form, sample.value.form);
  EXPECT_EQ(std::visit(Speller(), attribute.value), sample.spelled);
}

TEST(Forms, EachIsReadAndSkippedInEveryEncoding) {
  for (const Target target : all_targets) {
    for (const unsigned offset_size : {4, 8}) {
      for (Sample sample : sample_of_each_form(offset_size)) {
        expect_read_and_skipped(sample, target, offset_size);
        sample.value.indirect = sample.value.form != Form::implicit_const;
        expect_read_and_skipped(sample, target, offset_size);
      }
    }
  }
}

TEST(Forms, ALocationListIndexCountsFromItsBase) {
  Dwarf dwarf =
      assemble({{compile_unit()
                     .number(At::loclists_base, 12, Form::sec_offset)
                     .children({
                         entry(Tag::variable).number(At::location, 1, Form::loclistx).name("heat"),
                     })}});
  const ByteWriter lists = ByteWriter().u16(5).u8(8).u8(0).u32(2).u32(8).u32(9).u8(0).u8(0);
  dwarf.sections[".debug_loclists"] = ByteWriter().with_length(lists).bytes();
  const Module module = module_of(dwarf);
  EXPECT_EQ(std::visit(Speller(), entry_named(module, "heat").attribute(At::location)->value),
            "at 21");
}

TEST(Forms, AReferenceAcrossUnitsIsAsWideAsAnAddressOnlyInDwarf2) {
  const EntryTree root = compile_unit().children({
      entry(Tag::subprogram).refer(At::specification, "boil", Form::ref_addr),
      subprogram("boil").label("boil"),
  });
  for (const unsigned version : {2, 3}) {
    const Module module = module_of({.root = root, .version = version});
    EXPECT_THAT(names_of(first_unit(module).root().children()), ElementsAre("boil", "boil"));
  }
}

TEST(Forms, OneOfAnotherClassIsAnError) {
  const Module module = module_of({compile_unit().number(At::name, 0, Form::data4)});
  EXPECT_EQ(error_of([&] { first_unit(module).name(); }), ErrorCode::malformed);
}

TEST(Entries, ARootMayUseAnIndexBeforeItsBase) {
  const auto unit = [](const std::string& name, std::uint64_t begin) {
    return UnitTree{
        compile_unit().text(At::name, name, Form::strx1).code(begin, begin + 8, Form::addrx)};
  };
  const Module module = module_of(assemble({unit("a.c", 0x1000), unit("b.c", 0x1100)}));
  const Unit second = DebugInfo(module).units().at(1);
  EXPECT_EQ(second.name(), "b.c");
  EXPECT_THAT(second.code_ranges(), ElementsAre(CodeRange{0x1100, 0x1108}));
}

TEST(Entries, AbbreviationCodesMayBeSparseAndInAnyOrder) {
  const EntryTree root = compile_unit().children({subprogram("a"), subprogram("b")});
  for (const auto& [first, step] : {std::pair{1, 2}, {3, -1}, {127, 1}, {2'000'000, -70'000}}) {
    const Module module = module_of({.root = root, .first_code = first, .code_step = step});
    EXPECT_THAT(names_of(first_unit(module).root().children()), ElementsAre("a", "b"));
  }
}

TEST(Entries, ChildrenAreSkippedWithAnyKindOfSiblingOrNone) {
  const std::vector<EntryTree> inner{subprogram("x").children({subprogram("y")})};
  const EntryTree root = compile_unit().children({
      subprogram("none").children(inner),
      subprogram("last").sibling().children(inner),
      entry(Tag::subprogram).sibling().name("first").children(inner),
      subprogram("uleb").sibling(Form::ref_udata).children(inner),
      subprogram("leaf").sibling(),
  });
  for (const Target target : all_targets) {
    const Module module = module_of(assemble({{}, {root}}, target));
    EXPECT_THAT(names_of(DebugInfo(module).units().at(1).root().children()),
                ElementsAre("none", "last", "first", "uleb", "leaf"));
  }
}

TEST(Entries, ASiblingThatPointsBackIsAnErrorAndNotALoop) {
  Dwarf dwarf = assemble({{compile_unit().children({
      entry(Tag::subprogram).label("self").sibling().children({subprogram("x")}),
  })}});
  dwarf.overwrite(".debug_info", dwarf.labels["self"] + 1, dwarf.labels["self"], 4);
  const Module module = module_of(dwarf);
  EXPECT_NE(error_of([&] { first_unit(module).root().children(); }), std::nullopt);
}

TEST(Entries, TheLastListsNeedNotBeClosed) {
  Dwarf dwarf =
      assemble({{compile_unit().children({subprogram("a").children({subprogram("b")})})}});
  std::string& info = dwarf.sections[".debug_info"];
  info.resize(info.size() - 2);
  dwarf.overwrite(".debug_info", 0, info.size() - 4, 4);
  const Module module = module_of(dwarf);
  EXPECT_EQ(entry_named(module, "b").parent()->name(), "a");
  EXPECT_THAT(names_of(first_unit(module).root().children()), ElementsAre("a"));
  EXPECT_THAT(warnings_of(module), IsEmpty());
}

}  // namespace
}  // namespace dverg::test
