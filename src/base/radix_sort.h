#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "base/arena.h"

namespace dverg {

// A stable sort by a 64-bit key. Addresses differ in few bits, so on large inputs this takes two
// or three passes, and is several times faster than sorting by comparison.
template <typename T, typename Key>
void radix_sort(std::span<T> items, const Key& key) {
  constexpr std::size_t small_input = 512;
  constexpr unsigned digit_bits = 11;
  constexpr std::uint64_t digit_mask = (1U << digit_bits) - 1;

  if (std::ranges::is_sorted(items, {}, key)) return;
  if (items.size() < small_input) {
    std::ranges::stable_sort(items, {}, key);
    return;
  }

  std::uint64_t unsorted_bits = 0;
  for (const T& item : items) unsorted_bits |= key(item) ^ key(items.front());

  Arena scratch;
  std::span<T> from = items;
  std::span<T> to = scratch.make_array<T>(items.size());
  while (unsorted_bits != 0) {
    const int shift = std::countr_zero(unsorted_bits);
    unsorted_bits &= ~(digit_mask << shift);
    std::array<std::size_t, digit_mask + 1> starts{};
    for (const T& item : from) ++starts[key(item) >> shift & digit_mask];
    std::size_t total = 0;
    for (std::size_t& start : starts) total += std::exchange(start, total);
    for (const T& item : from) to[starts[key(item) >> shift & digit_mask]++] = item;
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

}  // namespace dverg
