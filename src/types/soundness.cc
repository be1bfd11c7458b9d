#include "types/soundness.h"

#include <limits>

#include "base/format.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

// Empty if there is none.
std::string flaw_in_size(const Graph& graph, TypeId id) {
  constexpr std::uint64_t widest_number = 8192;  // holds the most bits that a node can state
  const Node& node = graph[id];
  if (node.kind == Kind::integer || node.kind == Kind::floating) {
    if (node.size <= widest_number && node.bit_size <= 8 * node.size) return {};
    return format("has {} bits in {} bytes", node.bit_size, node.size);
  }
  if ((node.kind == Kind::enum_ && node.size > 16) ||
      node.size > std::numeric_limits<std::int64_t>::max()) {
    return format("has the impossible size {}", node.size);
  }
  if (node.kind == Kind::array && !size_of(graph, id) && size_of(graph, node.target)) {
    return "is an array of more than 2^64 bytes";
  }
  // A struct of variable length has the size 0.
  if (!is_record(node.kind) || node.size == 0) return {};
  for (const Member& member : graph.members_of(id)) {
    if (member.bit_offset() / 8 > node.size) {
      return format("has {} bytes, and a member at byte {}", node.size, member.bit_offset() / 8);
    }
  }
  return {};
}

// A type on a cycle of those whose references are `followed`, or `no_type`.
template <typename Followed>
TypeId find_cycle(const Graph& graph, const Followed& followed) {
  enum class State : std::uint8_t { unseen, open, done };
  struct Step {
    TypeId id;
    bool is_leaving;
  };
  std::vector<State> states(graph.nodes.size());
  std::vector<Step> steps;
  for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
    for (steps.push_back({graph.id_at(index), false}); !steps.empty();) {
      const auto [id, is_leaving] = steps.back();
      steps.pop_back();
      State& state = states[id & ~Graph::child_bit];
      if (is_leaving || !followed(graph[id].kind)) state = State::done;
      if (state == State::open) return id;
      if (state == State::done) continue;
      state = State::open;
      steps.push_back({id, true});
      for_each_reference(graph[id], graph.members_of(id), [&](TypeId used) {
        if (graph.owns(used)) steps.push_back({used, false});
      });
    }
  }
  return no_type;
}

}  // namespace

std::optional<Flaw> find_flaw(const Graph& graph) {
  for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
    const TypeId id = graph.id_at(index);
    TypeId missing = no_type;
    for_each_reference(graph[id], graph.members_of(id), [&](TypeId used) {
      if (!graph.has(used) || used == Graph::child_bit) missing = used;
    });
    if (missing != no_type)
      return Flaw{id, format("refers to {:#x}, which does not exist", missing)};
  }
  if (const TypeId id = find_cycle(graph, [](Kind kind) { return !is_record(kind); })) {
    return Flaw{id, "refers to itself"};
  }
  const auto holds_by_value = [](Kind kind) {
    return is_record(kind) || is_alias(kind) || kind == Kind::array || kind == Kind::slice;
  };
  if (const TypeId id = find_cycle(graph, holds_by_value)) return Flaw{id, "holds itself"};
  for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
    std::string cause = flaw_in_size(graph, graph.id_at(index));
    if (!cause.empty()) return Flaw{graph.id_at(index), std::move(cause)};
  }
  return std::nullopt;
}

}  // namespace dverg::types
