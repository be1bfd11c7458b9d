#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace dverg {

// How many of the sorted items have a key of at most `value`. Unlike std::upper_bound it does not
// branch on the comparisons, which no predictor can guess.
template <typename T, typename Key>
std::size_t count_at_most(std::span<T> items, std::uint64_t value, const Key& key) {
  if (items.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t length = items.size(); length > 1; length -= length / 2) {
    const std::size_t middle = first + (length / 2);
    first = key(items[middle]) <= value ? middle : first;
  }
  return first + (key(items[first]) <= value ? 1 : 0);
}

}  // namespace dverg
