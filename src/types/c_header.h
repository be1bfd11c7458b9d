// Writes a graph as a C header that gcc and clang compile with the same sizes and offsets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "types/graph.h"

namespace dverg::types {

struct CHeader {
  struct Lowered {
    std::string_view what;  // static text: "references became pointers"
    std::uint64_t count = 0;
  };

  std::string text;
  // What C cannot say, in a fixed order. No count is 0.
  std::vector<Lowered> lowered;
};

// The graph is plain: no parent and no slices. Any such graph gives a header that compiles. A
// kernel's has the include guard that BPF programs expect.
CHeader write_c_header(const Graph& graph);

}  // namespace dverg::types
