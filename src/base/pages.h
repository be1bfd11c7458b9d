#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace dverg {

// Owns a mapping: of a file, or of fresh memory.
class Pages {
 public:
  static constexpr std::size_t huge_page_size = std::size_t{2} << 20;

  // Zeroed memory that costs nothing until it is touched. Large sizes get huge pages, because
  // faults on small ones cost more than the work that fills them.
  static Pages fresh(std::size_t size);
  static Pages copy_of(Bytes bytes);
  // Throws `Error` unless the path names a readable, regular file.
  static Pages of_file(const std::string& path);

  Pages() = default;
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(mapping_, other.mapping_);
    std::swap(is_file_, other.is_file_);
    return *this;
  }
  ~Pages();

  std::uint8_t* data() const { return data_; }
  std::size_t size() const { return size_; }
  Bytes bytes() const { return {data_, size_}; }
  // 0 for a mapped file.
  std::size_t memory_use() const { return is_file_ ? 0 : size_; }

 private:
  std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
  std::span<std::uint8_t> mapping_;  // may start before the data, to align it
  bool is_file_ = false;
};

}  // namespace dverg
