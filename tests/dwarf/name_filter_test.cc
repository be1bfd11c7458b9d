#include "dwarf/name_filter.h"

#include <gmock/gmock.h>

#include "module/module.h"
#include "support/modules.h"
#include "types/name_pattern.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;

UnitTree unit_with(EntryTree child, unsigned offset_size = 4) {
  return {.root = compile_unit().children({std::move(child)}), .offset_size = offset_size};
}

EntryTree named(std::string name, Form form = Form::strp) {
  return entry(Tag::subprogram).text(At::name, std::move(name), form);
}

std::vector<bool> passing(std::vector<UnitTree> units, const std::vector<std::string>& stems) {
  // Puts the other strings at offsets that no header holds by chance.
  units.insert(units.begin(), unit_with(named(std::string(1000, 'x'))));
  units.insert(units.begin(), unit_with(named(std::string(1000, 'y'), Form::line_strp)));
  const Module module = module_of(assemble(units));
  const dwarf::File& file = module.state()->debug()->file();
  const dwarf::NameFilter filter(file, stems);
  std::vector<bool> passed;
  for (const dwarf::UnitSlot* slot : file.units().subspan(2))
    passed.push_back(filter.passes(*slot));
  return passed;
}

TEST(NameFilter, RulesOutUnitsHoweverNamesAreStored) {
  for (const unsigned size : {4U, 8U}) {
    for (const Form form : {Form::strp, Form::string, Form::line_strp, Form::strx1, Form::strx}) {
      EXPECT_THAT(
          passing(
              {unit_with(named("stir", form), size), unit_with(named("boil", form), size),
               unit_with(named("boiler", form), size), unit_with(named("boil<int>", form), size)},
              {"boil"}),
          ElementsAre(false, true, false, true))
          << name(form) << ' ' << size;
    }
  }
}

TEST(NameFilter, TakesSeveralStemsOrPassesAll) {
  const std::vector units{unit_with(named("stir")), unit_with(named("boil")),
                          unit_with(named("fry"))};
  EXPECT_THAT(passing(units, {"fry", "stir"}), ElementsAre(true, false, true));
  EXPECT_THAT(passing(units, {"fry", ""}), ElementsAre(true, true, true));
  EXPECT_THAT(passing(units, {}), ElementsAre(true, true, true));
}

TEST(NameFilter, FindsANameAcrossTheEdgeOfAPart) {
  for (std::size_t gap = 16'340; gap < 16'390; ++gap) {
    const EntryTree late = entry(Tag::subprogram)
                               .text(At::linkage_name, std::string(gap, 'z'), Form::string)
                               .text(At::name, "boil", Form::string);
    EXPECT_THAT(passing({unit_with(late)}, {"boil"}), ElementsAre(true)) << gap;
  }
}

TEST(NameFilter, PassesANameThatHoldsItsScopes) {
  EXPECT_THAT(passing({unit_with(named("&pot::Lid"))}, {"Lid"}), ElementsAre(true));
}

TEST(NameFilter, PassesAUnitThatBorrowsAName) {
  for (const At link : {At::abstract_origin, At::specification}) {
    EXPECT_THAT(passing({unit_with(named("boil").label("boil")),
                         unit_with(entry(Tag::subprogram).refer(link, "boil", Form::ref_addr))},
                        {"boil"}),
                ElementsAre(true, true));
  }
}

TEST(NameFilter, GetsAStemOnlyWhereItIsCertain) {
  EXPECT_EQ(types::last_stem("a::Box<b::c<int>>::Lid<d::e>"), "Lid");
  EXPECT_EQ(types::last_stem("net/http.Request"), "net/http.Request");
  EXPECT_EQ(types::last_stem("Box<'<'>::Lid<'>'>"), "");
  EXPECT_EQ(types::last_stem("unsigned int"), "");
  EXPECT_EQ(types::NamePattern("struct a :: Lid").stem(), "Lid");
  EXPECT_EQ(types::NamePattern("Box<*>").stem(), "");
}

}  // namespace
}  // namespace dverg::test
