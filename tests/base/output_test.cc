#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <limits>

#include "base/json.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

namespace fs = std::filesystem;

TEST(Text, WritesTheExtremeNumbers) {
  Text text;
  text.decimal(std::numeric_limits<std::int64_t>::min()).add(' ').decimal(~0UL).add(' ');
  text.hex(0).add(' ').hex(0xab, 4).add(' ').hex(~0UL, 4);
  EXPECT_EQ(text.view(), "-9223372036854775808 18446744073709551615 0x0 0x00ab 0xffffffffffffffff");
}

TEST(Text, KeepsItsContentsAsItGrows) {
  Text text;
  text.add("start").pad_to(5000).pad_to(10).add("end");
  EXPECT_EQ(text.view(), "start" + std::string(4995, ' ') + "end");
  text.truncate(4);
  EXPECT_EQ(text.view(), "star");
}

TEST(Text, EscapesAControlCharacterAtAnyPlaceInAName) {
  for (std::size_t size = 0; size < 50; ++size) {
    for (std::size_t place = 0; place <= size; ++place) {
      const std::string plain(size, '\xe9');
      EXPECT_EQ(Text().name(std::string(plain).insert(place, "\n")).view(),
                std::string(plain).insert(place, "\\x0a"));
    }
  }
}

TEST(Text, EscapesWideControlsAndKeepsOtherCharacters) {
  EXPECT_EQ(Text().name("smið \xc2\x9b \xe2\x80\xa8 \x9b \xe9").view(),
            "smið \\xc2\\x9b \\xe2\\x80\\xa8 \\x9b \xe9");
  EXPECT_EQ(Text().name("Û\xe9", Text::Strays::escaped).view(), "Û\\xe9");
}

TEST(Json, PlacesCommasInNestedValuesAndStartsEachLineAfresh) {
  Text text;
  JsonWriter json(text);
  json.begin_object().key("a").begin_array().number(-1).begin_object().end_object().hex(31);
  json.end_array().key("b").string_or_null("").key("c").boolean(true).end_object().end_line();
  json.begin_array().number_or_null(0).end_array().end_line();
  EXPECT_EQ(text.view(), "{\"a\":[-1,{},\"0x1f\"],\"b\":null,\"c\":true}\n[null]\n");
}

TEST(Json, MakesAValidStringOfAnyBytes) {
  const auto quoted = [](std::string_view value) {
    Text text;
    JsonWriter(text).string(value);
    return std::string(text.view());
  };
  EXPECT_EQ(quoted("a\"b\\c\n\x01"), R"("a\"b\\c\n\u0001")");
  EXPECT_EQ(quoted(std::string(1, '\0')), R"("\u0000")");
  EXPECT_EQ(quoted("\x7f\xc2\x9b"), R"("\u007F\u009B")");
  EXPECT_EQ(quoted("smið"), "\"smið\"");
  EXPECT_EQ(quoted("x\xffy\xe2\x82"), "\"x\ufffdy\ufffd\ufffd\"");
  EXPECT_EQ(quoted("\xed\xa0\x80"), "\"\ufffd\ufffd\ufffd\"") << "a surrogate";
}

void write_whole(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TEST(OutputFile, LeavesNoTraceWithoutACommit) {
  const ScratchFolder folder;
  OutputFile(folder.write("out", "old")).write("new");
  OutputFile(folder.path("fresh")).write("new");
  EXPECT_EQ(folder.read("out"), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(OutputFile, KeepsTheModeAndASymbolicLink) {
  const ScratchFolder folder;
  const fs::perms mode = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(folder.write("out", "old"), mode);
  fs::create_symlink("out", folder.path("link"));
  write_whole(folder.path("link"), "new");
  EXPECT_EQ(folder.read("out"), "new");
  EXPECT_TRUE(fs::is_symlink(folder.path("link")));
  EXPECT_EQ(fs::status(folder.path("out")).permissions(), mode);
}

TEST(OutputFile, KeepsAHardLink) {
  const ScratchFolder folder;
  fs::create_hard_link(folder.write("out", "old and longer"), folder.path("link"));
  write_whole(folder.path("out"), "new");
  EXPECT_EQ(folder.read("link"), "new");
  EXPECT_EQ(folder.file_count(), 2);
}

TEST(OutputFile, NeverWritesIntoWhatAnotherWriterReplaced) {
  const ScratchFolder folder;
  const std::string path = folder.write("out", "old");
  parallel_for(4000, 8, [&](std::size_t task, unsigned) {
    const Descriptor reader(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const auto contents = [&] {
      std::array<char, 8> bytes{};
      EXPECT_GT(::pread(reader.get(), bytes.data(), bytes.size(), 0), 0);
      return bytes;
    };
    const std::array before = contents();
    write_whole(path, std::to_string(task));
    EXPECT_EQ(contents(), before);
  });
}

TEST(OutputFile, WritesStraightIntoAPipe) {
  const ScratchFolder folder;
  const std::string path = folder.path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
  const Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  write_whole(path, "new");
  std::array<char, 8> received{};
  EXPECT_EQ(read(reader.get(), received.data(), received.size()), 3);
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST(OutputFile, ReportsAMissingFolder) {
  const ScratchFolder folder;
  EXPECT_EQ(error_of([&] { write_whole(folder.path("absent/out"), ""); }), ErrorCode::missing_file);
}

}  // namespace
}  // namespace dverg::test
