// A region is a named run of input bytes: a file, or a section of one. A compressed section is a
// region that fills from its start as far as readers ask, so a look-up near the start of a large
// one is quick, and one thread can read units while another inflates those that follow.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>

#include "base/bytes.h"
#include "base/pages.h"
#include "dverg/error.h"

namespace dverg {

// For messages. The names are borrowed.
struct RegionName {
  std::string_view file{};
  std::string_view section{};
};

class Region {
 public:
  // Writes more of `buffer`, of which `filled` bytes are done, and returns how many are done then.
  using Filler = std::function<std::size_t(std::span<std::uint8_t> buffer, std::size_t filled)>;

  Region(RegionName name, Bytes bytes, std::endian order)
      : data_(bytes.data()), size_(bytes.size()), order_(order), filled_(size_), name_(name) {}
  Region(RegionName name, std::size_t size, std::endian order, Filler filler);

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::endian order() const { return order_; }
  const RegionName& name() const { return name_; }
  std::size_t filled() const { return filled_.load(std::memory_order_acquire); }
  // What it has filled itself. Bytes that it borrows do not count.
  std::size_t memory_use() const { return buffer_.size() != 0 ? filled() : 0; }

  // Each of these throws `Error` if the bytes are not all there.
  Bytes bytes() const { return bytes(0, size_); }
  Bytes bytes(std::uint64_t offset, std::uint64_t length) const {
    if (offset > size_ || length > size_ - offset) [[unlikely]]
      fail_at_end(offset);
    if (offset + length > filled()) [[unlikely]] {
      fill_to(offset + length);
    }
    return {data_ + offset, length};
  }
  // The view is followed by a NUL.
  std::string_view string_at(std::uint64_t offset) const;

  std::uint64_t offset_of(const std::uint8_t* byte) const { return byte - data_; }

  Error error(ErrorCode code, std::uint64_t offset, std::string_view cause) const;
  [[noreturn, gnu::cold]] void fail(ErrorCode code, std::uint64_t offset,
                                    std::string_view cause) const;
  [[noreturn, gnu::cold]] void fail_at_end(std::uint64_t offset) const;

 private:
  void fill_to(std::size_t end) const;

  Pages buffer_;
  const std::uint8_t* data_;
  std::size_t size_;
  std::endian order_;
  mutable std::atomic<std::size_t> filled_;
  RegionName name_;

  mutable std::atomic<bool> busy_ = false;  // guards the two below
  mutable Filler filler_;
  mutable std::exception_ptr failure_;
  mutable std::atomic<int> steps_ = 0;
};

}  // namespace dverg
