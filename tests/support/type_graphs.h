// Declares type graphs as code.
#pragma once

#include <string_view>
#include <vector>

#include "types/graph.h"

namespace dverg::test {

struct GraphMaker {
  using Kind = types::Kind;

  types::Name name(std::string_view text) const { return graph.names->intern(text); }

  TypeId integer(std::string_view text, std::uint16_t size) {
    return graph.add({.name = name(text),
                      .size = size,
                      .bit_size = static_cast<std::uint16_t>(8 * size),
                      .kind = Kind::integer});
  }
  TypeId derived(Kind kind, TypeId target, std::string_view text = {}) {
    return graph.add({.name = name(text), .target = target, .kind = kind});
  }
  TypeId pointer(TypeId target) { return derived(Kind::pointer, target); }
  TypeId array(TypeId element, std::uint64_t count) {
    return graph.add({.size = count, .target = element, .kind = Kind::array});
  }
  TypeId forward(std::string_view text) {
    return graph.add({.name = name(text), .kind = Kind::forward, .declares = Kind::struct_});
  }
  types::Member field(std::string_view text, TypeId type, std::uint64_t offset = 0) const {
    return {name(text), 8 * offset, type};
  }
  TypeId record(std::string_view text, std::uint64_t size,
                const std::vector<types::Member>& members) {
    return graph.add({.name = name(text), .size = size, .kind = Kind::struct_}, members);
  }

  types::Graph graph;
};

inline std::vector<TypeId> types_named(const types::Graph& graph, std::string_view name,
                                       types::Kind kind = types::Kind::struct_) {
  std::vector<TypeId> found;
  for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
    const types::Node& node = graph.nodes[index];
    if (node.kind == kind && node.name.view() == name) found.push_back(graph.id_at(index));
  }
  return found;
}

}  // namespace dverg::test
