// Reads one dictionary.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/cursor.h"
#include "ctf/format.h"
#include "elf/file.h"
#include "types/graph.h"

namespace dverg::ctf {

// Empty unless the bytes start as a dictionary does.
std::optional<std::endian> order_of_dictionary(Bytes bytes);

// A dictionary whose header is checked and whose body is inflated. Offsets in errors count as if it
// had been stored that way.
class StoredDictionary {
 public:
  // It starts at `offset`, and takes at most `length` bytes. `file` is null for a raw one.
  // What it inflates to is taken from `room`.
  StoredDictionary(const Region& container, std::uint64_t offset, std::uint64_t length,
                   const elf::File* file, std::uint64_t& room);

  // In the container.
  std::uint64_t end() const { return end_; }
  // Empty unless it is a child.
  std::string_view parent_name() const { return string(parent_name_, header_place(8)); }

  // Without a `pointer_size`, that is inferred.
  std::shared_ptr<const types::Graph> decode(std::shared_ptr<const types::Graph> parent,
                                             std::optional<std::uint8_t> pointer_size) const;

 private:
  class Decoder;

  // A place in the body.
  struct Place {
    std::uint64_t offset;
  };
  static Place header_place(std::uint64_t offset) { return {offset - header_size}; }

  void read_header(Cursor header);
  void find_symbol_table();
  std::string_view string(std::uint32_t reference, Place place) const;
  [[noreturn]] void fail(Place place, std::string_view cause,
                         ErrorCode code = ErrorCode::malformed) const;

  const Region* container_;
  const elf::File* file_;
  std::uint64_t start_;
  std::uint64_t end_ = 0;
  std::endian order_ = std::endian::native;
  std::uint8_t flags_ = 0;
  std::uint32_t parent_name_ = 0;
  std::uint32_t unit_name_ = 0;
  std::array<std::uint64_t, part::count + 1> bounds_{};
  std::unique_ptr<std::string> inflated_;
  Bytes body_;
  const elf::Section* symbol_table_ = nullptr;
  std::string_view external_strings_;
};

}  // namespace dverg::ctf
