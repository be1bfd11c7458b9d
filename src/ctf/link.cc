#include "ctf/link.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/format.h"
#include "base/hash_map.h"
#include "ctf/lower.h"
#include "types/merge.h"

namespace dverg::ctf {
namespace {

using types::Graph;
using types::Kind;
using types::Member;
using types::Node;
using types::Symbol;

template <typename Visit>
void for_each_use(const Graph& graph, const Visit& visit) {
  for (TypeId id = 1; id < graph.nodes.size(); ++id)
    for_each_reference(graph[id], graph.members_of(id), [&](TypeId used) { visit(id, used); });
}

// Marks each type that leads to a marked one.
void mark_users(const Graph& graph, std::vector<bool>& marked) {
  std::vector<std::size_t> starts(graph.nodes.size() + 1);
  for_each_use(graph, [&](TypeId, TypeId used) { ++starts[used]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<TypeId> users(starts.back());
  for_each_use(graph, [&](TypeId user, TypeId used) { users[--starts[used]] = user; });

  std::vector<TypeId> pending;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    if (marked[id]) pending.push_back(id);
  }
  while (!pending.empty()) {
    const TypeId id = pending.back();
    pending.pop_back();
    for (std::size_t at = starts[id]; at < starts[id + 1]; ++at) {
      if (!marked[users[at]]) pending.push_back(users[at]);
      marked[users[at]] = true;
    }
  }
}

std::vector<bool> find_conflicts(const Graph& graph) {
  std::vector<bool> conflicts(graph.nodes.size());
  HashMap<std::pair<std::uint32_t, unsigned>, TypeId> definitions;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph[id];
    if (node.name.empty() || node.kind == Kind::forward) continue;
    const auto [first, is_new] = definitions.try_emplace({node.name.id(), name_space_of(node)}, id);
    if (!is_new) conflicts[first->second] = conflicts[id] = true;
  }
  mark_users(graph, conflicts);
  return conflicts;
}

// Deals the types and symbols of one graph out to a parent and its children.
class Splitter {
 public:
  explicit Splitter(const Graph& whole)
      : whole_(&whole), conflicts_(find_conflicts(whole)), ids_(whole.nodes.size()) {
    for (const Symbol& symbol : whole.symbols) {
      const auto known = shared_symbols_.try_emplace(key_of(symbol), symbol.type).first;
      if (known->second != symbol.type || conflicts_[symbol.type]) known->second = no_type;
    }
  }

  std::shared_ptr<Graph> make_parent() {
    std::vector<TypeId> shared;
    for (TypeId id = 1; id < conflicts_.size(); ++id) {
      if (!conflicts_[id]) shared.push_back(id);
    }
    return make(shared, whole_->symbols, false);
  }

  // After the parent.
  std::shared_ptr<Graph> make_child(std::span<const TypeId> roots,
                                    std::span<const Symbol> symbols) {
    std::vector<TypeId> own;
    std::vector<bool> seen(conflicts_.size());
    const auto reach = [&](TypeId id) {
      if (conflicts_[id] && !seen[id]) own.push_back(id);
      seen[id] = true;
    };
    std::ranges::for_each(roots, reach);
    for (const Symbol& symbol : symbols) reach(symbol.type);
    for (std::size_t next = 0; next != own.size();) {
      const TypeId id = own[next++];
      for_each_reference((*whole_)[id], whole_->members_of(id), reach);
    }
    return make(own, symbols, true);
  }

 private:
  using SymbolKey = std::pair<std::uint32_t, Symbol::Kind>;
  static SymbolKey key_of(const Symbol& symbol) { return {symbol.name.id(), symbol.kind}; }

  std::shared_ptr<Graph> make(std::span<const TypeId> own, std::span<const Symbol> symbols,
                              bool is_child) {
    auto graph = std::make_shared<Graph>(
        Graph{.names = whole_->names, .model = whole_->model, .is_child = is_child});
    for (std::size_t i = 0; i < own.size(); ++i) ids_[own[i]] = graph->id_at(i + 1);
    std::vector<Member> members;
    for (const TypeId id : own) {
      Node node = (*whole_)[id];
      members.assign(whole_->members_of(id).begin(), whole_->members_of(id).end());
      for_each_reference(node, std::span(members), [&](TypeId& used) { used = ids_[used]; });
      graph->add(node, members);
    }
    for (Symbol symbol : symbols) {
      if ((shared_symbols_.at(key_of(symbol)) == no_type) != is_child) continue;
      symbol.type = ids_[symbol.type];
      graph->symbols.push_back(symbol);
    }
    return graph;
  }

  const Graph* whole_;
  std::vector<bool> conflicts_;
  std::vector<TypeId> ids_;                    // in the parent, or in the latest child
  HashMap<SymbolKey, TypeId> shared_symbols_;  // `no_type` for those of children
};

std::string unused_name(const std::string& wanted, std::set<std::string>& used) {
  std::string name = wanted;
  for (unsigned number = 2; !used.insert(name).second; ++number)
    name = format("{}#{}", wanted, number);
  return name;
}

}  // namespace

std::vector<Dictionary> link(std::span<const LinkInput> inputs, types::LoweringReport& report) {
  if (inputs.size() == 1) {
    const auto graph = std::make_shared<Graph>(lower(*inputs.front().graph, report).graph);
    make_names_unique(*graph, report);
    return {{std::string(default_name), graph}};
  }

  std::vector<const Graph*> graphs(inputs.size());
  std::ranges::transform(inputs, graphs.begin(), &LinkInput::graph);
  types::Merged merged = types::merge(graphs);
  const types::Lowering::Result lowered = lower(merged.graph, report);
  Splitter splitter(lowered.graph);
  const std::shared_ptr parent = splitter.make_parent();
  make_names_unique(*parent, report);

  std::vector<Dictionary> dictionaries{{std::string(default_name), parent}};
  std::set<std::string> names{std::string(default_name)};
  std::span symbols(lowered.graph.symbols);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (TypeId& id : merged.ids[i]) id = lowered.ids[id];
    const std::size_t symbol_count = graphs[i]->symbols.size();
    const std::shared_ptr child = splitter.make_child(merged.ids[i], symbols.first(symbol_count));
    symbols = symbols.subspan(symbol_count);
    make_names_unique(*child, report);
    if (child->nodes.size() == 1 && child->symbols.empty()) continue;
    child->parent = parent;
    child->parent_name = default_name;
    child->unit_name = unused_name(inputs[i].name, names);
    dictionaries.push_back({child->unit_name, child});
  }
  return dictionaries;
}

}  // namespace dverg::ctf
