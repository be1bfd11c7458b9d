#include "base/arena.h"

#include <algorithm>

namespace dverg {
namespace {

// A huge page takes memory as soon as any of it is used.
std::size_t untouched(std::span<std::uint8_t> rest_of_block) {
  return rest_of_block.size() / Pages::huge_page_size * Pages::huge_page_size;
}

}  // namespace

void* Arena::allocate_bytes(std::size_t size) {
  // Blocks start small, so that one look-up does not pay for clearing a huge page.
  constexpr std::size_t growth = 4;
  constexpr std::size_t largest_block = 8 * Pages::huge_page_size;

  size = align_up(size, alignment);
  const std::scoped_lock lock(mutex_);
  if (size > unused_.size()) {
    used_ -= untouched(unused_);
    std::size_t block_size = std::max(size, next_block_size_);
    next_block_size_ = std::min(block_size * growth, largest_block);
    if (block_size < Pages::huge_page_size / 2) {
      void* block = small_blocks_.emplace_back(::operator new(block_size)).get();
      unused_ = {static_cast<std::uint8_t*>(block), block_size};
    } else {
      block_size = align_up(block_size, Pages::huge_page_size);
      unused_ = {large_blocks_.emplace_back(Pages::fresh(block_size)).data(), block_size};
    }
    used_ += block_size;
  }
  void* result = unused_.data();
  unused_ = unused_.subspan(size);
  return result;
}

std::size_t Arena::memory_use() const {
  const std::scoped_lock lock(mutex_);
  return used_ - untouched(unused_);
}

}  // namespace dverg
