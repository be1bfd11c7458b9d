#include "base/cursor.h"

#include <gtest/gtest.h>

#include <limits>

#include "support/byte_writer.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

Region region_of(const ByteWriter& written) {
  return {{"pot", ".lid"}, as_bytes(written.bytes()), written.target().order};
}

TEST(Cursor, ReadsLeb128OnBothSidesOfEveryPowerOfTwo) {
  std::vector<std::uint64_t> values;
  for (unsigned bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    values.insert(values.end(), {power - 1, power, -power, -power - 1});
  }
  ByteWriter written;
  for (const std::uint64_t value : values) {
    written.uleb(value).uleb(value, 20).sleb(static_cast<std::int64_t>(value));
  }
  const Region region = region_of(written);
  Cursor cursor(region);
  for (const std::uint64_t value : values) {
    EXPECT_EQ(cursor.uleb(), value);
    EXPECT_EQ(cursor.uleb(), value) << "padded";
    EXPECT_EQ(cursor.sleb(), static_cast<std::int64_t>(value));
  }
  EXPECT_TRUE(cursor.at_end());
}

TEST(Cursor, ReadsTheStandardsExamplesOfLeb128) {
  const ByteWriter written = ByteWriter().raw("\xb9\x64\x7e\xff\x7e");
  const Region region = region_of(written);
  Cursor cursor(region);
  EXPECT_EQ(cursor.uleb(), 12857U);
  EXPECT_EQ(cursor.sleb(), -2);
  EXPECT_EQ(cursor.sleb(), -129);
}

TEST(Cursor, ReadsNumbersOfEverySizeAtAndBeforeTheEnd) {
  for (const Target target : all_targets) {
    for (unsigned size = 0; size <= 8; ++size) {
      const std::uint64_t value = size == 0 ? 0 : 0xf1e2'd3c4'b5a6'9788 >> (64 - (8 * size));
      const ByteWriter written =
          ByteWriter(target).number(value, size).raw("trailing").number(value, size);
      const Region region = region_of(written);
      Cursor cursor(region);
      EXPECT_EQ(cursor.number(size), value);
      cursor.skip(8);
      EXPECT_EQ(cursor.number(size), value);
    }
  }
}

TEST(Cursor, NeverReadsPastThePartThatItTook) {
  const ByteWriter written = ByteWriter().raw("\x81\x82\x83").string("beyond the part");
  const Region region = region_of(written);
  const auto part = [&] { return Cursor(region).take(3); };
  EXPECT_EQ(error_of([&] { part().u32(); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { part().number(4); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { part().uleb(); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { part().string(); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { part().take(4); }), ErrorCode::truncated);
}

TEST(Cursor, RefusesLengthsThatWrapAround) {
  constexpr std::uint64_t huge = std::numeric_limits<std::uint64_t>::max();
  const ByteWriter written = ByteWriter().u32(0);
  const Region region = region_of(written);
  EXPECT_EQ(error_of([&] { Cursor(region, 2).skip(huge); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { Cursor(region, 2, huge).at_end(); }), ErrorCode::truncated);
  EXPECT_EQ(error_of([&] { Cursor(region, 5).at_end(); }), ErrorCode::truncated);
  EXPECT_TRUE(Cursor(region, 4).at_end());
}

TEST(Cursor, SaysWhereItFailed) {
  const ByteWriter written = ByteWriter().u32(0);
  const Region region = region_of(written);
  try {
    Cursor(region, 3).u16();
    FAIL() << "read past the end";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "pot: .lid+0x3: the data ends in the middle of a record");
  }
}

}  // namespace
}  // namespace dverg::test
