#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"
#include "base/region.h"

namespace dverg {

// Reads part of a region, in the region's byte order, and throws `Error` rather than pass its end.
// Everything is inline and no address of a cursor escapes, so in a hot loop it lives in registers.
class Cursor {
 public:
  Cursor(const Region& region, Bytes part)
      : position_(part.data()), end_(part.data() + part.size()), region_(&region) {}
  Cursor(const Region& region, std::uint64_t offset, std::uint64_t length)
      : Cursor(region, region.bytes(offset, length)) {}
  // Up to the end of the region.
  explicit Cursor(const Region& region, std::uint64_t offset = 0)
      : Cursor(region, offset, region.size() - offset) {}

  bool at_end() const { return position_ == end_; }
  std::size_t remaining() const { return end_ - position_; }
  std::uint64_t offset() const { return region_->offset_of(position_); }
  const std::uint8_t* position() const { return position_; }
  Bytes rest() const { return {position_, end_}; }
  const Region& region() const { return *region_; }

  void skip(std::uint64_t count) {
    if (count > remaining()) [[unlikely]]
      fail_short();
    position_ += count;
  }
  Bytes bytes(std::uint64_t count) {
    const std::uint8_t* start = position_;
    skip(count);
    return {start, position_};
  }
  // A cursor that cannot run past the next `count` bytes, which this one skips.
  Cursor take(std::uint64_t count) { return {*region_, bytes(count)}; }

  template <typename T>
  T read() {
    return load<T>(bytes(sizeof(T)).data(), region_->order());
  }
  std::uint8_t u8() {
    if (at_end()) [[unlikely]]
      fail_short();
    return *position_++;
  }
  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }

  // An unsigned number of up to 8 bytes.
  [[gnu::always_inline]] std::uint64_t number(std::size_t size) {
    // Masking one wide load does not branch on the size, which differs from call to call.
    if (std::endian::native == std::endian::little && region_->order() == std::endian::little &&
        remaining() >= 8 && size <= 8) [[likely]] {
      const auto wide = load<std::uint64_t>(position_);
      position_ += size;
      return wide & ((std::uint64_t{1} << (4 * size) << (4 * size)) - 1);
    }
    return assemble_number(bytes(size), region_->order());
  }

  // Bits beyond the 64th are dropped: assemblers pad these numbers to any length.
  [[gnu::always_inline]] std::uint64_t uleb() {
    std::uint64_t byte = u8();
    if (byte < 0x80) [[likely]]
      return byte;
    std::uint64_t value = byte & 0x7f;
    for (std::uint64_t shift = 7; byte >= 0x80; shift += 7) {
      byte = u8();
      if (shift < 64) value |= (byte & 0x7f) << shift;
    }
    return value;
  }
  [[gnu::always_inline]] std::int64_t sleb() {
    const std::uint8_t* start = position_;
    const std::uint64_t value = uleb();
    const std::size_t bits = 7 * static_cast<std::size_t>(position_ - start);
    const std::size_t unused = bits < 64 ? 64 - bits : 0;
    return static_cast<std::int64_t>(value << unused) >> unused;
  }

  // The view is followed by a NUL.
  std::string_view string() {
    const void* nul = at_end() ? nullptr : std::memchr(position_, 0, remaining());
    if (nul == nullptr) [[unlikely]]
      fail_short();
    const std::string_view text = as_text({position_, static_cast<const std::uint8_t*>(nul)});
    position_ += text.size() + 1;
    return text;
  }

  [[noreturn, gnu::always_inline]] void fail(ErrorCode code, std::string_view cause) const {
    region_->fail(code, offset(), cause);
  }

 private:
  [[noreturn, gnu::always_inline]] void fail_short() const {
    fail(ErrorCode::truncated, "the data ends in the middle of a record");
  }

  [[gnu::noinline]] static std::uint64_t assemble_number(Bytes bytes, std::endian order) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      value = value << 8 | bytes[order == std::endian::big ? i : bytes.size() - 1 - i];
    }
    return value;
  }

  const std::uint8_t* position_;
  const std::uint8_t* end_;
  const Region* region_;
};

}  // namespace dverg
