#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "dverg/module.h"
#include "trace/expression.h"
#include "trace/recorder.h"
#include "trace/string_safety.h"

namespace dverg::trace {
namespace {

using testing::HasSubstr;
using variables::Term;

constexpr std::uint64_t page = 4096;
constexpr std::uint64_t pages = 8;

// Records fetches as a uprobe or a kprobe does, over memory of which some pages are missing.
class FakeKernel final : public EntryValues, public variables::TermInputs {
 public:
  FakeKernel(std::mt19937& random, bool is_user) : is_user_(is_user), missing_(random() | 1) {
    const auto near_an_edge = [&] { return ((1 + (random() % 6)) * page) - 40 + (random() % 64); };
    register_ = near_an_edge();
    for (std::uint64_t edge = page; edge < pages * page; edge += page) {
      for (std::uint64_t at = edge - 64; at < edge + 64; at += 8)
        store<std::uint64_t>(&memory_[at], random() % 3 == 0 ? 0 : near_an_edge());
    }
  }

  std::optional<std::uint64_t> leaf(const Term& /*term*/) const override { return register_; }
  std::optional<std::uint64_t> load(const Term& term, std::uint64_t address) const override {
    return read(address, term.size());
  }
  std::span<const std::uint64_t> find(const HitRecord& /*record*/, std::uint32_t /*entry_probe*/,
                                      std::uint64_t /*frame*/) const override {
    return {};
  }

  std::string record(std::span<const probe::Fetch> fetches) const {
    std::size_t size = 0;
    for (const probe::Fetch& fetch : fetches) size += fetch.field_bytes();
    std::string bytes(size, '\x55');  // left by an earlier hit
    std::size_t field = 0;
    for (const probe::Fetch& fetch : fetches) {
      if (fetch.type == "string") {
        const std::string text = fetch.source == "$comm" ? "app" : string(address_of(fetch.source));
        put(bytes, field, (text.size() << 16) | bytes.size(), 4);
        bytes += text;
      } else if (fetch.source.starts_with('%')) {
        put(bytes, field, register_, 8);
      } else if (const std::optional address = address_of(fetch.source)) {
        const std::size_t width = std::stoul(fetch.type.substr(1)) / 8;
        for (std::size_t at = 0; at < fetch.field_bytes(); at += width) {
          const std::optional number = read(*address + at, width);
          if (number || is_user_) put(bytes, field + at, number.value_or(0), width);
        }
      }
      field += fetch.field_bytes();
    }
    return bytes;
  }

 private:
  static void put(std::string& bytes, std::size_t at, std::uint64_t number, std::size_t size) {
    std::memcpy(&bytes[at], &number, size);
  }
  std::optional<std::uint64_t> read(std::uint64_t address, std::size_t size) const {
    std::uint64_t number = 0;
    while (size-- > 0) {
      const std::uint64_t at = address + size;
      if (at >= memory_.size() || (missing_ >> (at / page) & 1) != 0) return std::nullopt;
      number = (number << 8) | memory_[at];
    }
    return number;
  }
  std::optional<std::uint64_t> address_of(const std::string& source) const {
    const std::size_t open = source.find('(');
    const std::string base = source.substr(open + 1, source.size() - open - 2);
    std::optional<std::uint64_t> pointer = register_;
    if (!base.starts_with('%')) {
      pointer = address_of(base);
      if (pointer) pointer = read(*pointer, 8);
    }
    return pointer ? std::optional(*pointer + std::stol(source)) : pointer;
  }
  std::string string(std::optional<std::uint64_t> address) const {
    std::string text;
    while (address && !text.ends_with('\0')) {
      const std::optional byte = read(*address + text.size(), 1);
      if (!byte) return {};
      text += static_cast<char>(*byte);
    }
    return text;
  }

  bool is_user_;
  std::uint64_t missing_;
  std::uint64_t register_ = 0;
  std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(pages * page);
};

TEST(TraceInputs, GiveTheNumberInMemoryOrNoneAtAll) {
  const Module module = Module::open("/proc/self/exe");
  const probe::Target target(*module.state());
  const probe::Site site{
      .address = probe::find_sites(target.module(), probe::parse_spec("main")).front().address};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int readable = 0;
  int read = 0;
  int unreadable = 0;
  for (int round = 0; round < 3000; ++round) {
    KernelProbe probe{&target, site};
    InputProgram program;
    Recorder recorder(probe, program, Term(), {});
    program.is_user = round % 3 != 0;
    program.avoids_strings = round % 3 == 1;
    std::vector<std::pair<Term, std::uint32_t>> wanted;
    for (std::size_t count = 1 + (random() % 3); count > 0; --count) {
      Term term = Term::leaf(Term::Kind::register_, 0);
      if (random() % 2 == 0) term = Term::load(term.plus(random() % 24), 8);
      term = Term::load(term.plus(random() % 24), 1U << (random() % 4));
      wanted.emplace_back(term, recorder.number(term));
    }
    ASSERT_TRUE(recorder.finish());
    ASSERT_FALSE(program.avoids_strings &&
                 std::ranges::count(probe.fetches, "string", &probe::Fetch::type) != 0);

    const FakeKernel kernel(random, program.is_user);
    const std::string record = kernel.record(probe.fetches);
    InputReader reader(program);
    reader.read({.record = as_bytes(record)}, kernel);
    for (const auto& [term, index] : wanted) {
      const std::optional truth = variables::evaluate(term, kernel);
      ++(truth ? readable : unreadable);
      if (!reader.numbers()[index].why.empty()) continue;
      ++read;
      ASSERT_EQ(truth, reader.numbers()[index].number) << "in round " << round;
    }
  }
  // All of these lie at the edge of a page, where a block may be given up as a whole.
  EXPECT_GT(read, readable * 3 / 4);
  EXPECT_GT(unreadable, 1000);
}

TEST(TraceStrings, AreSafeOnlyInKernelsThatAreKnownToCutThem) {
  EXPECT_TRUE(cuts_long_records("6.12.0", "#1 SMP"));
  EXPECT_TRUE(cuts_long_records("7.0.3-arch1-1", "#1 SMP"));
  EXPECT_TRUE(cuts_long_records("6.6.59+", "#1 SMP"));
  EXPECT_TRUE(cuts_long_records("6.1.0-28-amd64", "#1 SMP Debian 6.1.119-1 (2024-11-22)"));
  EXPECT_FALSE(cuts_long_records("6.1.0-27-amd64", "#1 SMP Debian 6.1.115-1 (2024-11-01)"));
  EXPECT_FALSE(cuts_long_records("6.8.0-45-generic", "#45-Ubuntu SMP"));
  EXPECT_FALSE(cuts_long_records("5.15.200", "#1 SMP"));
  EXPECT_FALSE(cuts_long_records("", ""));
}

std::string mistake_in(std::string_view text) {
  try {
    parse_expression(text);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST(TraceExpression, TellsPathsFromOperators) {
  const Expression expression = parse_expression("(*p).x*-q->a[1]<(n+1)&&ns::v&*r");
  std::vector<std::string> operands;
  operands.reserve(expression.operands.size());
  for (const probe::Argument& operand : expression.operands) operands.push_back(operand.word.text);
  EXPECT_THAT(operands, testing::ElementsAre("(*p).x", "q->a[1]", "n", "ns::v", "*r"));
  EXPECT_EQ(expression.nodes.back().op, Expression::Op::and_);
}

TEST(TraceExpression, PointsAtMistakes) {
  EXPECT_EQ(mistake_in("n = 3"), "'=' assigns; compare with '=='\n  n = 3\n    ^");
  EXPECT_THAT(mistake_in("a and b"), HasSubstr("write '&&'"));
  EXPECT_THAT(mistake_in("a[i] > 0"), HasSubstr("an index must be a number"));
  EXPECT_THAT(mistake_in("s == \"open"), HasSubstr("not closed"));
  EXPECT_THAT(mistake_in("s == \"\\"), HasSubstr("expected \\n"));
  EXPECT_THAT(mistake_in("n >"), HasSubstr("expected a variable"));
  EXPECT_THAT(mistake_in("(n > 1"), HasSubstr("expected ')'"));
  EXPECT_THAT(mistake_in("n > 99999999999999999999"), HasSubstr("64 bits"));
  EXPECT_THAT(mistake_in("$vars"), HasSubstr("name one"));
  EXPECT_THAT(mistake_in(std::string(1000, '(')), HasSubstr("too deeply"));
}

}  // namespace
}  // namespace dverg::trace
