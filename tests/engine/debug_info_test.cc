#include <gmock/gmock.h>

#include "support/modules.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Module kitchen() {
  EntryTree root = compile_unit().name("pot.cc").text(At::comp_dir, "/work");
  root.text(At::producer, "cc 1.0").language(Language::C_plus_plus_14).code(0x1000, 0x1100);
  root.children({
      entry(Tag::namespace_)
          .name("ns")
          .children({
              entry(Tag::class_type)
                  .name("Pot")
                  .children({
                      subprogram("boil").label("boil").declared_at(1, 5).flag(At::external),
                  }),
          }),
      entry(Tag::subprogram)
          .refer(At::specification, "boil")
          .number(At::decl_line, 20)
          .code(0x1000, 0x1040)
          .children({
              inlined("heat")
                  .code(0x1010, 0x1020)
                  .called_at(1, 22)
                  .children({
                      inlined("glow").code(0x1014, 0x1018),
                  }),
              inlined("optimized_away"),
          }),
      subprogram("main").flag(At::external).code(0x1040, 0x1100),
  });
  return module_of({.root = root, .lines = lines_of("pot.cc"), .version = 4, .offset_size = 8});
}

TEST(DebugInfo, DescribesAUnit) {
  const Module module = kitchen();
  const Unit unit = DebugInfo(module).unit_at(0x1000).value();
  EXPECT_EQ(unit.name(), "pot.cc");
  EXPECT_EQ(unit.directory(), "/work");
  EXPECT_EQ(unit.producer(), "cc 1.0");
  EXPECT_EQ(unit.language(), Language::C_plus_plus_14);
  EXPECT_EQ(unit.version(), 4U);
  EXPECT_EQ(unit.address_size(), 8U);
  EXPECT_EQ(unit.type(), UnitType::compile);
  EXPECT_TRUE(unit.is_dwarf64());
  EXPECT_FALSE(DebugInfo(module).unit_at(0x1100));
}

TEST(DebugInfo, HasNoUnitsWithoutDwarfAndSaysSoOnce) {
  const Module module = module_of(ElfWriter().code(0x1000, 0x1100));
  EXPECT_THAT(DebugInfo(module).units(), IsEmpty());
  EXPECT_THAT(warnings_of(module), ElementsAre(testing::HasSubstr("no debug info")));
}

TEST(DebugInfo, ListsOnlyFunctionsAndCallsThatHaveCode) {
  const Module module = kitchen();
  EXPECT_THAT(names_of(first_unit(module).functions()), ElementsAre("boil", "main"));
  const std::vector<Entry> calls = first_unit(module).inlined_calls();
  ASSERT_THAT(names_of(calls), ElementsAre("heat", "glow"));
  EXPECT_EQ(calls[0].call_site().value().file, "/work/pot.cc");
  EXPECT_EQ(calls[0].call_site().value().line, 22U);
  EXPECT_FALSE(calls[1].call_site());
}

TEST(DebugInfo, WalksParentsFirstAndSkipsOrStopsWhenTold) {
  const Module module = kitchen();
  std::vector<std::pair<std::string, unsigned>> seen;
  first_unit(module).root().walk([&](const Entry& entry, unsigned depth) {
    seen.emplace_back(entry.name(), depth);
    if (entry.name() == "glow") return Walk::stop;
    return entry.tag() == Tag::class_type ? Walk::skip_children : Walk::enter;
  });
  EXPECT_THAT(seen, ElementsAre(Pair("pot.cc", 0), Pair("ns", 1), Pair("Pot", 2), Pair("boil", 1),
                                Pair("heat", 2), Pair("glow", 3)));
}

TEST(DebugInfo, FindsOnlyBelowTheEntry) {
  const Module module = kitchen();
  const Entry scope = entry_named(module, "ns");
  EXPECT_EQ(scope.find([](const Entry&) { return true; })->name(), "Pot");
  EXPECT_FALSE(scope.find([](const Entry& entry) { return entry.name() == "main"; }));
}

TEST(DebugInfo, EveryEntryIsTheParentOfItsChildren) {
  const Module module = kitchen();
  const Entry root = first_unit(module).root();
  EXPECT_FALSE(root.parent());
  root.walk([](const Entry& entry, unsigned) {
    for (const Entry& child : entry.children()) EXPECT_EQ(child.parent(), entry) << child.name();
    return Walk::enter;
  });
}

TEST(DebugInfo, ADefinitionInheritsWhatItDoesNotRepeat) {
  const Module module = kitchen();
  const Entry boil = first_unit(module).functions().at(0);
  std::vector<At> own;
  for (const Attribute& attribute : boil.attributes()) own.push_back(attribute.name);
  EXPECT_THAT(own, ElementsAre(At::specification, At::decl_line, At::low_pc, At::high_pc));
  EXPECT_FALSE(boil.attribute(At::external));
  EXPECT_TRUE(std::get<bool>(boil.inherited_attribute(At::external).value().value));
  EXPECT_EQ(boil.declaration().value().file, "/work/pot.cc");
  EXPECT_EQ(boil.declaration().value().line, 20U);
  EXPECT_EQ(boil.name(NameStyle::qualified), "ns::Pot::boil");
}

TEST(DebugInfo, ADefinitionDoesNotInheritBeingADeclarationOrASibling) {
  const Module module = module_of({compile_unit().children({
      subprogram("boil").label("boil").flag(At::declaration).sibling(),
      entry(Tag::subprogram).refer(At::specification, "boil").code(0x1000, 0x1040),
  })});
  const Entry boil = first_unit(module).functions().at(0);
  EXPECT_FALSE(boil.inherited_attribute(At::declaration));
  EXPECT_FALSE(boil.inherited_attribute(At::sibling));
  EXPECT_TRUE(entry_named(module, "boil").inherited_attribute(At::declaration));
}

std::string main_program_of(Language language, EntryTree function) {
  const Module module = module_of({compile_unit().language(language).children({
      subprogram("other").flag(At::external).code(0x1000, 0x1010),
      function.code(0x1010, 0x1020),
  })});
  const std::optional<Entry> found = first_unit(module).main_program();
  return found ? std::string(found->name()) : "";
}

TEST(DebugInfo, KnowsEachLanguagesMainProgram) {
  using enum Language;
  EXPECT_EQ(main_program_of(C11, subprogram("main").flag(At::external)), "main");
  EXPECT_EQ(main_program_of(C11, subprogram("main")), "");
  EXPECT_EQ(main_program_of(Go, subprogram("main.main")), "main.main");
  EXPECT_EQ(main_program_of(Fortran08, subprogram("main").flag(At::external)), "");
  EXPECT_EQ(main_program_of(Fortran08, subprogram("rain").flag(At::main_subprogram)), "rain");
  EXPECT_EQ(main_program_of(Fortran77, subprogram("rain").number(At::calling_convention, 2)),
            "rain");
}

}  // namespace
}  // namespace dverg::test
