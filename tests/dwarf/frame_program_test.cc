#include "dwarf/frame_program.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/format.h"
#include "support/errors.h"
#include "support/frame_writer.h"

namespace dverg::test {
namespace {

std::string spell(const dwarf::FrameRow& row) {
  std::string text = format("{:x}-{:x} ", row.begin, row.end);
  text += row.cfa.kind == CfaRule::Kind::register_offset
              ? format("r{}{:+}", row.cfa.base, row.cfa.offset)
          : row.cfa.kind == CfaRule::Kind::expression ? to_hex(row.cfa.expression)
                                                      : "?";
  std::map<std::uint32_t, std::string> rules;
  for (const RegisterRule& rule : row.rules()) {
    constexpr std::string_view kinds[] = {"undefined", "same", "at", "is", "in", "at:", "is:"};
    rules[rule.number] += std::string(kinds[static_cast<int>(rule.kind)]) +
                          (rule.operand != 0 ? std::to_string(rule.operand) : "") +
                          to_hex(rule.expression);
  }
  for (const auto& [number, rule] : rules) text += format(" {}={}", number, rule);
  return text + (row.return_address_is_signed ? " signed" : "");
}

// The rows of an entry for 0x10..0x100, joined by " | ". Look-ups must give the same.
std::string rows_of(const std::string& instructions, const CommonFields& common = {},
                    std::uint16_t machine = EM_X86_64) {
  const FrameWriter writer = FrameWriter().common(common).entry(0x10, 0xf0, instructions);
  const Region region({}, as_bytes(writer.bytes()), std::endian::little);
  const dwarf::FrameSection section(region, dwarf::FrameSection::Kind::eh_frame, machine,
                                    {.section_address = writer.layout().address});
  const dwarf::FrameEntry entry = section.entry_at(writer.rows()[0].offset);
  // Shared, so that each test also shows that nothing is left over from an earlier entry.
  static dwarf::FrameProgram lister;
  static dwarf::FrameProgram finder;
  std::string text;
  std::uint64_t covered = entry.begin;
  lister.for_each_row(entry, [&](const dwarf::FrameRow& row) {
    EXPECT_EQ(std::exchange(covered, row.end), row.begin);
    EXPECT_EQ(spell(finder.row_at(entry, row.begin)), spell(row));
    EXPECT_EQ(spell(finder.row_at(entry, row.end - 1)), spell(row));
    text += (text.empty() ? "" : " | ") + spell(row);
  });
  EXPECT_EQ(covered, entry.end);
  return text;
}

std::optional<ErrorCode> error_in(const std::string& instructions,
                                  const CommonFields& common = {}) {
  return error_of([&] { rows_of(instructions, common); });
}

TEST(FrameProgram, RunsEachInstructionThatChangesARule) {
  const std::pair<std::string, std::string> cases[] = {
      {bytes_of({0x00}), "r7+8 16=at-8"},
      {bytes_of({0x83, 2}), "r7+8 3=at-16 16=at-8"},
      {bytes_of({0x05, 0x80, 1, 2}), "r7+8 16=at-8 128=at-16"},
      {bytes_of({0x11, 3, 0x7e}), "r7+8 3=at16 16=at-8"},
      {bytes_of({0x2f, 3, 2}), "r7+8 3=at16 16=at-8"},
      {bytes_of({0x14, 3, 2}), "r7+8 3=is-16 16=at-8"},
      {bytes_of({0x15, 3, 0x7e}), "r7+8 3=is16 16=at-8"},
      {bytes_of({0x07, 16}), "r7+8 16=undefined"},
      {bytes_of({0x08, 16}), "r7+8 16=same"},
      {bytes_of({0x09, 16, 5}), "r7+8 16=in5"},
      {bytes_of({0x10, 16, 2, 0x77, 8}), "r7+8 16=at:7708"},
      {bytes_of({0x16, 16, 2, 0x77, 8}), "r7+8 16=is:7708"},
      {bytes_of({0x83, 2, 0x86, 3, 0x07, 16, 0xc3, 0xd0, 0xc1}), "r7+8 6=at-24 16=at-8"},
      {bytes_of({0x05, 70, 2, 0x07, 16, 0x06, 70, 0x06, 16}), "r7+8 16=at-8"},
      {bytes_of({0x2e, 0x90, 1}), "r7+8 16=at-8"},
      {bytes_of({0x0c, 6, 16}), "r6+16 16=at-8"},
      {bytes_of({0x12, 6, 0x7e}), "r6+16 16=at-8"},
      {bytes_of({0x0d, 6}), "r6+8 16=at-8"},
      {bytes_of({0x0e, 0x80, 1}), "r7+128 16=at-8"},
      {bytes_of({0x13, 3}), "r7-24 16=at-8"},
      {bytes_of({0x0f, 2, 0x77, 8}), "7708 16=at-8"},
      {bytes_of({0x0f, 1, 0x30, 0x0e, 32}), "30 16=at-8"},
      {bytes_of({0x0f, 1, 0x30, 0x0d, 6}), "r6+8 16=at-8"},
  };
  for (const auto& [instructions, row] : cases) EXPECT_EQ(rows_of(instructions), "10-100 " + row);
}

TEST(FrameProgram, AdvancesInEveryWay) {
  ByteWriter program;
  program.u8(0x41).u8(0x40).u8(0x02).u8(2).u8(0x03).u16(3).u8(0x04).u32(4).u8(0x1d).address(5);
  program.u8(0x01).address(0x80).u8(0x1d).address(std::uint64_t{1} << 62).u8(0x0c).u8(1).u8(1);
  EXPECT_EQ(rows_of(program.bytes(), {.code_alignment = 4, .instructions = ""}),
            "10-14 ? | 14-1c ? | 1c-28 ? | 28-38 ? | 38-4c ? | 4c-80 ? | 80-100 ?");
  EXPECT_EQ(rows_of(bytes_of({0x01, 0x20, 0, 0x0e, 16}), with_encoding(0x02)),
            "10-20 r7+8 16=at-8 | 20-100 r7+16 16=at-8");
}

TEST(FrameProgram, RemembersTheFrameAddressButNotTheLocationOnAStack) {
  EXPECT_EQ(rows_of(bytes_of({0x0a, 0x0e, 16,   0x83, 2,    0x41, 0x0a, 0x0c, 6,    32,  0xc3,
                              0x86, 3,    0x41, 0x0b, 0x41, 0x0a, 0x07, 3,    0x0b, 0x0b})),
            "10-11 r7+16 3=at-16 16=at-8 | 11-12 r6+32 6=at-24 16=at-8 | "
            "12-13 r7+16 3=at-16 16=at-8 | 13-100 r7+8 16=at-8");
}

TEST(FrameProgram, TracksWhetherTheReturnAddressIsSigned) {
  const auto rows = [](std::initializer_list<std::uint8_t> instructions) {
    return rows_of(bytes_of(instructions), {.instructions = ""}, EM_AARCH64);
  };
  EXPECT_EQ(rows({0x2d, 0x41, 0x0a, 0x2d, 0x41, 0x0b}),
            "10-11 ? signed | 11-12 ? | 12-100 ? signed");
  EXPECT_EQ(rows({0x2c, 0x41, 0x2c}), "10-11 ? signed | 11-100 ?");
  EXPECT_EQ(rows({0x16, 34, 1, 0x31, 0x41, 0x16, 34, 1, 0x30}),
            "10-11 ? 34=is:31 signed | 11-100 ? 34=is:30");
  EXPECT_EQ(rows({0x16, 34, 2, 0x70, 0, 0x41, 0xe2}), "10-11 ? 34=is:7000 signed | 11-100 ?");
  EXPECT_EQ(rows_of(bytes_of({0x16, 34, 1, 0x31})), "10-100 r7+8 16=at-8 34=is:31");
  EXPECT_EQ(error_in(bytes_of({0x2d})), ErrorCode::unsupported);
}

TEST(FrameProgram, SavesARegisterWindowOnSparc) {
  const std::string row = rows_of(bytes_of({0x2d}), {}, EM_SPARCV9);
  EXPECT_TRUE(row.starts_with("10-100 r7+8 16=at 17=at8 ") && row.ends_with(" 31=at120")) << row;
}

TEST(FrameProgram, RefusesDamageAndExcess) {
  EXPECT_EQ(error_in(bytes_of({0x3f})), ErrorCode::unsupported);
  EXPECT_EQ(error_in(bytes_of({0x0c, 7})), ErrorCode::truncated);
  EXPECT_EQ(error_in(bytes_of({0x0f, 9, 0x30})), ErrorCode::truncated);
  EXPECT_EQ(error_in(bytes_of({0x0b})), ErrorCode::malformed);
  EXPECT_EQ(error_in(bytes_of({0x0b}), {.instructions = "\x0a"}), ErrorCode::malformed);
  EXPECT_EQ(error_in("", {.instructions = bytes_of({0x41})}), ErrorCode::malformed);
  EXPECT_EQ(error_in(ByteWriter().u8(0x01).address(0x0f).bytes()), ErrorCode::malformed);
  EXPECT_EQ(error_in(ByteWriter().u8(0x07).uleb(1ULL << 32).bytes()), ErrorCode::malformed);

  ByteWriter full;
  for (std::size_t i = 0; i < limits::rules_per_frame; ++i) full.u8(0x08).uleb(i);
  const std::string deepest(limits::remembered_frame_states, '\x0a');
  EXPECT_EQ(error_in(deepest, {.instructions = full.bytes()}), std::nullopt);
  EXPECT_EQ(error_in(deepest + '\x0a'), ErrorCode::limit);
  EXPECT_EQ(error_in(full.u8(0x08).uleb(1000).bytes()), ErrorCode::limit);
}

TEST(FrameProgram, ListsAndFindsTheSameRowsInRandomPrograms) {
  int sound = 0;
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    std::mt19937 random(seed);
    std::string program(random() % 16, '\0');
    for (char& byte : program) byte = static_cast<char>(random() % (random() % 2 ? 0x17 : 0x100));
    sound += error_in(program) ? 0 : 1;
  }
  EXPECT_GT(sound, 300);
}

}  // namespace
}  // namespace dverg::test
