#include "variables/pieces.h"

#include <gtest/gtest.h>

#include <array>

#include "support/property.h"

namespace dverg::variables {
namespace {

// Of 24 bytes: the first 8 are in a register, and the others in memory or in a constant.
class Image : public TermInputs {
 public:
  Image(std::array<std::uint8_t, 24> bytes, std::endian order) : bytes_(bytes), order_(order) {}

  Storage storage() const {
    return {{Piece::Kind::register_, Term::leaf(Term::Kind::register_, 0), 64},
            {Piece::Kind::memory, Term::constant(8), 80},
            {.kind = Piece::Kind::bytes, .bit_size = 48, .bytes = Bytes(bytes_).subspan(18)}};
  }

  // One bit at a time.
  std::uint64_t number(BitSpan span, bool with_sign = false) const {
    const bool is_big = order_ == std::endian::big;
    std::uint64_t result = 0;
    for (std::uint64_t i = 0; i < span.size; ++i) {
      const std::uint64_t at = span.offset + (is_big ? i : span.size - 1 - i);
      const unsigned bit = bytes_.at(at / 8) >> (is_big ? 7 - (at % 8) : at % 8) & 1;
      if (i == 0 && with_sign && bit != 0) result = ~result;
      result = result << 1 | bit;
    }
    return result;
  }

  std::optional<std::uint64_t> leaf(const Term& /*term*/) const override { return number({0, 64}); }
  std::optional<std::uint64_t> load(const Term& term, std::uint64_t address) const override {
    if (address < 8 || address + term.size() > 18) return std::nullopt;
    return number({8 * address, std::uint64_t{8} * term.size()});
  }

 private:
  std::array<std::uint8_t, 24> bytes_;
  std::endian order_;
};

TEST(Pieces, AnyBitsOfAnObjectAreReadAcrossItsPieces) {
  test::expect_property([](bool is_big, bool with_sign) {
    const std::endian order = is_big ? std::endian::big : std::endian::little;
    const Image image(*rc::gen::resize(100, rc::gen::arbitrary<std::array<std::uint8_t, 24>>()),
                      order);
    const auto offset = *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, 129));
    for (const std::uint64_t size : {1, 7, 8, 19, 32, 59, 64}) {
      const Storage part = slice(image.storage(), 192, {offset, size}, order);
      RC_ASSERT(evaluate(join(part, size, with_sign, order), image) ==
                std::optional(image.number({offset, size}, with_sign)));
    }
  });
}

TEST(Pieces, AMissingPieceCostsOnlyTheBitsThatItHolds) {
  const Storage storage{{Piece::Kind::value, Term::constant(5), 32}, {.bit_size = 32}};
  const auto read = [&](BitSpan span) {
    return join(slice(storage, 96, span, std::endian::little), span.size, false,
                std::endian::little);
  };
  EXPECT_EQ(read({0, 32}), Term::constant(5));
  EXPECT_EQ(read({0, 64}).reason(), "optimized out");
  EXPECT_EQ(read({64, 32}).reason(), "optimized out");
}

}  // namespace
}  // namespace dverg::variables
