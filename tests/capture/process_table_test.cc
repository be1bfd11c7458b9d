#include "capture/process_table.h"

#include "capture/read_recording.h"

namespace dverg::test {
namespace {

using capture::Sample;
using testing::ElementsAre;

constexpr std::uint16_t exec = PERF_RECORD_MISC_COMM_EXEC;

TEST(ProcessTable, ForkCopiesThreadsShareAndExecClears) {
  PerfWriter writer;
  writer.name(1, 1, 1, "shell").map({2, 0x10, 0x20, "/sh"}).fork(3, 1, 2, 2).fork(4, 1, 1, 3);
  writer.map({5, 0x20, 0x30, "/plugin"});
  writer.sample({6, 0x10, 2}).sample({7, 0x20, 2}).sample({8, 0x20, 1, 3});
  writer.name(9, 2, 2, "cc", exec).map({10, 0x40, 0x50, "/cc", 2}).name(11, 1, 3, "worker");
  writer.sample({12, 0x10, 2}).sample({13, 0x40, 2}).sample({14, 0x10, 1, 3}).sample({15, 0x10});
  const ReadRecording read(writer.file());
  EXPECT_THAT(read.files(), ElementsAre("/sh", "", "/plugin", "", "/cc", "/sh", "/sh"));
  EXPECT_THAT(read.each(&Sample::thread),
              ElementsAre("shell", "shell", "shell", "cc", "cc", "worker", "shell"));
}

TEST(ProcessTable, LaterMappingsReplaceEarlierOnes) {
  PerfWriter writer;
  writer.map({1, 0x10, 0x40, "/old"}).sample({2, 0x20}).map({3, 0x20, 0x30, "/new"});
  writer.map({.time = 4,
              .begin = 0x38,
              .end = 0x40,
              .path = "/data",
              .flags = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA});
  writer.sample({5, 0x20}).sample({6, 0x30}).sample({7, 0x38});
  EXPECT_THAT(ReadRecording(writer.file()).files(), ElementsAre("/old", "/new", "/old", ""));
}

TEST(ProcessTable, AForkFromBeforeTheRecordingKeepsTheChildsOwn) {
  PerfWriter writer;
  writer.name(0, 1, 1, "parent").map({0, 0x10, 0x30, "/parent"});
  writer.name(0, 2, 2, "child").map({0, 0x10, 0x20, "/child", 2}).fork(0, 1, 2, 2);
  const ReadRecording read(writer.sample({1, 0x10, 2}).sample({2, 0x20, 2}).file());
  EXPECT_THAT(read.files(), ElementsAre("/child", ""));
  EXPECT_EQ(read.samples[0].thread, "child");
}

TEST(ProcessTable, AnIdThatIsUsedAgainStartsAfresh) {
  PerfWriter writer;
  writer.name(1, 2, 2, "first")
      .map({2, 0x10, 0x20, "/first", 2})
      .exit(3, 2, 2)
      .sample({4, 0x10, 2});
  writer.name(5, 1, 1, "parent").fork(6, 1, 2, 2).sample({7, 0x10, 2});
  const ReadRecording read(writer.sample({8, 0x10, 9}).sample({9, 0x10, 0}).file());
  EXPECT_THAT(read.files(), ElementsAre("/first", "", "", ""));
  EXPECT_THAT(read.each(&Sample::thread), ElementsAre("first", "parent", ":9", "swapper"));
}

TEST(ProcessTable, ForgetsOnlyProcessesWhoseThreadsHaveAllExited) {
  capture::ProcessTable table;
  table.space(1, 1).map({0x10, 0x20, 0, nullptr});
  table.fork({1, 1, 2, 1, 1}, false);
  table.exit({1, 0, 1, 0, 1});
  table.exit({3, 0, 3, 0, 1});
  table.rename(3, 3, "exec by another thread", true);
  for (std::int32_t pid = 10; pid < 10'000; ++pid) {
    table.fork({pid, 1, pid, 2, 1}, false);
    table.exit({pid, 1, pid, 2, 1});
  }
  EXPECT_LT(table.process_count(), 2000U);
  EXPECT_NE(table.space(1, 2).snapshot()->find(0x10), nullptr);
  EXPECT_EQ(table.thread(3, 3).name, "exec by another thread");
}

}  // namespace
}  // namespace dverg::test
