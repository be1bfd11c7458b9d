#include "capture/perf_records.h"
#include "capture/read_recording.h"

namespace dverg::test {
namespace {

using capture::Sample;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t chain_fields = plain_fields | PERF_SAMPLE_CALLCHAIN;
constexpr std::uint16_t in_kernel = PERF_RECORD_MISC_KERNEL;

std::vector<std::uint64_t> list(std::span<const std::uint64_t> chain) {
  return {chain.begin(), chain.end()};
}

std::optional<std::uint64_t> value_of(const Sample& sample, std::string_view name) {
  const Registers& registers = sample.user_state.value().registers;
  return registers.get(register_number(registers.architecture(), name).value());
}

TEST(PerfSamples, EveryLayoutLeadsToTheStack) {
  constexpr std::uint64_t optional[] = {
      PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
      PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
      PERF_SAMPLE_READ,       PERF_SAMPLE_RAW,  PERF_SAMPLE_BRANCH_STACK};
  for (unsigned choice = 0; choice < 1U << std::size(optional); ++choice) {
    SCOPED_TRACE(choice);
    PerfEventSpec event{
        .fields = dump_fields | PERF_SAMPLE_DATA_SRC,
        .period = 9,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
        .branch_type = choice % 3 == 0 ? std::uint64_t{PERF_SAMPLE_BRANCH_HW_INDEX} : 0};
    for (unsigned i = 0; i < std::size(optional); ++i)
      event.fields |= optional[i] * (choice >> i & 1);
    PerfWriter writer{event, event};
    writer.machine("x86_64").name(21, 5, 6, "after").name(19, 5, 6, "before");
    writer.sample({.time = 20,
                   .pid = 5,
                   .tid = 6,
                   .event = 1,
                   .period = 9,
                   .counts = {1, 2},
                   .stack = "top"});
    const ReadRecording read(writer.file());
    const Sample& sample = read.samples.at(0);
    const bool has_id = (event.fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) != 0;
    EXPECT_EQ(sample.event, has_id ? 1U : 0U);
    EXPECT_EQ(sample.thread, "before");
    EXPECT_EQ(sample.weight, 9U);
    EXPECT_EQ(sample.cpu.value_or(0), (event.fields & PERF_SAMPLE_CPU) != 0 ? 3U : 0U);
    EXPECT_EQ(as_text(sample.user_state.value().stack), "top");
  }
}

TEST(PerfSamples, EventsDifferInLayoutNameAndWeight) {
  constexpr std::uint64_t id = PERF_SAMPLE_IDENTIFIER;
  PerfWriter writer{
      {.name = "dummy", .fields = id | plain_fields, .config = PERF_COUNT_SW_DUMMY},
      {.name = "clock", .fields = id | dump_fields | PERF_SAMPLE_PERIOD, .is_frequency = true},
      {.name = "faults", .fields = id | plain_fields, .config = 2, .period = 50},
      {.name = "rate",
       .fields = id | plain_fields,
       .config = 3,
       .period = 99,
       .is_frequency = true},
  };
  writer.sample({.time = 3, .event = 3}).sample({.time = 2, .address = 7, .event = 2});
  writer.machine("x86_64").sample({.time = 1, .event = 1, .period = 1234});
  for (const std::string& bytes : {writer.file(), writer.stream()}) {
    const ReadRecording read(bytes);
    const std::vector<capture::Event>& events = read.info().events;
    EXPECT_THAT(events, ElementsAre(testing::FieldsAre("clock", true, 64),
                                    testing::FieldsAre("faults", false, 0),
                                    testing::FieldsAre("rate", false, 0)));
    EXPECT_THAT(read.each(&Sample::event), ElementsAre(0, 1, 2));
    EXPECT_THAT(read.each(&Sample::weight), ElementsAre(1234, 50, 1));
    EXPECT_THAT(read.each(&Sample::has_call_chain), ElementsAre(true, false, false));
    EXPECT_THAT(list(read.samples[1].user_chain), ElementsAre(7));
  }
}

TEST(PerfSamples, AGroupsSampleCountsForEachMember) {
  const PerfEventSpec event{
      .fields = plain_fields | PERF_SAMPLE_ID | PERF_SAMPLE_READ,
      .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_RUNNING};
  const std::uint64_t leader = PerfWriter::id_of(0);
  const std::uint64_t member = PerfWriter::id_of(1);
  PerfWriter writer{event, event};
  writer.sample({.time = 1, .counts = {2, 999, 100, leader, 4, member}});
  writer.sample({.time = 2, .counts = {2, 999, 250, leader, 4, member}});
  writer.sample({.time = 3, .counts = {2, 999, 300, leader, 9, member}});
  const ReadRecording read(writer.file());
  EXPECT_THAT(read.each(&Sample::event), ElementsAre(0, 1, 0, 0, 1));
  EXPECT_THAT(read.each(&Sample::weight), ElementsAre(100, 4, 150, 50, 5));
}

TEST(PerfSamples, RegistersOfWideAndNarrowProcesses) {
  PerfWriter writer{{.fields = dump_fields}};
  writer.machine("x86_64").sample({.time = 1});
  writer.sample({.time = 2, .abi = PERF_SAMPLE_REGS_ABI_32, .registers = 0x7'0000'0200});
  writer.sample({.time = 3, .address = 9, .mode = in_kernel, .abi = PERF_SAMPLE_REGS_ABI_NONE});
  const ReadRecording read(writer.file());
  EXPECT_EQ(value_of(read.samples.at(0), "rbx"), 0x101U);
  EXPECT_EQ(value_of(read.samples[0], "r15"), 0x117U);
  EXPECT_EQ(read.samples[0].user_state->stack_address, 0x107U);
  EXPECT_EQ(value_of(read.samples.at(1), "ebp"), 0x206U);
  EXPECT_EQ(read.samples[1].user_state->registers.program_counter(), 0x208U);
  EXPECT_FALSE(read.samples.at(2).user_state);
  EXPECT_THAT(list(read.samples[2].kernel_chain), ElementsAre(9));
}

TEST(PerfSamples, AArch64RegistersOnAnyHost) {
  PerfWriter writer{{.fields = dump_fields, .registers = 0x4001'ffff'ffff}};
  writer.machine("aarch64").sample({.time = 1});
  writer.sample({.time = 2, .address = 4, .abi = PERF_SAMPLE_REGS_ABI_32});
  for (const std::string& bytes : {writer.file(), writer.unfinished_file()}) {
    const ReadRecording read(bytes);
    EXPECT_EQ(read.info().architecture, Architecture::aarch64);
    EXPECT_EQ(value_of(read.samples.at(0), "x29"), 0x100U + 29);
    EXPECT_EQ(read.samples[0].user_state->stack_address, 0x100U + 31);
    EXPECT_EQ(read.samples[0].user_state->registers.program_counter(), 0x100U + 32);
    EXPECT_FALSE(read.samples.at(1).user_state);
    EXPECT_THAT(list(read.samples[1].user_chain), ElementsAre(4));
  }
}

TEST(PerfSamples, DumpsOfOtherMachinesAreNotMisread) {
  PerfWriter writer{{.fields = dump_fields}};
  const ReadRecording read(writer.machine("riscv64").sample({.time = 1}).file());
  EXPECT_FALSE(read.samples.at(0).user_state);
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("riscv64")));
}

TEST(PerfSamples, ChainsLoseTheirMarks) {
  PerfWriter writer{{.fields = chain_fields}};
  writer.sample({.time = 1,
                 .mode = in_kernel,
                 .chain = {PERF_CONTEXT_KERNEL, 1, 2, PERF_CONTEXT_USER, 3, 4}});
  writer.sample({.time = 2, .chain = {PERF_CONTEXT_USER, 5, PERF_CONTEXT_KERNEL, 6}});
  const ReadRecording read(writer.file());
  EXPECT_THAT(list(read.samples.at(0).kernel_chain), ElementsAre(1, 2));
  EXPECT_THAT(list(read.samples[0].user_chain), ElementsAre(3, 4));
  EXPECT_THAT(list(read.samples.at(1).kernel_chain), IsEmpty());
  EXPECT_THAT(list(read.samples[1].user_chain), ElementsAre(5));
}

TEST(PerfSamples, AGuestsAddressesAreNotTheHosts) {
  PerfWriter writer;
  writer.map({1, 0x10, 0x20, "/host"});
  writer.sample({.time = 2, .address = 0x18, .mode = PERF_RECORD_MISC_GUEST_USER});
  EXPECT_THAT(ReadRecording(writer.file()).files(), ElementsAre(""));
}

TEST(PerfSamples, DeferredChainsJoinTheirSamples) {
  PerfWriter writer{{.fields = chain_fields}};
  for (const auto& [time, cookie] : {std::pair{1U, 77U}, {2U, 88U}, {3U, 77U}}) {
    writer.sample({.time = time,
                   .mode = in_kernel,
                   .chain = {PERF_CONTEXT_KERNEL, time, capture::context_user_deferred, cookie}});
  }
  const ReadRecording read(writer.timed(4, 22, 0, PerfWriter::words({77, 2, 8, 9})).file());
  ASSERT_THAT(read.times(), ElementsAre(1, 3, 2));
  EXPECT_THAT(list(read.samples[1].kernel_chain), ElementsAre(3));
  EXPECT_THAT(list(read.samples[1].user_chain), ElementsAre(8, 9));
  EXPECT_THAT(list(read.samples[2].user_chain), IsEmpty());
}

TEST(PerfSamples, LostSamplesCountOnce) {
  PerfWriter writer;
  writer.timed(1, PERF_RECORD_LOST, 0, PerfWriter::words({70, 30}));
  writer.timed(2, PERF_RECORD_LOST_SAMPLES, 0, PerfWriter::words({4}));
  writer.timed(0, PERF_RECORD_LOST_SAMPLES, 0, PerfWriter::words({30}));
  EXPECT_EQ(ReadRecording(writer.file()).info().lost_samples, 34U);
}

}  // namespace
}  // namespace dverg::test
