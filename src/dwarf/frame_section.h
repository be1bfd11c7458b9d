// The entries of .eh_frame and .debug_frame. A frame entry (FDE) covers a range of code with a
// program of call frame instructions; a common entry (CIE) holds what many of those share.
#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "base/region.h"

namespace dverg::dwarf {

class FrameSection;

struct CommonFrameEntry {
  std::uint64_t offset = 0;
  std::uint64_t code_alignment = 0;
  std::int64_t data_alignment = 0;
  std::uint32_t return_address_register = 0;
  std::uint8_t address_size = 0;
  bool is_signal_frame = false;
  Bytes instructions{};
};

struct FrameEntry {
  const FrameSection* section = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive
  CommonFrameEntry common{};
  Bytes instructions{};
};

class FrameSection {
 public:
  const Region& region() const { return *region_; }

 private:
  const Region* region_ = nullptr;
};

}  // namespace dverg::dwarf
