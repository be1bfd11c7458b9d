#pragma once

#include <cstdint>
#include <thread>

#include "dwarf/file.h"

namespace dverg::dwarf {

// While it lives, another thread inflates a compressed .debug_info up to an offset. That is the
// longest step of most jobs and cannot be split, so it must never wait. Meanwhile the constructor
// inflates the other sections that look-ups need, and the job then reads units as they are ready.
class ReadAhead {
 public:
  ReadAhead(const File& file, std::uint64_t offset);

 private:
  std::jthread thread_;
};

}  // namespace dverg::dwarf
