// An entry starts with a code. That selects an abbreviation, which lists the entry's attributes
// and their forms. Most entries are of no interest to a given question, so each abbreviation is
// also compiled to a skip program: its attributes of variable size, with the fixed runs between
// them summed up. For most, that leaves a single addition.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/arena.h"
#include "dwarf/form.h"

namespace dverg::dwarf {

struct Abbreviation {
  const AttributeSpec* specs = nullptr;  // the attributes, then the skip program
  std::uint32_t code = 0;
  std::uint16_t attribute_count = 0;
  std::uint16_t step_count = 0;
  std::uint16_t tail_size = 0;  // to skip after the last step
  Tag tag{};
  bool has_children = false;
  bool has_code = false;  // low_pc or ranges
  bool is_declaration = false;
  bool has_signature = false;
  bool has_sibling = false;
  bool ends_with_sibling = false;  // as a ref4, which is where GCC puts it

  std::span<const AttributeSpec> attributes() const { return {specs, attribute_count}; }
  std::span<const AttributeSpec> skip_program() const {
    return {specs + attribute_count, step_count};
  }
};

class AbbreviationTable {
 public:
  // Now and then it tells `progress` the offset that it has reached.
  AbbreviationTable(Cursor data, Encoding encoding, Arena& arena,
                    const std::function<void(std::uint64_t)>& progress);

  // Null if there is no such code.
  const Abbreviation* find(std::uint64_t code) const {
    if (code - 1 < numbered_in_order_) [[likely]]
      return &by_code_[code - 1];
    return search(code);
  }
  const std::int64_t* constants() const { return constants_; }

 private:
  const Abbreviation* search(std::uint64_t code) const;

  std::span<const Abbreviation> by_code_;
  std::size_t numbered_in_order_ = 0;  // how many have the codes 1, 2, 3, ...
  const std::int64_t* constants_ = nullptr;
};

}  // namespace dverg::dwarf
