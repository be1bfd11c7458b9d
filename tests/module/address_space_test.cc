#include "module/address_space.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace dverg::module {
namespace {

TEST(AddressSpace, AgreesWithATableOfEveryAddress) {
  constexpr std::uint64_t size = 64;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  std::array<std::optional<std::uint64_t>, size> offsets{};
  AddressSpaceBuilder builder;
  for (std::uint64_t turn = 0; turn < 500; ++turn) {
    const std::uint64_t begin = random() % size;
    const std::uint64_t end = std::min(size, begin + (random() % 20));
    const bool maps = random() % 3 != 0;
    if (maps) {
      builder.map({begin, end, turn * 1000, nullptr});
    } else {
      builder.unmap(begin, end);
    }
    for (std::uint64_t at = begin; at < end; ++at) {
      offsets[at] = maps ? std::optional((turn * 1000) + at - begin) : std::nullopt;
    }
    for (std::uint64_t at = 0; at < size; ++at) {
      const Mapping* found = builder.snapshot()->find(at);
      ASSERT_EQ(found != nullptr ? std::optional(found->offset_of(at)) : std::nullopt, offsets[at]);
    }
  }
}

TEST(AddressSpace, ASnapshotLastsUntilAChangeAndOutlivesIt) {
  AddressSpaceBuilder builder;
  builder.map({10, 20, 0, nullptr});
  const std::shared_ptr<const AddressSpace> before = builder.snapshot();
  builder.unmap(20, 30);
  EXPECT_EQ(builder.snapshot(), before);
  builder.unmap(0, 30);
  EXPECT_EQ(builder.snapshot()->find(10), nullptr);
  EXPECT_NE(before->find(10), nullptr);
}

}  // namespace
}  // namespace dverg::module
