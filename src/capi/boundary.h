// What every function of the C interface does at the boundary: it checks pointers, enums and the
// sizes of structs, and turns exceptions into errors.
//
// To let a struct grow, append fields that start at or after its present `sizeof`: padding is not
// known to be zero. For the same reason, a struct that the caller fills may have none.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "dverg/c/common.h"
#include "dverg/error.h"

namespace dverg::capi {

// Of the exception that is being handled.
dverg_error* current_error() noexcept;

template <typename Work>
dverg_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

[[noreturn]] void refuse(const char* argument, const char* fault);
[[noreturn]] void refuse_number(const char* argument, std::uint64_t number);

template <typename T>
T& required(T* pointer, const char* argument) {
  if (pointer == nullptr) refuse(argument, "is NULL");
  return *pointer;
}

// Clears it, so take it before anything else can fail.
template <typename T>
T& output(T* pointer, const char* argument) {
  return required(pointer, argument) = T{};
}

template <typename T>
std::span<T> items(T* first, std::size_t count, const char* argument) {
  if (count != 0) required(first, argument);
  return {first, count};
}

inline const char* text(const char* given, const char* argument) {
  return &required(given, argument);
}
inline const char* text_or_empty(const char* given) { return given != nullptr ? given : ""; }
inline std::string_view bytes_of(const void* data, std::size_t size) {
  return {items(static_cast<const char*>(data), size, "bytes").data(), size};
}
std::vector<std::string> texts(const char* const* first, std::size_t count, const char* argument);

// For enums that count from 0 to `last`.
template <typename Enum>
Enum choice(std::uint32_t number, Enum last, const char* argument) {
  if (number > static_cast<std::uint32_t>(last)) refuse_number(argument, number);
  return static_cast<Enum>(number);
}

// For flags that are each bit up to `last`.
inline void check_flags(std::uint32_t flags, std::uint32_t last) {
  if (flags >= 2 * last) refuse_number("flags", flags);
}

// Whether a C enumerator and its C++ twin have one number, so that a cast converts them.
template <typename C, typename Cpp>
constexpr bool is_twin(C c, Cpp cpp) {
  return static_cast<int>(c) == static_cast<int>(cpp);
}

inline dverg_string borrow(std::string_view view) {
  return {view.data() != nullptr ? view.data() : "", view.size()};
}

// Empty if the number is past `last`.
template <typename Enum>
dverg_string name_of(std::uint32_t number, Enum last) {
  return borrow(number <= static_cast<std::uint32_t>(last) ? name(static_cast<Enum>(number)) : "");
}

inline std::uint64_t or_none(std::optional<std::uint64_t> number) {
  return number.value_or(DVERG_NONE);
}
inline std::optional<std::uint64_t> unless_none(std::uint64_t number) {
  return number != DVERG_NONE ? std::optional(number) : std::nullopt;
}

// Refuses what cannot be the `sizeof` of any version of a struct.
inline std::size_t checked_size(std::size_t size) {
  constexpr std::size_t largest = 4096;
  if (size == 0 || size > largest) refuse_number("the size of a struct", size);
  return size;
}

// Between versions of a struct: what the source lacks becomes zero.
void copy_resized(void* to, std::size_t to_size, const void* from, std::size_t from_size);
// Also refuses a source that has more to say.
void read_resized(void* to, std::size_t to_size, const void* from, std::size_t from_size);

// The caller's struct as this library knows it. NULL is all zero.
template <typename T>
T read_struct(const T* given, std::size_t size) {
  static_assert(sizeof(void*) != 8 || std::has_unique_object_representations_v<T>);
  if (given != nullptr && size == sizeof(T)) return *given;
  T known{};
  if (given != nullptr) read_resized(&known, sizeof known, given, checked_size(size));
  return known;
}

// An array of structs as the caller knows them.
template <typename T>
class Slots {
 public:
  Slots(T* first, std::size_t size) : first_(first), size_(checked_size(size)) {}

  void put(std::size_t index, const T& value) const {
    if (size_ == sizeof(T)) [[likely]] {
      first_[index] = value;
    } else {
      const T addressable = value;  // or `value` would be built in memory for both branches
      copy_resized(reinterpret_cast<std::byte*>(first_) + (index * size_), size_, &addressable,
                   sizeof(T));
    }
  }

 private:
  T* first_;
  std::size_t size_;
};

}  // namespace dverg::capi
