#include "elf/file.h"

#include <gtest/gtest.h>

#include <random>

#include "elf/symbol_table.h"
#include "support/elf_writer.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

constexpr Compression compressions[] = {Compression::zlib, Compression::zstd, Compression::zdebug};

elf::File open(std::string_view bytes) { return {"pot", Pages::copy_of(as_bytes(bytes))}; }

std::string noise(std::size_t size) {
  std::minstd_rand random(size);
  std::string text(size, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + (random() % 16));
  return text;
}

std::string file_with_info(const std::string& info, Compression compression, Target target = {}) {
  return ElfWriter(target)
      .section({.name = ".debug_info", .bytes = info, .compression = compression})
      .bytes();
}

TEST(ElfFile, ReadsSectionsAndSymbolsOfEachClassAndByteOrder) {
  for (const Target target : all_targets) {
    const elf::File file = open(ElfWriter(target)
                                    .code(0x1000, 0x1100)
                                    .symbols({{"boil", 0x1040, 0x20, STT_FUNC, STB_WEAK}})
                                    .bytes());
    EXPECT_EQ(file.address_size(), target.address_size);
    EXPECT_EQ(file.order(), target.order);
    const elf::Symbol symbol = elf::SymbolTable(file, *file.find_section(".symtab"))[1];
    EXPECT_STREQ(symbol.name, "boil");
    EXPECT_EQ(symbol.value, 0x1040U);
    EXPECT_EQ(symbol.size, 0x20U);
    EXPECT_EQ(symbol.binding, STB_WEAK);
    ASSERT_EQ(symbol.section, file.find_section(".text"));
    EXPECT_TRUE(symbol.section->is_code());
    EXPECT_EQ(symbol.section->address, 0x1000U);
  }
}

TEST(ElfFile, JoinsSectionsOfOneName) {
  const elf::File file =
      open(ElfWriter()
               .section({.name = ".debug_info", .bytes = "one"})
               .section({.name = ".debug_info", .bytes = "two", .compression = Compression::zlib})
               .bytes());
  EXPECT_EQ(as_text(file.contents(".debug_info").bytes()), "onetwo");
  EXPECT_TRUE(file.contents(".debug_line").empty());
}

TEST(ElfFile, CallsEveryCutAfterTheMagicTruncated) {
  for (const Target target : all_targets) {
    const std::string whole = file_with_info("info", Compression::none, target);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_EQ(error_of([&] { open(whole.substr(0, size)); }),
                size < SELFMAG ? ErrorCode::wrong_format : ErrorCode::truncated);
    }
  }
}

TEST(Compression, EachKindIsReadInEachClassAndByteOrder) {
  const std::string info = noise(3000);
  for (const Target target : all_targets) {
    for (const Compression compression : compressions) {
      const elf::File file = open(file_with_info(info, compression, target));
      EXPECT_EQ(as_text(file.contents(".debug_info").bytes()), info);
    }
  }
}

TEST(Compression, ALargeSectionIsInflatedOnlyAsFarAsItIsRead) {
  const std::string info = noise(1'500'000);
  for (const Compression compression : compressions) {
    const elf::File file = open(file_with_info(info, compression));
    const Region& region = file.contents(".debug_info");
    EXPECT_EQ(as_text(region.bytes(0, 10)), info.substr(0, 10));
    EXPECT_LT(region.filled(), info.size());
    EXPECT_TRUE(as_text(region.bytes()) == info);
  }
}

TEST(Compression, AFalseSizeIsRefused) {
  for (const Compression compression : {Compression::zlib, Compression::zstd}) {
    const auto read_with_size = [&](std::uint64_t size) {
      std::string bytes = file_with_info(noise(3000), compression);
      const std::size_t header = open(bytes).find_section(".debug_info")->offset;
      bytes.replace(header + offsetof(Elf64_Chdr, ch_size), 8, ByteWriter().address(size).bytes());
      return error_of([&] { open(bytes).contents(".debug_info").bytes(); });
    };
    EXPECT_EQ(read_with_size(3001), ErrorCode::malformed);
    EXPECT_EQ(read_with_size(std::uint64_t{1} << 30), ErrorCode::limit);
  }
}

}  // namespace
}  // namespace dverg::test
