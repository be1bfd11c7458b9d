#include "dwarf/frame_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "support/elf_writer.h"
#include "support/errors.h"
#include "support/frame_writer.h"

namespace dverg::test {
namespace {

using dwarf::FrameSection;
using testing::ElementsAre;

// A table over written bytes, in a file whose code is at 0x1000..0x3000.
class Frames {
 public:
  explicit Frames(const FrameWriter& writer, std::string header = "")
      : Frames(writer.layout(), writer.bytes(), std::move(header)) {}
  Frames(const FrameLayout& layout, std::string bytes, std::string header)
      : bytes_(std::move(bytes)),
        header_bytes_(std::move(header)),
        region_({}, as_bytes(bytes_), layout.target.order),
        header_region_({}, as_bytes(header_bytes_), layout.target.order),
        code_(elf::File("pot", Pages::copy_of(as_bytes(ElfWriter().code(0x1000, 0x3000).bytes())))),
        section_(
            region_,
            layout.is_eh_frame ? FrameSection::Kind::eh_frame : FrameSection::Kind::debug_frame,
            EM_X86_64, pointers(layout, layout.address)),
        table_(section_, read_header(layout), {code_, arena_, warnings_}) {}

  const FrameSection& section() const { return section_; }
  const dwarf::FrameTable& table() const { return table_; }
  std::size_t warning_count() { return warnings_.take().size(); }

  // The start of the entry for each address, or 0.
  std::vector<std::uint64_t> starts(const std::vector<std::uint64_t>& addresses) const {
    std::vector<std::uint64_t> found;
    found.reserve(addresses.size());
    for (const std::uint64_t address : addresses) {
      found.push_back(table_.find(address).value_or(dwarf::FrameEntry{}).begin);
    }
    return found;
  }

 private:
  static dwarf::PointerReader pointers(const FrameLayout& layout, std::uint64_t address) {
    return {address, static_cast<std::uint8_t>(layout.target.address_size), layout.text,
            layout.got};
  }
  std::optional<dwarf::FrameHeader> read_header(const FrameLayout& layout) {
    std::optional<dwarf::FrameHeader> header;
    if (header_bytes_.empty()) return header;
    warnings_.guard(
        [&] { header.emplace(header_region_, pointers(layout, layout.header_address)); });
    return header;
  }

  Arena arena_;
  Warnings warnings_;
  std::string bytes_;
  std::string header_bytes_;
  Region region_;
  Region header_region_;
  elf::CodeMap code_;
  FrameSection section_;
  dwarf::FrameTable table_;
};

FrameWriter four_functions(FrameLayout layout = {}, std::uint8_t encoding = 0x1b) {
  FrameWriter writer(layout);
  writer.common(with_encoding(encoding)).entry(0x1010, 0x10).entry(0x1020, 0x10);
  return writer.entry(0x1100, 0x80).entry(0x2800, 1).terminator();
}

void expect_four_functions(const Frames& frames) {
  EXPECT_THAT(frames.starts({0x1010, 0x101f, 0x1020, 0x117f, 0x2800}),
              ElementsAre(0x1010, 0x1010, 0x1020, 0x1100, 0x2800));
  EXPECT_THAT(frames.starts({0, 0x100f, 0x1030, 0x1180, 0x2801, UINT64_MAX}), testing::Each(0));
}

// Unsigned formats cannot count backwards.
constexpr std::uint8_t encodings[] = {0x00, 0x01, 0x02, 0x03, 0x04, 0x08, 0x09, 0x0a, 0x0b,
                                      0x0c, 0x10, 0x14, 0x19, 0x1a, 0x1b, 0x1c, 0x21, 0x22,
                                      0x2b, 0x30, 0x39, 0x3a, 0x3b, 0x3c, 0x50};

TEST(FrameTable, ReadsEveryPointerEncodingAndTrustsARightHeaderAboutGaps) {
  for (const Target target : all_targets) {
    for (const std::uint8_t encoding : encodings) {
      SCOPED_TRACE(int{encoding});
      const FrameWriter writer = four_functions({.target = target}, encoding);
      Frames frames(writer, writer.header(writer.rows(), encoding));
      expect_four_functions(frames);
      EXPECT_FALSE(frames.table().is_indexed());
      EXPECT_EQ(frames.warning_count(), 0);
      expect_four_functions(Frames(writer));
    }
  }
}

TEST(FrameTable, WrapsAroundIn32Bits) {
  const FrameWriter writer = four_functions(
      {.target = {.address_size = 4}, .address = 0xffff'e000, .header_address = 0xffff'f000}, 0x13);
  const Frames frames(writer, writer.header(writer.rows()));
  expect_four_functions(frames);
  EXPECT_FALSE(frames.table().is_indexed());
}

TEST(FrameTable, AnswersRightlyWhateverTheHeaderLists) {
  const FrameWriter writer = four_functions();
  for (int choice = 0; choice < 5 * 5 * 5 * 5; ++choice) {
    std::vector<FrameWriter::Row> rows;
    for (int rest = choice; rest != 0; rest /= 5) {
      if (rest % 5 != 0) rows.push_back(writer.rows()[(rest % 5) - 1]);
    }
    expect_four_functions(Frames(writer, writer.header(rows)));
  }
}

TEST(FrameTable, SurvivesAnyWrongByteOfTheHeader) {
  const FrameWriter writer = four_functions();
  const std::string sound = writer.header(writer.rows());
  for (std::size_t at = 0; at < sound.size(); ++at) {
    for (const int flip : {0x01, 0x10, 0x80, 0xff}) {
      std::string header = sound;
      header[at] = static_cast<char>(header[at] ^ flip);
      expect_four_functions(Frames(writer, header));
    }
  }
}

TEST(FrameTable, AWrongByteInOneEntryCostsNoOther) {
  const FrameWriter writer = four_functions();
  for (std::size_t at = writer.rows()[1].offset; at < writer.rows()[2].offset; ++at) {
    for (const int flip : {0x01, 0x04, 0x80, 0xff}) {
      std::string bytes = writer.bytes();
      bytes[at] = static_cast<char>(bytes[at] ^ flip);
      const Frames frames(writer.layout(), bytes, writer.header(writer.rows()));
      EXPECT_THAT(frames.starts({0x1010, 0x1100, 0x2800}), ElementsAre(0x1010, 0x1100, 0x2800));
      EXPECT_GE(frames.table().size(), 3);
      EXPECT_THAT(frames.starts({0x1010, 0x1100, 0x2800}), ElementsAre(0x1010, 0x1100, 0x2800));
    }
  }
}

TEST(FrameTable, LooksPastEmptyAndNestedEntries) {
  FrameWriter writer;
  writer.common().entry(0x1000, 0x100).entry(0x1000, 0).entry(0x1010, 0);
  writer.entry(0x2000, 0x100).entry(0x2010, 8);
  for (const auto& [address, begin] : {std::pair(0x1000U, 0x1000U),
                                       {0x1020, 0x1000},
                                       {0x1100, 0},
                                       {0x2010, 0x2010},
                                       {0x2018, 0x2000}}) {
    EXPECT_THAT(Frames(writer, writer.header(writer.rows())).starts({address}), ElementsAre(begin));
  }
}

TEST(FrameTable, ListsLiveEntriesByAddressAcrossTerminators) {
  for (const Target target : all_targets) {
    FrameWriter writer({.target = target, .is_eh_frame = false});
    writer.common().entry(0x2000, 8).entry(0, 0x8000).entry(UINT64_MAX, 8).terminator();
    writer.common().entry(UINT64_MAX - 1, 8).entry(0x1800, 0).entry(0x1000, 8);
    Frames frames(writer);
    ASSERT_EQ(frames.table().size(), 2);
    EXPECT_EQ(frames.table()[0].begin, 0x1000);
    EXPECT_EQ(frames.table()[1].begin, 0x2000);
    EXPECT_THAT(frames.starts({0x1800}), ElementsAre(0));
    EXPECT_EQ(frames.warning_count(), 0);
  }
}

dwarf::FrameEntry only_entry(const Frames& frames) {
  return frames.table().find(0x1000).value_or(dwarf::FrameEntry{});
}

TEST(FrameSection, ReadsEachVersionAndFormat) {
  for (const bool is_eh_frame : {false, true}) {
    for (const unsigned offset_size : {4, 8}) {
      for (const unsigned version : {1, 3, 4}) {
        FrameWriter writer({.is_eh_frame = is_eh_frame, .offset_size = offset_size});
        writer.common().common({.version = version,
                                .segment_size = version == 4 ? 2U : 0U,
                                .code_alignment = 4,
                                .return_address_register = 200,
                                .instructions = "ab"});
        const Frames frames(writer.entry(0x1000, 0x20, "cd"));
        const dwarf::FrameEntry entry = only_entry(frames);
        EXPECT_EQ(entry.end, 0x1020);
        EXPECT_EQ(entry.common.code_alignment, 4);
        EXPECT_EQ(entry.common.data_alignment, -8);
        EXPECT_EQ(entry.common.return_address_register, 200);
        EXPECT_EQ(as_text(entry.common.instructions), "ab");
        EXPECT_EQ(as_text(entry.instructions), "cd");
      }
    }
  }
}

TEST(FrameSection, ReadsAugmentations) {
  const CommonFields all[] = {
      {.augmentation = "eh"},
      {.augmentation = "S"},
      {.augmentation = "z"},
      {.augmentation = "zPLR", .augmentation_data = "\x9b....\x1b\x1a", .encoding = 0x1a},
      {.augmentation = "zPR", .augmentation_data = "\x01\x80\x01\x1a", .encoding = 0x1a},
      {.augmentation = "zPR", .augmentation_data = "\xff\x1a", .encoding = 0x1a},
      {.augmentation = "zBGSR", .augmentation_data = "\x1a", .encoding = 0x1a},
      {.augmentation = "zR?S", .augmentation_data = "\x1a...", .encoding = 0x1a},
  };
  for (const CommonFields& fields : all) {
    SCOPED_TRACE(fields.augmentation);
    const Frames frames(FrameWriter().common(fields).entry(0x1000, 0x20, "cd"));
    const dwarf::FrameEntry entry = only_entry(frames);
    EXPECT_EQ(entry.end, 0x1020);
    EXPECT_EQ(entry.common.is_signal_frame, fields.augmentation.find('S') != std::string::npos);
    EXPECT_EQ(as_text(entry.common.instructions), fields.instructions);
    EXPECT_EQ(as_text(entry.instructions), "cd");
  }
}

TEST(FrameSection, RefusesWhatItCannotRead) {
  const auto error = [](const CommonFields& fields, std::uint64_t length = 8) {
    const FrameWriter writer = FrameWriter().common(fields).entry(0x1000, length);
    return error_of([&] { Frames(writer).section().entry_at(writer.rows()[0].offset); });
  };
  EXPECT_EQ(error({.version = 2}), ErrorCode::unsupported);
  EXPECT_EQ(error({.augmentation = "?"}), ErrorCode::unsupported);
  EXPECT_EQ(error({.augmentation = "z?R", .augmentation_data = ".."}), ErrorCode::unsupported);
  EXPECT_EQ(error({.augmentation = "zR"}), ErrorCode::truncated);
  EXPECT_EQ(error(with_encoding(0x40)), ErrorCode::unsupported);
  EXPECT_EQ(error(with_encoding(0x60)), ErrorCode::malformed);
  EXPECT_EQ(error({.augmentation = "zR", .augmentation_data = "\x05"}), ErrorCode::malformed);
  EXPECT_EQ(error(with_encoding(0x80)), ErrorCode::malformed);
  EXPECT_EQ(error({}, UINT64_MAX), ErrorCode::malformed);
}

TEST(PointerReader, FollowsAnIndirectPointerThroughTheLoadedFile) {
  const elf::File self("/proc/self/exe");
  const auto segment = std::ranges::find(self.segments(), PT_LOAD, &elf::Segment::type);
  const std::string bytes = ByteWriter().address(segment->address).bytes();
  const Region region({}, as_bytes(bytes), std::endian::little);
  Cursor cursor(region);
  const dwarf::PointerReader reader{.binary = &self};
  EXPECT_EQ(reader.read(cursor, {0x80}) & 0xffff'ffff, 0x464c'457f);  // "\177ELF"
}

}  // namespace
}  // namespace dverg::test
