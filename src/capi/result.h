// What `dverg_free` frees: an array, and copies of all that it points to.
#pragma once

#include <functional>
#include <memory>
#include <memory_resource>
#include <ranges>

#include "capi/boundary.h"

namespace dverg::capi {

class Result {
 public:
  // The copy ends in NUL.
  char* characters(std::string_view view);
  dverg_string text(std::string_view view) { return {characters(view), view.size()}; }

  // Of structs that have `size` bytes in the caller's version.
  template <typename T, typename Range, typename Convert = std::identity>
  T* array(const Range& range, std::size_t size = sizeof(T), const Convert& convert = {}) {
    T* first = static_cast<T*>(allocate(std::ranges::size(range) * checked_size(size)));
    const Slots slots(first, size);
    std::size_t index = 0;
    for (const auto& item : range) slots.put(index++, convert(item));
    return first;
  }

  template <typename T>
  T* one(const T& value, std::size_t size) {
    return array<T>(std::span(&value, 1), size);
  }

  void keep(std::shared_ptr<const void> owner) { kept_ = std::move(owner); }

  // Of anything that one has allocated.
  static Result* owner_of(void* allocation);

 private:
  void* allocate(std::size_t bytes);

  std::pmr::monotonic_buffer_resource memory_;
  std::shared_ptr<const void> kept_;
};

// `build(result)` returns one of its allocations, or null. The caller then owns it through that.
template <typename Build>
auto* hand_over(const Build& build) {
  auto result = std::make_unique<Result>();
  auto* root = build(*result);
  if (root != nullptr) std::ignore = result.release();
  return root;
}

// Where an array is returned, with its count.
template <typename T>
class ArrayOutput {
 public:
  ArrayOutput(T** first, std::size_t size, std::size_t* count)
      : first_(output(first, "the result")),
        size_(checked_size(size)),
        count_(output(count, "count")) {}

  // `convert` takes the `Result` and an item.
  template <typename Range, typename Convert>
  void set(const Range& range, const Convert& convert) const {
    first_ = hand_over([&](Result& result) {
      return result.array<T>(range, size_, [&](const auto& item) { return convert(result, item); });
    });
    count_ = std::ranges::size(range);
  }
  void set(const std::vector<T>& range) const {
    set(range, [](Result&, const T& item) { return item; });
  }

 private:
  T*& first_;
  std::size_t size_;
  std::size_t& count_;
};

dverg_warning to_warning(Result& result, const Error& error);

}  // namespace dverg::capi
