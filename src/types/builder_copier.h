// Copies types from one builder into another.
//
// A type with a root name, and any struct, union or enum, is matched as a whole: against the type
// of that name, or the types that look alike. If it has no match it gets its id at once and its
// references later, which cuts every cycle that C allows. The other kinds are copied from the
// inside out, and found by the ids that they refer to. Nothing recurses, as chains may be of any
// length.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "types/builder.h"

namespace dverg::types {

class Copier {
 public:
  explicit Copier(Builder& into) : into_(&into) {}

  TypeId copy(Builder& source, TypeId id);

 private:
  // What became of one builder's own types, by index. It holds while neither side changes them.
  struct Memory {
    std::uint64_t revision = 0;
    std::vector<TypeId> ids;
  };
  // Types with the same hash form a list, the newest first.
  struct Lookalike {
    std::uint64_t hash;
    TypeId id;
    std::uint32_t next;  // 1 more than its index
  };
  // Two types that must be equal, and how the comparison came to them.
  struct Pair {
    TypeId from;
    TypeId to;
    std::uint32_t outer = 0;  // index of the pair that refers to them
    Name member{};
  };

  // builder_copier.cc
  void prepare(Builder& source);
  TypeId copy_all(TypeId id);
  void undo(const Builder::Mark& start, std::size_t lookalike_count);
  TypeId* memory_of(TypeId id);
  TypeId mapped(TypeId id);
  void remember(TypeId from, TypeId to);
  TypeId map(TypeId id);
  TypeId map_root(TypeId id);
  TypeId map_by_shape(TypeId id);
  TypeId map_by_references(TypeId id);
  void fill(TypeId from, TypeId to);
  void index_new_types();
  void index(TypeId id, std::uint64_t hash);
  std::uint32_t first_lookalike(std::uint64_t hash) const;

  // builder_comparison.cc
  static bool same_outline(const Node& left, const Node& right);
  static bool is_named(const Builder& builder, TypeId id);
  bool equal(TypeId from, TypeId to);
  bool compare(std::uint32_t pair);
  bool compare_parts(std::uint32_t pair);
  bool differ(std::uint32_t pair, Name member, std::string how);
  [[noreturn]] void refuse_conflict() const;

  Builder* into_;
  std::uint64_t revision_ = 0;  // of `into_` and its parent, when the rest was right
  std::map<std::weak_ptr<Builder>, Memory, std::owner_less<>> memories_;
  HashMap<std::uint64_t, std::uint32_t> first_lookalikes_;
  std::vector<Lookalike> lookalikes_;
  std::array<std::size_t, 2> indexed_{1, 1};  // how many nodes: its own, and its parent's

  // Of the call in progress.
  Builder* source_ = nullptr;
  std::array<Memory*, 2> source_memories_{};  // its own, and its parent's; null for shared types
  std::vector<TypeId> remembered_;
  std::vector<TypeId> wanted_;
  std::vector<std::pair<TypeId, TypeId>> unfilled_;
  std::vector<TypeId> filled_;
  std::vector<TypeId> path_;
  std::vector<Member> parts_;
  std::vector<Pair> pairs_;
  HashSet<std::pair<TypeId, TypeId>> assumed_;
  Pair difference_{};
  std::string how_it_differs_;
};

}  // namespace dverg::types
