// Rewrites a graph in the terms of C, which is all that CTF and BTF know. Sizes and offsets stay
// true, and whatever is changed or left out is counted. Each format adds its own steps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "types/graph.h"

namespace dverg::types {

// How often each thing happened, by static text such as "references became pointers".
using LoweringReport = std::map<std::string_view, std::uint64_t>;

class Lowering {
 public:
  // The graph is plain. The result shares its pool of names, and adds to that.
  Lowering(const Graph& graph, LoweringReport& report);

  // Afterwards there are no references, member pointers, `_Atomic`, vectors, stated alignments or
  // arrays of 2^32 elements, and every member of a struct is a field.
  void lower_to_c();

  // For a format's own steps. Adding a type invalidates references into the graph.
  Graph& graph() { return graph_; }
  std::span<Member> members_of(TypeId id) {
    return std::span(graph_.members).subspan(graph_[id].first_member, graph_[id].member_count);
  }
  Name name(std::string_view text) const { return graph_.names->intern(text); }
  void count(std::string_view what, std::uint64_t times = 1) {
    if (times != 0) (*report_)[what] += times;
  }
  // Returns how many there were. The type's annotations go too.
  template <typename Unwanted>
  std::size_t remove_members(TypeId id, const Unwanted& unwanted) {
    const std::size_t removed = std::ranges::remove_if(members_of(id), unwanted).size();
    if (removed != 0) graph_.nodes[id].annotation_count = 0;
    graph_.nodes[id].member_count -= static_cast<std::uint32_t>(removed);
    return removed;
  }
  // `finish` removes the type, and has its users use the other.
  void replace(TypeId id, TypeId other);
  // The graph's own of this name, size and sign, or else a new one.
  TypeId integer(std::string_view text, std::uint8_t size, bool is_signed);

  struct Result {
    Graph graph;
    std::vector<TypeId> ids;  // what became of each type
  };
  Result finish() &&;

 private:
  void lower_pointer(TypeId id);
  void lower_array(TypeId id);
  void lower_record(TypeId id);
  void gather_variants(TypeId id);
  void make_opaque(TypeId id, std::uint64_t size);
  TypeId method_pointer();

  Graph graph_;
  LoweringReport* report_;
  std::vector<TypeId> replacements_;
  std::vector<TypeId> integers_;
  TypeId method_pointer_ = no_type;
};

}  // namespace dverg::types
