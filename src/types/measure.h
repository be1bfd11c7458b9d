// Sizes and alignments. What a format does not state is derived by the rules of the C ABI.
#pragma once

#include <cstdint>
#include <optional>

#include "base/hash_map.h"
#include "types/graph.h"

namespace dverg::types {

constexpr bool is_alias(Kind kind) {
  return kind == Kind::typedef_ || kind == Kind::type_tag || is_qualifier(kind);
}

// To a power of two.
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) & -unit;
}

// Past typedefs, qualifiers and type tags. `no_type` if they form a cycle.
TypeId resolve(const Graph& graph, TypeId id);

// In bytes. Empty for void, functions, forwards, placeholders and arrays of those, and past 2^64.
std::optional<std::uint64_t> size_of(const Graph& graph, TypeId id);
// The same, but none for an array of no stated length, which as a member takes no room.
std::optional<std::uint64_t> size_by_itself(const Graph& graph, TypeId id);

// Remembers the alignments of structs, so make a new one after changing any. For one thread.
class Alignments {
 public:
  explicit Alignments(const Graph& graph) : graph_(&graph) {}

  // In bytes; empty if the type is incomplete. No format says that a struct is packed, so that is
  // inferred: a struct gets the largest alignment that its members ask for and that its offsets and
  // size allow. One that is packed without any sign of it comes out as if it were not.
  std::optional<std::uint64_t> of(TypeId id) { return of(id, 0); }
  // What the member asks for, whether or not its struct grants that.
  std::optional<std::uint64_t> of(const Member& member) { return of(member, 0); }
  // Whether a member is misaligned, or the size is no multiple of what the members ask for.
  bool is_packed(TypeId record) { return measure(record, 0).is_packed; }

 private:
  struct Record {
    std::uint64_t alignment = 1;
    bool is_packed = false;
  };

  std::optional<std::uint64_t> of(TypeId id, unsigned depth);
  std::optional<std::uint64_t> of(const Member& member, unsigned depth);
  std::uint64_t of_scalar(std::uint64_t size) const;
  Record measure(TypeId record, unsigned depth);

  const Graph* graph_;
  HashMap<TypeId, Record> records_;
};

}  // namespace dverg::types
