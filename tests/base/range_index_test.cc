#include "base/range_index.h"

#include <random>

#include "base/radix_sort.h"
#include "support/property.h"

namespace dverg::test {
namespace {

TEST(RangeIndex, FindsWhatAScanFindsInTheStatedOrder) {
  expect_property([](const std::vector<std::uint16_t>& shapes) {
    std::vector<RangeIndex::Range> ranges;
    for (const std::uint16_t shape : shapes) {
      const std::uint64_t begin = shape % 64;
      ranges.push_back({begin, begin + (shape / 64 % 24), static_cast<unsigned>(ranges.size())});
    }
    Arena arena;
    const RangeIndex index(ranges, arena);
    std::ranges::stable_sort(ranges, {}, &RangeIndex::Range::begin);
    std::ranges::reverse(ranges);

    for (std::uint64_t address = 0; address < 90; ++address) {
      std::vector<std::uint32_t> expected;
      for (const RangeIndex::Range& range : ranges) {
        if (range.begin <= address && address < range.end) expected.push_back(range.value);
      }
      std::vector<std::uint32_t> found;
      index.for_each_holding(address, [&](const auto& range) { found.push_back(range.value); });
      RC_ASSERT(found == expected);
      const RangeIndex::Range* first = index.find(address);
      RC_ASSERT((first == nullptr) == expected.empty());
      if (first != nullptr) RC_ASSERT(first->value == expected.front());
    }
  });
}

TEST(RadixSort, EqualsAStableSortWhicheverBitsDiffer) {
  using Item = std::pair<std::uint64_t, std::size_t>;
  const auto key = [](const Item& item) { return item.first; };
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (const std::uint64_t bits : {0x0UL, 0x7UL, 0x3f'fff0UL, 0x8000'0001'0000'0801UL, ~0UL}) {
    for (const std::size_t count : {0, 1, 511, 512, 3000}) {
      std::vector<Item> items(count);
      for (std::size_t i = 0; i < count; ++i) items[i] = {(random() & bits) | 0x40'0000, i};
      std::vector<Item> expected = items;
      std::ranges::stable_sort(expected, {}, key);
      radix_sort(std::span(items), key);
      EXPECT_EQ(items, expected) << count << " keys that differ in " << std::hex << bits;
    }
  }
}

}  // namespace
}  // namespace dverg::test
