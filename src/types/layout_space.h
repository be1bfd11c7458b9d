// Which bits of a struct its members take, and which nothing does.
//
// A member may take less than its type's size. An empty base takes nothing, C++ places later
// members in the tail padding of a base or a [[no_unique_address]] member, and a base leaves its
// virtual bases to the most derived class. No format records any of that, so it is read from how
// the members overlap.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "dverg/layout.h"
#include "types/graph.h"
#include "types/measure.h"

namespace dverg::types {

constexpr bool is_variant(Role role) {
  return role == Role::variant || role == Role::default_variant;
}

// gcc calls it "_vptr.Class", and clang "_vptr$Class".
inline bool is_vtable_pointer(const Member& member) {
  return member.name.view().starts_with("_vptr.") || member.name.view().starts_with("_vptr$");
}

// Of a bit-field or its type. Empty if that is incomplete or absurdly large.
std::optional<std::uint64_t> bits_of(const Graph& graph, const Member& member);
// Past arrays as well as aliases.
TypeId element_of(const Graph& graph, TypeId id);

struct Space {
  // What each member takes, by index. Empty if that is not known.
  std::vector<std::optional<std::uint64_t>> member_bits;
  std::vector<BitRange> holes;
  std::vector<BitRange> opaque;
  std::uint64_t padding_bits = 0;
  bool has_niche = false;
  bool opaque_is_virtual_bases = false;

  std::uint64_t hole_bits() const;
};

// For one thread.
class Spaces {
 public:
  // What a type means to those that hold it.
  struct Summary {
    std::uint64_t data_bits = 0;  // up to the last byte of its last member; 0 if it is empty
    bool has_virtual_bases = false;
    bool has_incomplete_base = false;
    bool is_irregular = false;  // its alignment is a guess
  };

  // In a graph that `is_lowered` to C, bases are fields and virtual bases are missing. So there any
  // class with a vtable pointer is taken to have some.
  Spaces(const Graph& graph, bool is_lowered)
      : graph_(&graph), alignments_(graph), is_lowered_(is_lowered) {}

  const Graph& graph() const { return *graph_; }
  Alignments& alignments() { return alignments_; }

  bool is_lowered() const { return is_lowered_; }
  bool is_base(const Member& member) const;  // but not a virtual one

  Space of(TypeId record);
  Summary summary(TypeId record) { return summary(record, 0); }
  AlignmentBasis alignment_basis(TypeId id) { return alignment_basis(id, 0); }

 private:
  Summary summary(TypeId record, unsigned depth);
  AlignmentBasis alignment_basis(TypeId id, unsigned depth);
  std::optional<std::uint64_t> data_bits(const Member& member, unsigned depth);
  std::uint64_t bits_within(TypeId record, std::uint64_t limit);
  std::vector<BitRange> data_ranges(TypeId record, Space& space);

  const Graph* graph_;
  Alignments alignments_;
  bool is_lowered_;
  HashMap<TypeId, Summary> summaries_;
};

}  // namespace dverg::types
