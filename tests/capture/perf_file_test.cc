#include <sys/stat.h>

#include <random>
#include <thread>

#include "capture/read_recording.h"
#include "capture/record_order.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string stack_of(std::uint64_t number) { return "stack " + std::to_string(number); }

// Large enough to cross the borders of windows and blocks.
constexpr std::uint64_t many = 600;
PerfWriter many_dumps() {
  PerfWriter writer{{.fields = dump_fields, .stack_size = 16'000}};
  for (std::uint64_t time = 1; time <= many; ++time) {
    writer.sample({.time = time, .stack = stack_of(time)});
    if (time % 7 == 0) writer.round();
  }
  return writer.machine("x86_64");
}

void expect_many_dumps(const ReadRecording& read) {
  EXPECT_THAT(read.warnings, IsEmpty());
  ASSERT_EQ(read.samples.size(), many);
  for (std::uint64_t i = 0; i < many; ++i) {
    ASSERT_EQ(as_text(read.samples[i].user_state.value().stack), stack_of(i + 1));
  }
}

TEST(PerfFile, EveryFormGivesTheSameSamples) {
  for (const std::uint32_t compression : {0, 81, 83}) {
    PerfWriter writer = many_dumps();
    if (compression != 0) writer.compress(compression, 101);
    for (const std::string& bytes : {writer.file(), writer.stream()}) {
      SCOPED_TRACE(compression);
      expect_many_dumps(ReadRecording(bytes));

      const ScratchFolder folder;
      ASSERT_EQ(mkfifo(folder.path("fifo").c_str(), 0600), 0);
      const std::jthread feeder([&] { folder.write("fifo", bytes); });
      expect_many_dumps(ReadRecording(ReadRecording::Path{folder.path("fifo")}));
    }
  }
}

TEST(PerfFile, ACutAtAnyByteKeepsTheSamplesBeforeIt) {
  PerfWriter writer{{.fields = dump_fields, .stack_size = 8}};
  std::vector<std::size_t> ends;
  for (std::uint64_t time = 1; time <= 3; ++time) {
    ends.push_back(writer.data_offset() + writer.sample({.time = time}).data_size());
  }
  const std::string whole = writer.machine("x86_64").file();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    SCOPED_TRACE(size);
    if (size < writer.data_offset()) {
      EXPECT_EQ(error_of([&] { const ReadRecording read(whole.substr(0, size)); }),
                size < 8 ? ErrorCode::wrong_format : ErrorCode::truncated);
      continue;
    }
    const ReadRecording read(whole.substr(0, size));
    EXPECT_EQ(std::ssize(read.samples), std::ranges::upper_bound(ends, size) - ends.begin());
    EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("cut short")));
  }
}

TEST(PerfFile, ACutStreamSaysSo) {
  PerfWriter writer;
  const std::string whole = writer.sample({.time = 1}).sample({.time = 2}).stream();
  const ReadRecording read(whole.substr(0, whole.size() - 1));
  EXPECT_THAT(read.times(), ElementsAre(1));
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("cut short")));
}

TEST(PerfFile, AnUnfinishedFileStillHasEventsAndRegisters) {
  PerfWriter writer{{.name = "lost", .fields = dump_fields}};
  const ReadRecording read(writer.sample({.time = 1}).machine("x86_64").unfinished_file());
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("cut short")));
  EXPECT_EQ(read.info().events.at(0).name, "cpu-clock:u");
  EXPECT_EQ(read.samples.at(0).user_state.value().registers.program_counter(), 0x108U);
}

TEST(PerfFile, ADamagedRecordCostsOnlyItself) {
  PerfWriter writer{{.fields = plain_fields | PERF_SAMPLE_CALLCHAIN}};
  writer.sample({.time = 1});
  writer.record(PERF_RECORD_SAMPLE, 0, PerfWriter::words({0, 0, 2, std::uint64_t{1} << 61}));
  const ReadRecording read(writer.record(PERF_RECORD_MMAP2, 0, "").sample({.time = 3}).file());
  EXPECT_THAT(read.times(), ElementsAre(1, 3));
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("damaged records were skipped: 2")));
}

TEST(PerfFile, LostFramingEndsTheReading) {
  PerfWriter zeros;
  zeros.sample({.time = 1}).raw(std::string(16, '\0'));
  PerfWriter garbled;
  garbled.sample({.time = 1}).record(81, 0, "not zstd");
  for (const PerfWriter& writer : {zeros, garbled}) {
    const ReadRecording read(writer.file());
    EXPECT_THAT(read.times(), ElementsAre(1));
    EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("cut short by damage")));
  }
}

TEST(PerfFile, AnyDamageIsAnErrorOrLeavesNoMoreSamples) {
  PerfWriter writer{{.fields = dump_fields | PERF_SAMPLE_IDENTIFIER},
                    {.fields = PERF_SAMPLE_IDENTIFIER}};
  writer.machine("x86_64").listed_id("/a", "abcd").map({1, 0x10, 0x20, "/a"}).fork(2, 1, 2, 2);
  writer.sample({.time = 3, .chain = {1, 2}}).round().sample({.event = 1}).exit(4, 2, 2);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  int readable = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    std::string bytes = turn % 2 == 0 ? writer.file() : writer.stream();
    for (int i = 0; i < 4; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (!error_of([&] { EXPECT_LE(ReadRecording(bytes).samples.size(), 3U); })) ++readable;
  }
  EXPECT_GT(readable, 500);
}

TEST(PerfFile, PassesOverUnknownRecordsAndWhatFollowsSome) {
  PerfWriter writer;
  writer.record(200, 0, "12345678").record(71, 0, PerfWriter::words({100'000, 0, 0, 0, 0}));
  writer.raw(std::string(100'000, '\x09')).record(66, 0, PerfWriter::words({8})).raw("12345678");
  const ReadRecording read(writer.sample({.time = 5}).stream());
  EXPECT_THAT(read.times(), ElementsAre(5));
  EXPECT_THAT(read.warnings, IsEmpty());
}

TEST(PerfFile, RefusesWhatItCannotRead) {
  const auto refusal = [](const std::string& bytes) {
    return error_of([&] { const ReadRecording read(bytes); });
  };
  EXPECT_EQ(refusal("some text that is long enough"), ErrorCode::wrong_format);
  EXPECT_EQ(refusal("2ELIFREP" + std::string(200, '\0')), ErrorCode::unsupported);
  EXPECT_EQ(refusal(PerfWriter().feature(24, PerfWriter::words({1})).file()),
            ErrorCode::unsupported);
  EXPECT_EQ(refusal("PERFILE2" + PerfWriter::words({16})), ErrorCode::malformed);
}

TEST(RecordOrder, AdjacentRoundsOverlap) {
  PerfWriter writer;
  writer.sample({.time = 10}).sample({.time = 30}).sample({.time = 20}).round();
  writer.sample({.time = 50}).sample({.time = 15}).round();
  writer.sample({.time = 40, .pid = 7}).sample({.time = 40, .pid = 6}).round();
  const ReadRecording read(writer.file());
  EXPECT_THAT(read.times(), ElementsAre(10, 15, 20, 30, 40, 40, 50));
  EXPECT_EQ(read.samples[4].pid, 7);
}

TEST(RecordOrder, WithoutRoundsOnlySoMuchWaits) {
  capture::RecordOrder order;
  std::uint64_t taken = 0;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    order.add({.time = 1 + (i ^ 3), .position = i * 10}, 400);
    while (const auto record = order.take()) ASSERT_EQ(record->time, ++taken);
    ASSERT_LE(i + 1 - taken, 41U);
  }
  EXPECT_EQ(order.late_count(), 0U);
  order.add({.time = 5, .position = 10'000}, 400);
  EXPECT_EQ(order.late_count(), 1U);
}

}  // namespace
}  // namespace dverg::test
