// Filling fresh memory in small pages takes longer in faults than in work.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace dverg {

// Asks for huge pages in as much of this memory, from any allocator, as they can cover.
void prefer_huge_pages(void* start, std::size_t size);

template <typename T>
void reserve_huge(std::vector<T>& items, std::size_t count) {
  if (count <= items.capacity()) return;
  std::vector<T> larger;
  larger.reserve(count);
  prefer_huge_pages(static_cast<void*>(larger.data()), count * sizeof(T));
  larger.assign(items.begin(), items.end());
  items.swap(larger);
}

// For a table by id that has no place for `index` yet. It is seldom moved, and touches little more
// memory than it needs.
template <typename T>
[[gnu::noinline]] void grow_past(std::vector<T>& items, std::size_t index) {
  const std::size_t size = index + 1 + std::min<std::size_t>(index, 1024);
  if (size > items.capacity()) reserve_huge(items, 4 * size);
  items.resize(size);
}

}  // namespace dverg
