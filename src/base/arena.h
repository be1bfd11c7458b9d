#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/pages.h"

namespace dverg {

// Memory for tables that are built once and freed together. Any thread may allocate.
class alignas(64) Arena {
 public:
  template <typename T>
  std::span<T> make_array(std::size_t count) {
    T* items = allocate<T>(count);
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

  template <typename Range, typename T = Range::value_type>
  std::span<T> copy(const Range& source) {
    T* items = allocate<T>(source.size());
    std::uninitialized_copy(source.begin(), source.end(), items);
    return {items, source.size()};
  }

  template <typename T>
  T* make(const T& value) {
    return std::construct_at(allocate<T>(1), value);
  }

  // The copy is followed by a NUL.
  std::string_view copy_text(std::string_view text) {
    char* characters = allocate<char>(text.size() + 1);
    characters[text.copy(characters, text.size())] = '\0';
    return {characters, text.size()};
  }

  // The bytes of its blocks, without the huge pages that are still untouched.
  std::size_t memory_use() const;

 private:
  static constexpr std::size_t alignment = 8;

  template <typename T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    return count == 0 ? nullptr : static_cast<T*>(allocate_bytes(count * sizeof(T)));
  }
  void* allocate_bytes(std::size_t size);

  struct Free {
    void operator()(void* block) const { ::operator delete(block); }
  };

  mutable std::mutex mutex_;
  std::size_t used_ = 0;
  std::span<std::uint8_t> unused_;
  std::size_t next_block_size_ = 1024;
  std::vector<std::unique_ptr<void, Free>> small_blocks_;
  std::vector<Pages> large_blocks_;
};

}  // namespace dverg
