#include "module/symbols.h"

#include <gmock/gmock.h>

#include "support/modules.h"
#include "support/property.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;

ElfWriter file_with(const std::vector<ElfSymbol>& symbols) {
  return ElfWriter().code(0x1000, 0x1040).data(0x1040, 0x1060).symbols(symbols);
}

std::string symbol_at(const Module& module, std::uint64_t address) {
  return std::string(Symbolizer(module).symbol_at(address).value_or(SymbolMatch{}).name);
}

TEST(Symbols, OneWithASizeEndsThere) {
  const Module module = module_of(file_with({{"outer", 0x1000, 0x20}, {"inner", 0x1008, 4}}));
  EXPECT_EQ(symbol_at(module, 0x100b), "inner");
  EXPECT_EQ(symbol_at(module, 0x100c), "outer");
  EXPECT_EQ(symbol_at(module, 0x1020), "");
}

TEST(Symbols, CodeWithoutASizeRunsToTheNextSymbolOrTheSectionsEnd) {
  const Module module =
      module_of(file_with({{"start", 0x1000, 0, STT_NOTYPE},
                           {"sized", 0x1010, 4},
                           {"last", 0x1020, 0},
                           {"mark", 0x1050, 0, STT_OBJECT, STB_GLOBAL, ".data"}}));
  EXPECT_EQ(symbol_at(module, 0x100f), "start");
  EXPECT_EQ(symbol_at(module, 0x1014), "");
  EXPECT_EQ(symbol_at(module, 0x103f), "last");
  EXPECT_EQ(symbol_at(module, 0x1040), "");
  EXPECT_EQ(symbol_at(module, 0x1050), "mark");
  EXPECT_EQ(symbol_at(module, 0x1051), "");
}

TEST(Symbols, LabelsAndOtherMarksNameNothing) {
  const Module module = module_of(file_with({{"start", 0x1000, 0},
                                             {"$x", 0x1004, 0, STT_NOTYPE, STB_LOCAL},
                                             {".L5", 0x1008, 0, STT_NOTYPE, STB_LOCAL},
                                             {"section", 0x100c, 0, STT_SECTION, STB_LOCAL},
                                             {"per_thread", 0x100c, 8, STT_TLS},
                                             {"import", 0x100c, 8, STT_FUNC, STB_GLOBAL, "none"},
                                             {"sized", 0x1020, 0x10, STT_GNU_IFUNC},
                                             {"loop", 0x1024, 0, STT_NOTYPE}}));
  EXPECT_EQ(symbol_at(module, 0x1010), "start");
  EXPECT_EQ(symbol_at(module, 0x1028), "sized");
}

TEST(Symbols, AliasesRankByBindingAndThenByFewestUnderscores) {
  const Module module = module_of(file_with({{"a_local", 0x1000, 8, STT_FUNC, STB_LOCAL},
                                             {"a_weak", 0x1000, 8, STT_FUNC, STB_WEAK},
                                             {"__libc_malloc", 0x1000, 8},
                                             {"malloc", 0x1000, 8}}));
  const Locations found = Symbolizer(module).symbolize(0x1004, {.aliases = true});
  EXPECT_EQ(spell(found[0]), "malloc");
  EXPECT_THAT(std::vector<std::string>(found[0].aliases.begin(), found[0].aliases.end()),
              ElementsAre("__libc_malloc", "a_weak", "a_local"));
}

ElfSymbol arbitrary_symbol(std::uint32_t choices, std::size_t number) {
  const auto choose = [&](std::uint32_t count) {
    return std::exchange(choices, choices / count) % count;
  };
  constexpr std::uint8_t types[] = {STT_FUNC, STT_OBJECT, STT_NOTYPE};
  constexpr std::uint8_t bindings[] = {STB_LOCAL, STB_GLOBAL, STB_WEAK};
  const std::uint64_t address = 0x1000 + choose(0x60);
  return {.name = (choose(4) == 0 ? "$" : "s") + std::to_string(number),
          .address = address,
          .size = choose(2) == 0 ? 0 : choose(12),
          .type = types[choose(3)],
          .binding = bindings[choose(3)],
          .section = address < 0x1040 ? ".text" : ".data"};
}

std::vector<std::string> names_in(const module::Symbols::Matches& matches) {
  std::vector<std::string> names;
  for (const module::Symbol& symbol : matches) names.emplace_back(symbol.name);
  return names;
}

TEST(Symbols, TheFirstLookUpWhichScansGivesWhatTheIndexGives) {
  expect_property([](const std::vector<std::uint32_t>& choices) {
    std::vector<ElfSymbol> symbols{{.name = "import", .section = "none"}};
    for (std::size_t i = 0; i < choices.size() / 3; ++i) {
      symbols.push_back(arbitrary_symbol(choices[i] * 0x9e37'79b1U, i));
    }
    const elf::File file("pot", Pages::copy_of(as_bytes(file_with(symbols).bytes())));
    const std::vector<elf::SymbolTable> tables{{file, *file.find_section(".symtab")}};
    Arena arena;
    Warnings warnings;
    const module::Symbols indexed(tables, file, arena, warnings);
    indexed.all();
    for (std::uint64_t address = 0xfff; address < 0x1070; ++address) {
      const module::Symbols fresh(tables, file, arena, warnings);
      RC_ASSERT(names_in(fresh.at(address)) == names_in(indexed.at(address)));
    }
  });
}

}  // namespace
}  // namespace dverg::test
