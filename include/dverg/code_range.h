// A run of a file's addresses.
//
// Ownership: it borrows nothing.
// Threads: it is a plain value.
#pragma once

#include <cstdint>

namespace dverg {

struct CodeRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive

  bool operator==(const CodeRange&) const = default;
};

}  // namespace dverg
