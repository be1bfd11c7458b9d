// A buffer that output is built in. It keeps its memory when cleared, so a loop that formats and
// writes allocates only while the buffer first grows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace dverg {

// Whether `test` holds for any byte of `text`. It is given 16 bytes at once where there are that
// many, so it must be generic and join its comparisons with `|`.
template <typename Test>
bool any_byte(std::string_view text, Test test) {
  using Lanes = std::uint8_t __attribute__((vector_size(16)));
  if (text.size() < sizeof(Lanes)) {
    int found = 0;
    for (const char byte : text) found |= test(static_cast<std::uint8_t>(byte));
    return found != 0;
  }
  const auto test_lanes = [&](std::size_t at) {
    Lanes lanes;
    std::memcpy(&lanes, text.data() + at, sizeof lanes);
    return test(lanes);
  };
  const std::size_t last = text.size() - sizeof(Lanes);  // overlaps the lanes before it
  auto found = test_lanes(last);
  for (std::size_t at = 0; at < last; at += sizeof(Lanes)) found |= test_lanes(at);
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) != 0;
}

// Each has a cache line to itself, as the buffers of different threads lie side by side.
class alignas(64) Text {
 public:
  std::string_view view() const { return {bytes_.get(), size_}; }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }
  void truncate(std::size_t size) { size_ = std::min(size, size_); }

  // Returns room for `count` more bytes, to be filled without checks and then kept by `commit`.
  char* reserve(std::size_t count) {
    if (capacity_ - size_ < count) [[unlikely]] {
      grow(count);
    }
    return bytes_.get() + size_;
  }
  Text& commit(const char* end) {
    size_ = static_cast<std::size_t>(end - bytes_.get());
    return *this;
  }

  Text& add(char character) { return repeat(character, 1); }
  Text& add(std::string_view text) {
    return commit(std::copy_n(text.data(), text.size(), reserve(text.size())));
  }
  Text& repeat(char character, std::size_t count) {
    return commit(std::fill_n(reserve(count), count, character));
  }
  // Adds spaces until the buffer has this size.
  Text& pad_to(std::size_t size) { return repeat(' ', size - std::min(size, size_)); }

  template <std::integral Number>
  Text& decimal(Number value) {
    constexpr std::size_t longest = 20;
    char* const to = reserve(longest);
    return commit(std::to_chars(to, to + longest, value).ptr);
  }

  // "0x", then lower-case digits, with leading zeros up to `width` digits.
  Text& hex(std::uint64_t value, std::size_t width = 1) {
    const auto digits = static_cast<std::size_t>(std::bit_width(value | 1U) + 3) / 4;
    add("0x").repeat('0', width - std::min(width, digits));
    char* const to = reserve(digits);
    return commit(std::to_chars(to, to + digits, value, 16).ptr);
  }

  // What becomes of bytes that are no part of valid UTF-8. A path in Latin-1 opens only with them.
  enum class Strays : std::uint8_t { kept, escaped };

  // For text from a file, which may hold any bytes. Those of control characters become \xNN, so
  // that they can neither break a line-based format nor drive a terminal.
  Text& name(std::string_view text, Strays strays = Strays::kept) {
    return any_byte(text, needs_a_look) ? escape(text, strays) : add(text);
  }

 private:
  static constexpr auto needs_a_look = [](auto byte) { return (byte < 0x20) | (byte >= 0x7f); };

  void grow(std::size_t count);
  Text& escape(std::string_view text, Strays strays);

  // Not a vector, which would touch all its memory to zero it.
  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace dverg
