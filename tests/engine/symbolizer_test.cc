#include <gmock/gmock.h>

#include <random>

#include "base/parallel.h"
#include "support/errors.h"
#include "support/modules.h"

namespace dverg::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// `outer` covers 0x1000 to 0x1100, all at line 1 of a.c.
UnitTree unit_with_calls(const std::vector<EntryTree>& calls) {
  return {compile_unit()
              .code(0x1000, 0x1100)
              .children({
                  subprogram("outer").code(0x1000, 0x1100).children(calls),
              }),
          lines_of("a.c", LineOps().sequence({{0x1000, 1}}, 0x1100))};
}

TEST(Inlines, AreFoundUnderBlocksAndTakeTheirCallersLines) {
  const Module module = module_of(unit_with_calls({
      entry(Tag::lexical_block)
          .sibling()
          .children({
              inlined("middle")
                  .code(0x1010, 0x1040)
                  .called_at(1, 10)
                  .children({
                      entry(Tag::try_block)
                          .children({inlined("inner").code(0x1020, 0x1030).called_at(1, 20)}),
                  }),
          }),
  }));
  EXPECT_EQ(stack_at(module, 0x102f), "inner a.c:1 < middle a.c:20 < outer a.c:10");
  EXPECT_EQ(stack_at(module, 0x1030), "middle a.c:1 < outer a.c:10");
  EXPECT_EQ(stack_at(module, 0x1040), "outer a.c:1");
  EXPECT_EQ(stack_at(module, 0x102f, {.inlines = false}), "outer a.c:1");
  EXPECT_EQ(stack_at(module, 0x102f, {.lines = false}), "inner < middle < outer");
  EXPECT_EQ(stack_at(module, 0x1040, {.return_addresses = true}), "middle a.c:1 < outer a.c:10");
}

TEST(Inlines, KeepTheirCallersWhenTheyLieOutsideThem) {
  const Module module = module_of(unit_with_calls({
      inlined("narrow")
          .code(0x1010, 0x1020)
          .called_at(1, 10)
          .children({
              inlined("stray").code(0x1018, 0x1030).called_at(1, 20),
          }),
      inlined("empty").called_at(1, 30).children({
          inlined("orphan").code(0x1040, 0x1050).called_at(1, 40),
      }),
  }));
  EXPECT_EQ(stack_at(module, 0x1028), "stray a.c:1 < narrow a.c:20 < outer a.c:10");
  EXPECT_EQ(stack_at(module, 0x1040), "orphan a.c:1 < empty a.c:40 < outer a.c:30");
}

TEST(Inlines, ThatOverlapAsSiblingsDoNotCallEachOther) {
  const Module module = module_of(unit_with_calls({
      inlined("first").code(0x1010, 0x1030).called_at(1, 10),
      inlined("second").code(0x1020, 0x1040).called_at(1, 20),
  }));
  EXPECT_EQ(stack_at(module, 0x1028), "second a.c:1 < outer a.c:20");
}

TEST(Inlines, OfANestedFunctionBelongToItAlone) {
  const Module module = module_of(unit_with_calls({
      subprogram("nested")
          .code(0x1080, 0x10a0)
          .children({
              inlined("inner").code(0x1090, 0x10a0).called_at(1, 10),
          }),
  }));
  EXPECT_EQ(stack_at(module, 0x1090), "inner a.c:1 < outer::nested a.c:10");
  EXPECT_EQ(stack_at(module, 0x10a0), "outer a.c:1");
}

TEST(References, ACycleCostsOnlyTheName) {
  const Module module = module_of(unit_with_calls({
      entry(Tag::inlined_subroutine)
          .label("hen")
          .refer(At::abstract_origin, "egg")
          .code(0x1010, 0x1020)
          .called_at(1, 10),
      entry(Tag::subprogram).label("egg").refer(At::specification, "hen"),
  }));
  EXPECT_EQ(stack_at(module, 0x1010), "? a.c:1 < outer a.c:10");
  EXPECT_THAT(warnings_of(module), Contains(HasSubstr("cycle")));
}

TEST(References, ACycleOfScopesCostsOnlyTheName) {
  const Module module =
      module_of({compile_unit()
                     .code(0x1000, 0x1100)
                     .children({
                         entry(Tag::class_type)
                             .refer(At::specification, "member")
                             .children({
                                 subprogram("boil").label("member").code(0x1000, 0x1100),
                             }),
                     })});
  EXPECT_EQ(stack_at(module, 0x1000), "?");
  EXPECT_THAT(warnings_of(module), Contains(HasSubstr("nest too deeply")));
}

TEST(References, AcrossUnitsUseTheTargetsStringsFilesAndLanguage) {
  const UnitTree caller = unit_with_calls({
      entry(Tag::inlined_subroutine)
          .refer(At::abstract_origin, "boil", Form::ref_addr)
          .code(0x1010, 0x1020)
          .called_at(1, 10),
  });
  const UnitTree target{compile_unit()
                            .language(Language::C_plus_plus)
                            .children({
                                entry(Tag::namespace_)
                                    .name("ns")
                                    .children({
                                        entry(Tag::subprogram)
                                            .label("boil")
                                            .text(At::name, "boil", Form::strx)
                                            .declared_at(1, 5),
                                    }),
                            }),
                        lines_of("pot.cc")};
  const Locations found =
      Symbolizer(module_of(assemble({caller, target}))).symbolize(0x1010, {.declarations = true});
  ASSERT_EQ(spell(found[0]), "ns::boil a.c:1 < outer a.c:10");
  EXPECT_EQ(found[0].frames[0].declaration_file, "pot.cc");
  EXPECT_EQ(found[0].frames[0].declaration_line, 5U);
}

// Units of 0x40 bytes from 0x1000 on, in mixed formats. Each inlines a function of the next.
ElfWriter mixed_program(unsigned count, Compression compression, Target target = {}) {
  std::vector<UnitTree> units;
  std::vector<ElfSymbol> symbols;
  for (unsigned i = 0; i < count; ++i) {
    const std::string name = "f" + std::to_string(i);
    const std::uint64_t begin = 0x1000 + (0x40 * i);
    const std::uint64_t end = begin + 0x30;
    const bool is_old = i % 2 == 0;
    const EntryTree call =
        entry(Tag::inlined_subroutine)
            .refer(At::abstract_origin, "f" + std::to_string((i + 1) % count), Form::ref_addr)
            .ranges({{RangeItem::offset_pair, 8, 16}}, is_old ? Form::sec_offset : Form::rnglistx)
            .called_at(1, 7);
    const EntryTree root = compile_unit()
                               .language(Language::C_plus_plus)
                               .code(begin, end)
                               .children({
                                   entry(Tag::namespace_)
                                       .name("ns")
                                       .sibling()
                                       .children({
                                           subprogram(name).label(name).declared_at(1, 2),
                                       }),
                                   entry(Tag::subprogram)
                                       .refer(At::specification, name)
                                       .code(begin, end, is_old ? Form::addr : Form::addrx)
                                       .children({call}),
                               });
    units.push_back(
        {.root = root,
         .lines = lines_of(name + ".cc", LineOps().sequence({{begin, 3}, {begin + 9, 4}}, end)),
         .version = is_old ? 4U : 5U,
         .offset_size = i % 3 == 2 ? 8U : 4U});
    if (i % 3 == 0) units.back().aranges = {{begin, end}};
    symbols.push_back({"_Z3padv." + std::to_string(i), end, 8});
  }
  return assemble(units, target)
      .link({0x1000, 0x1000 + (0x40 * count)}, compression)
      .symbols(symbols);
}

std::vector<std::string> spell_batch(const Module& module, std::span<const std::uint64_t> batch) {
  std::vector<std::string> stacks;
  for (const Location& location : Symbolizer(module).symbolize(batch)) {
    stacks.push_back(spell(location));
  }
  return stacks;
}

TEST(Threads, EightOnOneModuleGiveTheAnswersOfOne) {
  constexpr unsigned threads = 8;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<std::uint64_t> batch(5000, 0x1009);
  for (std::size_t i = 1; i < batch.size(); ++i) batch[i] = 0xff0 + (random() % 0x1020);

  const Module alone = open_bytes(mixed_program(64, Compression::none).bytes(), {.threads = 1});
  std::vector<std::string> expected(batch.size());
  for (std::size_t i = 0; i < batch.size(); ++i) expected[i] = stack_at(alone, batch[i]);
  ASSERT_EQ(expected[0], "ns::f1 f0.cc:4 < ns::f0 f0.cc:7");

  for (const Compression compression : {Compression::none, Compression::zlib, Compression::zstd}) {
    const Module shared = open_bytes(mixed_program(64, compression).bytes(), {.threads = 3});
    parallel_for(threads, threads, [&](std::size_t task, unsigned) {
      for (std::size_t i = task; i < 50 * task; i += threads) {
        EXPECT_EQ(stack_at(shared, batch[i]), expected[i]);
      }
      EXPECT_EQ(spell_batch(shared, batch), expected);
    });
  }
}

void read_everything(const Unit& unit) {
  error_of([&] { unit.source_files(); });
  error_of([&] { unit.line_rows(); });
  error_of([&] { unit.inlined_calls(); });
  error_of([&] { unit.main_program(); });
  error_of([&] {
    unit.root().walk([](const Entry& entry, unsigned) {
      error_of([&] { entry.attributes(); });
      error_of([&] { entry.name(NameStyle::qualified); });
      error_of([&] { entry.declaration(); });
      error_of([&] { entry.code_ranges(); });
      error_of([&] { entry.children(); });
      error_of([&] { entry.parent(); });
      return Walk::enter;
    });
  });
}

// Only opening, and the methods of units and entries, may throw, and then only `Error`.
TEST(RandomDamage, NeverCrashesAndNeverFailsALookUp) {
  constexpr int rounds = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<std::uint64_t> batch;
  for (std::uint64_t address = 0x1000; address < 0x10d0; address += 9) batch.push_back(address);

  for (const Target target : all_targets) {
    for (const Compression compression :
         {Compression::none, Compression::zlib, Compression::zstd}) {
      const std::string sound = mixed_program(3, compression, target).bytes();
      int opened = 0;
      for (int round = 0; round < rounds; ++round) {
        std::string bytes = sound;
        for (int hits = 1 + (round % 8); hits != 0; --hits) {
          const std::uint64_t values[] = {0, 0xff, 0x80, random()};
          const auto value = static_cast<char>(values[random() % 4]);
          bytes[random() % bytes.size()] = value;
        }
        std::optional<Module> module;
        if (error_of([&] { module = open_bytes(bytes); })) continue;
        ++opened;
        const Symbolizer symbolizer(*module);
        ASSERT_EQ(symbolizer.symbolize(batch, {.declarations = true, .aliases = true}).size(),
                  batch.size());
        symbolizer.variable_declaration(0x1000);
        module->symbols_named("pad");
        module->debug_files();
        for (const Unit& unit : DebugInfo(*module).units()) read_everything(unit);
      }
      EXPECT_GT(opened, rounds / 2);
    }
  }
}

}  // namespace
}  // namespace dverg::test
