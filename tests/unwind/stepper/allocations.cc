#include <cstdlib>
#include <new>

#include "referee.h"

namespace {

thread_local std::uint64_t count = 0;

}  // namespace

std::uint64_t dverg::test::allocation_count() { return count; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++count;
  return std::malloc(size);
}

void* operator new(std::size_t size) {
  void* block = operator new(size, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
