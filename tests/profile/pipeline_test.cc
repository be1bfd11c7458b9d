#include "profile/pipeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "module/symbol_list.h"
#include "profile/formats.h"

namespace dverg::profile {
namespace {

using module::Image;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t boil = 0x1000;
constexpr std::uint64_t cook = 0x1100;
constexpr std::uint64_t unnamed = 0x1800;

// Its processes run code without a file, which has two functions.
class ListedSource : public capture::SampleSource {
 public:
  explicit ListedSource(capture::SourceKind kind = capture::SourceKind::recording) {
    info_.kind = kind;
    info_.events = {{.name = "cycles:u", .stack_size = 4096}, {.name = "cycles:k"}};
    const auto open = [] {
      const std::array<module::SymbolList::Entry, 2> symbols{
          {{boil, 0x100, "boil"}, {cook, 0x100, "cook"}}};
      return Image::Contents{.symbols = std::make_shared<module::SymbolList>(symbols)};
    };
    module::AddressSpaceBuilder builder;
    builder.map(
        {0x1000, 0x2000, 0, std::make_shared<Image>(Image::Kind::anonymous, "jit", "", open)});
    space_ = builder.snapshot();
  }

  capture::Sample& add(std::int32_t tid, std::vector<std::uint64_t> chain) {
    return samples_.emplace_back(
        capture::Sample{.pid = 1,
                        .tid = tid,
                        .thread = "pot",
                        .user_chain = chains_.emplace_back(std::move(chain)),
                        .has_call_chain = true,
                        .user_space = space_.get(),
                        .kernel_space = space_.get()});
  }
  void add_many(std::int32_t count) {
    for (std::int32_t tid = 0; tid < count; ++tid) add(tid, {boil + (tid % 0x200), cook + 1});
  }
  void fail_at(std::size_t sample) { failing_ = sample; }

  const capture::SourceInfo& info() const override { return info_; }
  std::vector<Error> take_warnings() override { return {}; }
  bool next(capture::SampleBatch& batch) override {
    if (next_ == failing_) throw Error(ErrorCode::io, "the source broke");
    batch.samples.clear();
    while (batch.samples.size() < 2 && next_ < samples_.size()) {
      batch.samples.push_back(samples_[next_++]);
    }
    return !batch.samples.empty();
  }

 private:
  capture::SourceInfo info_;
  std::shared_ptr<const module::AddressSpace> space_;
  std::deque<std::vector<std::uint64_t>> chains_;
  std::vector<capture::Sample> samples_;
  std::size_t next_ = 0;
  std::optional<std::size_t> failing_;
};

StackOptions on_five_threads() { return {.modules = {.threads = 5}}; }

std::string written(ListedSource& source, void (*write)(Pipeline&, const Sink&)) {
  Pipeline pipeline(source, on_five_threads());
  std::string text;
  write(pipeline, [&](std::string_view bytes) { text += bytes; });
  return text;
}

// The thread ids that come out before the run fails.
std::vector<std::int32_t> before_failure(ListedSource& source, const Pipeline::Stage& first) {
  Pipeline pipeline(source, on_five_threads());
  std::vector<std::int32_t> tids;
  const auto collect = [&](std::span<const SampledStack> stacks, unsigned) {
    for (const Stack& stack : stacks) tids.push_back(stack.tid);
  };
  EXPECT_THROW(pipeline.run({}, first, collect), Error);
  return tids;
}

std::vector<std::int32_t> below(std::size_t count) {
  std::vector<std::int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(Pipeline, DeliversAllThatCameBeforeTheSourceFailed) {
  ListedSource source;
  source.add_many(1000);
  source.fail_at(600);
  EXPECT_EQ(before_failure(source, nullptr), below(600));
}

TEST(Pipeline, DeliversAllThatCameBeforeAStageFailed) {
  ListedSource source;
  source.add_many(1000);
  const auto fail = [](std::span<const SampledStack> stacks, unsigned) {
    if (stacks.front().tid >= 400) throw Error(ErrorCode::io, "the stage broke");
  };
  EXPECT_EQ(before_failure(source, fail), below(400));
}

TEST(Pipeline, KeepsAVeryDeepStackWhole) {
  ListedSource source;
  source.add(1, {boil});
  source.add(1, std::vector(50'000, cook + 1));
  Pipeline pipeline(source, {});
  const Aggregate aggregate(pipeline);
  ASSERT_EQ(aggregate.entries().size(), 2);
  EXPECT_EQ(aggregate.places()[aggregate.entries()[0].places[0]].key.position, boil);
  EXPECT_EQ(aggregate.entries()[1].places.size(), 50'000);
}

TEST(Pipeline, PutsKernelFramesFirstAndKeepsUnknownOnes) {
  ListedSource source;
  const std::array<std::uint64_t, 3> kernel{cook, 0x9001, cook + 1};
  source.add(1, {boil}).kernel_chain = kernel;
  Pipeline pipeline(source, {});
  std::string folded;
  write_folded(Aggregate(pipeline), 0, [&](std::string_view bytes) { folded += bytes; });
  EXPECT_EQ(folded, "pot;[incomplete: call chain ended];boil;cook;[unknown];cook 1\n");
}

TEST(Pipeline, DoesNotTakeALoneInstructionForAStack) {
  ListedSource source;
  source.add(1, {boil}).has_call_chain = false;
  EXPECT_THAT(written(source, write_json_lines), HasSubstr(R"("end":"not_recorded")"));
}

TEST(Pipeline, MarksAGuessWhereReadersOfTheTextIgnoreIt) {
  constexpr std::uint64_t top = 0x7000'0000;
  const std::array<std::uint64_t, 4> words{0, 0, 0, cook + 5};  // ends in a frame record
  ThreadState state{Registers(Architecture::x86_64),
                    top,
                    {reinterpret_cast<const std::uint8_t*>(words.data()), sizeof words}};
  for (const auto& [name, value] : {std::pair("rip", boil + 9), {"rsp", top}, {"rbp", top + 16}}) {
    state.registers.set(*register_number(Architecture::x86_64, name), value);
  }
  ListedSource source;
  source.add(1, {}).user_state = state;
  EXPECT_THAT(written(source, write_perf_script),
              HasSubstr(" boil+0x9 (jit)\n"
                        "\t            1104 cook+0x4 (jit) [guessed from frame pointer]\n"));
}

TEST(Aggregate, KeepsEventsAndThreadsApart) {
  ListedSource source;
  for (int round = 0; round < 100; ++round) {
    source.add(1, {boil}).weight = 10;
    source.add(1, {boil}).event = 1;
    source.add(2, {boil}).weight = 3;
  }
  Pipeline pipeline(source, on_five_threads());
  const Aggregate aggregate(pipeline);
  using Row = std::tuple<int, unsigned, std::uint64_t, std::uint64_t>;
  std::vector<Row> rows;
  for (const Aggregate::Entry& entry : aggregate.entries()) {
    rows.emplace_back(entry.tid, entry.event, entry.samples, entry.weight);
  }
  EXPECT_THAT(rows, ElementsAre(Row{1, 0, 100, 1000}, Row{1, 1, 100, 100}, Row{2, 0, 100, 300}));
  EXPECT_EQ(aggregate.places().size(), 1);
}

TEST(Filter, TakesAnEventWithOrWithoutItsModifiers) {
  const ListedSource source;
  const auto passing = [&](const std::string& event) {
    const Filter filter({.events = {event}}, source.info());
    return std::pair(filter.passes({.event = 0}), filter.passes({.event = 1}));
  };
  EXPECT_EQ(passing("cycles"), std::pair(true, true));
  EXPECT_EQ(passing("cycles:k"), std::pair(false, true));
  EXPECT_THROW(passing("cycle"), Error);
}

TEST(Threads, WithOneStackAreGrouped) {
  ListedSource source(capture::SourceKind::core);
  source.add(7, {boil + 2, unnamed});
  source.add(5, {cook});
  source.add(6, {boil + 2, unnamed});
  EXPECT_EQ(written(source, write_threads),
            "2 threads: 7 (pot), 6 (pot)\n"
            "  #0  0x0000000000001002 boil+0x2 in jit\n"
            "  #1  0x0000000000001800 ?? in jit\n"
            "  [incomplete: call chain ended]\n"
            "\n"
            "thread 5 (pot)\n"
            "  #0  0x0000000000001100 cook+0x0 in jit\n"
            "  [incomplete: call chain ended]\n");
}

TEST(Summary, NamesALargerStackDumpWhileThereIsOne) {
  const auto advice = [](std::uint32_t stack_size) {
    Tally tally;
    SampledStack stack;
    for (const StackEnd end :
         {StackEnd::loop, StackEnd::stack_dump_too_short, StackEnd::stack_dump_too_short}) {
      stack.end = end;
      tally.add(stack);
    }
    const capture::SourceInfo source{.events = {{.name = "cycles", .stack_size = stack_size}}};
    return summarize(tally, source, PlaceTable({}, {})).notes.at(1);
  };
  EXPECT_THAT(advice(8192), HasSubstr("--call-graph dwarf,32768"));
  EXPECT_THAT(advice(32768), HasSubstr("--call-graph dwarf,65528"));
  EXPECT_THAT(advice(65528), HasSubstr("--call-graph fp"));
}

}  // namespace
}  // namespace dverg::profile
