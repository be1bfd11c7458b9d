#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace dverg::test {

struct Target {
  unsigned address_size = 8;
  std::endian order = std::endian::little;
};

inline constexpr Target all_targets[] = {{8, std::endian::little},
                                         {4, std::endian::little},
                                         {8, std::endian::big},
                                         {4, std::endian::big}};

// Shares no code with the reader, so that the two cannot be wrong in the same way.
class ByteWriter {
 public:
  explicit ByteWriter(Target target = {}) : target_(target) {}

  const std::string& bytes() const { return bytes_; }
  std::uint64_t size() const { return bytes_.size(); }
  Target target() const { return target_; }

  ByteWriter& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  ByteWriter& string(std::string_view text) { return raw(text).u8(0); }
  ByteWriter& number(std::uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; ++i) {
      const unsigned place = target_.order == std::endian::little ? i : size - 1 - i;
      bytes_ += static_cast<char>(value >> (8 * place));
    }
    return *this;
  }
  ByteWriter& u8(std::uint64_t value) { return number(value, 1); }
  ByteWriter& u16(std::uint64_t value) { return number(value, 2); }
  ByteWriter& u32(std::uint64_t value) { return number(value, 4); }
  ByteWriter& address(std::uint64_t value) { return number(value, target_.address_size); }

  ByteWriter& uleb(std::uint64_t value, unsigned least_size = 1) {
    for (unsigned size = 1; value >= 0x80 || size < least_size; ++size, value >>= 7) {
      u8(value | 0x80);
    }
    return u8(value);
  }
  ByteWriter& sleb(std::int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) u8(value | 0x80);
    return u8(value & 0x7f);
  }

  // DWARF's initial length, then what it covers.
  ByteWriter& with_length(const ByteWriter& body, unsigned offset_size = 4) {
    if (offset_size == 8) u32(0xffff'ffff);
    return number(body.size(), offset_size).raw(body.bytes());
  }

 private:
  Target target_;
  std::string bytes_;
};

}  // namespace dverg::test
