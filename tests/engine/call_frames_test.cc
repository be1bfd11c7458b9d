#include "dverg/call_frames.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "module/module.h"
#include "support/frame_writer.h"
#include "support/modules.h"

namespace dverg::test {
namespace {

// Both sections cover 0x1000..0x1010, and .debug_frame covers 0x1010..0x1020 too.
Module module_with_both_sections(Compression compression = Compression::none) {
  FrameWriter eh_frame;
  eh_frame.common(with_encoding(0x1b)).entry(0x1000, 0x10, bytes_of({0x44, 0x0e, 16, 0x86, 2}));
  FrameWriter debug_frame({.is_eh_frame = false});
  debug_frame.common().entry(0x1010, 0x10, bytes_of({0x0f, 3, 0x92, 99, 8})).entry(0x1000, 0x10);
  return module_of(
      ElfWriter()
          .code(0x1000, 0x2000)
          .section({".eh_frame", eh_frame.bytes(), SHT_PROGBITS, SHF_ALLOC, 0x5000})
          .section(
              {".eh_frame_hdr", eh_frame.header(eh_frame.rows()), SHT_PROGBITS, SHF_ALLOC, 0x4000})
          .section(
              {.name = ".debug_frame", .bytes = debug_frame.bytes(), .compression = compression}));
}

TEST(CallFrames, ListsEntriesByIndex) {
  const CallFrames frames(module_with_both_sections(Compression::zstd));
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames.entry(0)->section(), ".eh_frame");
  EXPECT_EQ(frames.entry(1)->section(), ".debug_frame");
  EXPECT_EQ(frames.entry(1)->begin(), 0x1000);
  EXPECT_EQ(frames.entry(2)->end(), 0x1020);
  EXPECT_FALSE(frames.entry(3));
}

TEST(CallFrames, PrefersEhFrameAndFindsRows) {
  const CallFrames frames(module_with_both_sections());
  EXPECT_EQ(frames.entry_at(0x100f)->section(), ".eh_frame");
  EXPECT_EQ(frames.entry_at(0x100f)->rows().size(), 2);
  EXPECT_FALSE(frames.entry_at(0x100f)->row_at(0x1010));
  EXPECT_FALSE(frames.row_at(0x1020));

  const CallFrameRow row = *frames.row_at(0x1008);
  EXPECT_EQ(row.begin, 0x1004);
  EXPECT_EQ(row.end, 0x1010);
  EXPECT_EQ(row.cfa.offset, 16);
  using testing::Field;
  EXPECT_THAT(row.rules, testing::ElementsAre(Field(&RegisterRule::number, 6),
                                              Field(&RegisterRule::number, 16)));

  const CfaRule cfa = frames.row_at(0x1010)->cfa;
  EXPECT_EQ(cfa.offset, 0);
  EXPECT_EQ(frames.entry_at(0x1010)->spell(cfa.expression), "reg99+8");
}

// Look-ups go through the linker's header, and the list does not.
TEST(CallFrames, FindsEachListedEntryOfThisProgram) {
  const Module module = Module::open("/proc/self/exe");
  module.take_warnings();
  const CallFrames frames(module);
  ASSERT_GT(frames.size(), 1000);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const CallFrameEntry entry = *frames.entry(i);
    ASSERT_EQ(frames.entry_at(entry.begin()).value().offset(), entry.offset());
    ASSERT_EQ(frames.entry_at(entry.end() - 1).value().offset(), entry.offset());
    const std::optional<CallFrameEntry> next = frames.entry_at(entry.end());
    ASSERT_TRUE(!next || next->begin() == entry.end());
  }
  EXPECT_THAT(warnings_of(module), testing::IsEmpty());
}

TEST(CallFrames, LooksForADebugFileOnlyWhenEhFrameHasNoAnswer) {
  FrameWriter eh_frame;
  eh_frame.common().entry(0x1000, 0x10);
  const std::string bytes =
      ElfWriter().code(0x1000, 0x2000).section({".eh_frame", eh_frame.bytes()}).bytes();
  const Module module(std::make_shared<module::Module>(
      std::make_unique<elf::File>("pot", Pages::copy_of(as_bytes(bytes))),
      ModuleOptions{.debug_file = "/nonexistent/pot.debug"}));
  EXPECT_TRUE(CallFrames(module).entry_at(0x1000));
  EXPECT_THAT(warnings_of(module), testing::IsEmpty());
  EXPECT_FALSE(CallFrames(module).entry_at(0x1010));
  EXPECT_THAT(warnings_of(module), testing::ElementsAre(testing::HasSubstr("pot.debug")));
}

}  // namespace
}  // namespace dverg::test
