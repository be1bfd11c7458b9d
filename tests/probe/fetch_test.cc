#include "probe/fetch.h"

#include <gtest/gtest.h>

#include <random>

#include "dverg/module.h"

namespace dverg::probe {
namespace {

using dwarf::Op;
using variables::Term;

// Every register and every byte of memory holds something else.
class Machine : public variables::TermInputs {
 public:
  static std::uint64_t noise(std::uint64_t seed) {
    const std::uint64_t mixed = (seed + 1) * 0x9e37'79b9'7f4a'7c15;
    return (mixed ^ (mixed >> 29)) * 0xbf58'476d'1ce4'e5b9;
  }
  static std::uint64_t read(std::uint64_t address, unsigned size) {
    std::uint64_t value = 0;
    for (unsigned byte = size; byte-- > 0;) value = (value << 8) | (noise(address + byte) >> 56);
    return value;
  }
  std::optional<std::uint64_t> leaf(const Term& term) const override {
    return noise(term.number());
  }
  std::optional<std::uint64_t> load(const Term& term, std::uint64_t address) const override {
    return read(address, term.size());
  }
};

// As the kernel would, but for the names of registers other than the first.
std::uint64_t run_source(const std::string& source, unsigned size) {
  if (source.starts_with('%')) return Machine::noise(0);
  if (source.starts_with('\\')) return std::stoull(source.substr(1));
  const std::size_t open = source.find('(');
  const std::string base = source.substr(open + 1, source.size() - open - 2);
  return Machine::read(run_source(base, 8) + std::stoll(source), size);
}

std::uint64_t run(const Fetch& fetch) {
  const auto size = static_cast<unsigned>(fetch.field_bytes());
  const Term stored = Term::constant(run_source(fetch.source, size));
  if (!fetch.type.starts_with('b'))
    return stored.bits(0, 8 * size, fetch.type.starts_with('s')).number();
  const int first = std::stoi(fetch.type.substr(fetch.type.find('@') + 1));
  return stored.bits(0, 8 * size, false)
      .bits(first, std::stoi(fetch.type.substr(1)), false)
      .number();
}

TEST(Fetch, GivesTheValueOfTheTermOrIsRefused) {
  const Module module = Module::open("/proc/self/exe");
  const Target target(*module.state());
  const FetchWriter writer(target, {});
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto below = [&](unsigned end) { return static_cast<unsigned>(random() % end); };
  const auto pick = [&](std::initializer_list<unsigned> choices) {
    return choices.begin()[below(static_cast<unsigned>(choices.size()))];
  };

  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    Term term = Term::leaf(Term::Kind::register_, 0);
    for (unsigned steps = below(5); steps > 0; --steps) {
      const unsigned size = pick({8, 8, 8, 4});
      const Term count = Term::constant(pick({0, 3, 8, 16, 32, 56, below(70)}));
      const Term mask = Term::constant((std::uint64_t{1} << below(64)) - pick({1, 1, 2}));
      const std::array choices{
          Term::load(term.plus(std::uint64_t{below(40)} - 20), pick({8, 8, 1, 2, 3, 4})),
          term.bits(pick({0, below(32)}), pick({8, 32, 1 + below(32)}), below(2) == 0),
          Term::compute(Op::and_, term, mask, size),
          Term::compute(Op::shl, term, count, size),
          Term::compute(Op::shr, term, count, size),
          Term::compute(Op::shra, term, count, size),
          Term::compute(Op::plus, term, count, size)};
      term = choices.at(below(choices.size()));
    }
    const unsigned bit_count = pick({8, 16, 32, 64, 1 + below(64)});
    const bool is_signed = below(2) == 0;
    try {
      const Fetch fetch =
          writer.number(term, bit_count, is_signed ? Notation::signed_ : Notation::hex);
      ASSERT_EQ(run(fetch), evaluate(term.bits(0, bit_count, is_signed), Machine()))
          << fetch.text() << " in round " << round;
      ++accepted;
    } catch (const Refusal&) {
      continue;
    }
  }
  EXPECT_GT(accepted, 5000);
}

}  // namespace
}  // namespace dverg::probe
