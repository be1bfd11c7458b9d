#include <sys/stat.h>
#include <sys/utsname.h>

#include "capture/file_changes.h"
#include "capture/read_recording.h"
#include "module/symbol_list.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

using testing::HasSubstr;

module::FileIdentity identity_of(const std::string& path) {
  struct stat status{};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  return {.path = path, .device = status.st_dev, .inode = status.st_ino};
}

TEST(UserImages, EachSourceOfBuildIdsRefusesAnotherBuild) {
  const ScratchFolder folder;
  const std::string path = folder.write("program", elf_with_id("this").bytes());
  for (const std::string id : {"this", "that"}) {
    PerfWriter listed;
    listed.listed_id(path, id).map({1, 0x10, 0x20, path});
    PerfWriter mapped;
    mapped.map({.time = 1, .begin = 0x10, .end = 0x20, .path = path, .build_id = id});
    PerfWriter late;
    late.map({1, 0x10, 0x20, path}).round().round().id_record(path, id);
    for (PerfWriter writer : {listed, mapped, late}) {
      const ReadRecording read(writer.sample({2, 0x10}).file());
      EXPECT_EQ(read.image().module() != nullptr, id == "this");
      EXPECT_EQ(failure_of(read.image()).find("has changed") != std::string::npos, id == "that");
    }
  }
}

TEST(UserImages, WithoutAnIdAnotherInodeIsRefusedUnlessUnderASysroot) {
  const ScratchFolder folder;
  const module::FileIdentity file =
      identity_of(folder.write("program", elf_with_id("1234").bytes()));
  const auto recording = [&](std::uint64_t inode) {
    PerfWriter writer;
    writer.map({.begin = 1, .end = 2, .path = file.path, .device = file.device, .inode = inode});
    return writer.sample({1, 1});
  };
  EXPECT_NE(ReadRecording(recording(file.inode).file()).image().module(), nullptr);
  PerfWriter other = recording(file.inode + 1);
  EXPECT_THAT(failure_of(ReadRecording(other.file()).image()), HasSubstr("has changed"));
  other.host("another host");
  EXPECT_THAT(failure_of(ReadRecording(other.file()).image()), HasSubstr("another machine"));
  EXPECT_NE(ReadRecording(other.file(), {.sysroot = "/"}).image().module(), nullptr);
}

TEST(UserImages, TimesShowAChange) {
  using namespace std::chrono_literals;
  const ScratchFolder folder;
  module::FileIdentity file = identity_of(folder.write("program", "code"));
  const auto check = [&](std::chrono::seconds from_now, std::chrono::seconds duration) {
    const auto finished = std::chrono::system_clock::now().time_since_epoch() + from_now;
    return error_of([&] { capture::check_unchanged(file, {false, finished, duration}); });
  };
  file.generation = 1;  // as perf inject states it
  EXPECT_EQ(check(1h, 0s), std::nullopt);
  EXPECT_EQ(check(-1h, 0s), ErrorCode::mismatch);

  // A listed id is that of the file when the recording ended.
  file.build_id = "1234";
  ++file.inode;
  EXPECT_EQ(check(1h, 2h), ErrorCode::mismatch);
  EXPECT_EQ(check(-1h, 2h), std::nullopt);
  EXPECT_EQ(check(3h, 2h), std::nullopt);
}

TEST(UserImages, OurVdsoServesOnlyRecordingsOfThisKernel) {
  utsname system{};
  uname(&system);
  const auto from = [&](const std::string& release, std::uint64_t address = 0x7f00'0000'0000) {
    PerfWriter writer;
    writer.host(system.nodename).machine(system.machine).release(release);
    return writer.map({1, address, address + 0x2000, "[vdso]"}).sample({2, address});
  };
  const auto is_found = [](const PerfWriter& writer) {
    return ReadRecording(writer.file()).image().module() != nullptr;
  };
  EXPECT_TRUE(is_found(from(system.release)));
  EXPECT_FALSE(is_found(from("2.6.32")));
  EXPECT_FALSE(is_found(from(system.release, 0xf700'0000)));
  EXPECT_FALSE(is_found(from(system.release).listed_id("[vdso]", "another id")));
}

TEST(UserImages, InodesShowThatAnUnfinishedRecordingIsOfThisKernel) {
  const ScratchFolder folder;
  const module::FileIdentity file = identity_of(folder.write("program", "code"));
  constexpr std::uint64_t vdso = 0x7f00'0000'0000;
  for (const std::uint64_t inode : {file.inode, file.inode + 1}) {
    PerfWriter writer;
    writer.map({.begin = 1, .end = 2, .path = file.path, .device = file.device, .inode = inode});
    writer.map({1, vdso, vdso + 0x2000, "[vdso]"}).sample({2, vdso});
    EXPECT_EQ(ReadRecording(writer.file()).image().module() != nullptr, inode == file.inode);
  }
  EXPECT_FALSE(capture::RecordingFacts{.finished = std::chrono::hours(1)}.is_newer_than_boot());
}

TEST(UserImages, JitMapsNameAnonymousCode) {
  const ScratchFolder root;
  std::filesystem::create_directory(root.path("tmp"));
  root.write("tmp/perf-7.map",
             "\xef\xbb\xbf"
             "1000 100 old code\r\n0x1010  0x10\tnew (code) \r\n\nnot a line\n1100 10 hal");
  PerfWriter writer;
  writer.host("another host").map({1, 0x1000, 0x2000, "//anon", 7}).sample({2, 0x1000, 7});
  const ReadRecording read(writer.file(), {.sysroot = root.path("")});
  const module::SymbolList* symbols = read.image().contents().symbols.get();
  ASSERT_NE(symbols, nullptr);
  const auto name_at = [&](std::uint64_t address) {
    return symbols->at(address) != nullptr ? symbols->at(address)->name : "";
  };
  EXPECT_EQ(name_at(0x1000), "old code");
  EXPECT_EQ(name_at(0x101f), "new (code)");
  EXPECT_EQ(name_at(0x1020), "old code");
  EXPECT_EQ(name_at(0x1100), "");
}

}  // namespace
}  // namespace dverg::test
