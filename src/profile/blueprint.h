// A sampled type, described so that it outlives the unit that it was read from.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "access/shapes.h"
#include "dverg/fields.h"
#include "types/layout_order.h"

namespace dverg::profile {

// Bytes of an object that an instruction touches.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_indexed = false;  // and any other element of the array that they lie in
};

// Equal for the copies of one type in all units and modules, and for no other type of its name.
std::string identity_of(access::Shapes& shapes, access::ShapeId shape);

class Blueprint {
 public:
  // Throws `Error` if the type nests beyond the limits.
  Blueprint(access::Shapes& shapes, access::ShapeId record);

  const Layout& layout() const { return layout_; }

  // Sets the type's `order` if another puts these in fewer cache lines, or else perhaps `obstacle`.
  void suggest_order(std::span<const Extent> hot, std::uint64_t cache_line, TypeHeat& type) const;

 private:
  struct Member {
    std::string name;
    std::string declaration;
    BitRange bits;
    std::uint64_t alignment = 1;
    bool is_record = false;
  };
  class Planner;

  Layout layout_;
  std::vector<Member> members_;  // in the order of the source
  std::optional<types::FieldOrder> order_;
};

}  // namespace dverg::profile
