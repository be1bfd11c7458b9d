// Lays a struct's fields out in another order, as the compiler would.
//
// The debug info does not say all that decides a layout: packing, unnamed bit-fields and
// [[no_unique_address]] leave no entry. So the rules are first tried on the present order, and a
// struct whose offsets they do not reproduce is left alone. Where an alignment is in doubt, the
// largest possible one is taken, which can only overstate the new size.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "types/layout_space.h"

namespace dverg::types {

struct Arrangement {
  std::vector<Member> members{};  // all of them, in their new order and at their new offsets
  std::uint64_t size = 0;
};

// It may outlive the graph, but for the names in its arrangements.
class FieldOrder {
 public:
  FieldOrder(Spaces& spaces, TypeId record);

  // Why the fields cannot be moved, or empty if they can. The other calls need that.
  std::string_view obstacle() const { return obstacle_; }
  // The members that may move, as indexes. Bases, the vtable pointer and a flexible array do not.
  std::vector<std::size_t> movable() const;
  // `order` is a permutation of `movable()`.
  Arrangement arrange(std::span<const std::size_t> order) const;
  // The smallest that was found, which may be the present one.
  Arrangement smallest() const;

 private:
  struct Field {
    std::uint64_t bits = 0;
    std::uint64_t alignment = 8;  // in bits
    std::uint64_t unit = 0;       // the bits of a bit-field's type

    std::uint64_t place_from(std::uint64_t offset) const;
  };

  std::string_view prepare(Spaces& spaces, TypeId record);
  std::vector<std::size_t> fill_gaps(std::vector<std::size_t> waiting) const;

  std::vector<Member> members_;
  std::vector<Field> fields_;  // by index of member
  std::size_t first_movable_ = 0;
  std::size_t end_movable_ = 0;
  std::uint64_t start_ = 0;      // the bit from which fields are placed
  std::uint64_t alignment_ = 8;  // in bits
  std::string_view obstacle_;
};

// For a struct or a typedef of one. All but where it is declared.
Reordering suggest_order(Spaces& spaces, TypeId id);

}  // namespace dverg::types
