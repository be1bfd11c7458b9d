// .eh_frame_hdr says where .eh_frame is, and usually lists its entries by address.
#pragma once

#include <cstdint>
#include <vector>

#include "base/region.h"
#include "dwarf/encoded_pointer.h"

namespace dverg::dwarf {

// It reads the list in place, and checks nothing against .eh_frame. Its methods throw `Error` for
// malformed input.
class FrameHeader {
 public:
  struct Row {
    std::uint64_t begin = 0;
    std::uint64_t entry_address = 0;
  };

  FrameHeader(const Region& region, PointerReader pointers);
  // Reads nothing else, so it succeeds where only the list is damaged.
  static std::uint64_t section_address(const Region& region, PointerReader pointers);

  const Region& region() const { return *region_; }
  std::size_t size() const { return size_; }  // 0 if there is no list
  Row operator[](std::size_t index) const;
  // How many rows begin at or before the address, if they are sorted.
  std::size_t count_at_most(std::uint64_t address) const;

 private:
  bool has_usual_rows() const;

  const Region* region_;
  PointerReader pointers_;
  PointerEncoding encoding_;
  std::size_t size_ = 0;
  Bytes rows_;
  std::size_t row_size_ = 0;
  std::vector<std::size_t> row_starts_;  // instead, where rows vary in size
};

}  // namespace dverg::dwarf
