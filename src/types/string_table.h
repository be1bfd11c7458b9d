// The strings of a CTF or BTF file: each once, ended by a NUL, and the empty one at offset 0.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "dverg/error.h"
#include "types/name.h"

namespace dverg::types {

class StringTable {
 public:
  // Adding throws `Error` if the table would pass `most_bytes`.
  StringTable(const NamePool& pool, std::uint32_t most_bytes)
      : offsets_(pool.size() + 1), most_bytes_(most_bytes) {
    bytes_.add('\0');
  }

  // The name was in the pool when the table was made.
  std::uint32_t add(Name name) {
    if (name.empty()) return 0;
    std::uint32_t& offset = offsets_.at(name.id());
    if (offset == 0) offset = append(name.view());
    return offset;
  }
  // Does not look for an earlier copy.
  std::uint32_t append(std::string_view text) {
    if (text.empty()) return 0;
    const std::size_t offset = bytes_.size();
    if (text.size() >= most_bytes_ - offset) {
      throw Error(ErrorCode::limit, "the names do not fit into the format's string table");
    }
    bytes_.add(text).add('\0');
    return static_cast<std::uint32_t>(offset);
  }

  std::string_view bytes() const { return bytes_.view(); }

 private:
  Text bytes_;
  std::vector<std::uint32_t> offsets_;  // by the id of a name
  std::uint32_t most_bytes_;
};

}  // namespace dverg::types
