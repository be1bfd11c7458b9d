#include "types/builder_copier.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <tuple>

#include "base/limits.h"

namespace dverg::types {
namespace {

// Marks a type whose references are being copied. No id is this large.
constexpr TypeId in_progress = ~TypeId{0};

template <typename... Values>
std::uint64_t hash_of(const Values&... values) {
  return absl::Hash<std::tuple<const Values&...>>()(std::tie(values...));
}

absl::string_view text_of(Name name) { return {name.view().data(), name.view().size()}; }

// The same for equal types of any two graphs, as it holds no ids.
std::uint64_t hash_shape(const Graph& graph, TypeId id) {
  const Node& node = graph[id];
  std::uint64_t hash = hash_of(node.kind, node.size, text_of(node.name));
  for (const Member& member : graph.members_of(id)) {
    const Member field = unsliced(graph, member);
    TypeId leaf = field.type;
    for (int step = 0; step < 4 && graph[leaf].name.empty(); ++step) leaf = graph[leaf].target;
    const Name leaf_name = graph[leaf].kind == Kind::function ? Name() : graph[leaf].name;
    hash += hash_of(text_of(field.name), field.value, text_of(leaf_name));  // in any order
  }
  return hash;
}

std::uint64_t hash_references(const Node& node, std::span<const Member> parts) {
  std::uint64_t hash =
      hash_of(node.kind, node.kind == Kind::slice ? 0 : node.size, node.target, node.bit_size,
              text_of(node.kind == Kind::function ? Name() : node.name));
  for (const Member& part : parts) hash = hash_of(hash, part.type);
  return hash;
}

}  // namespace

TypeId Copier::copy(Builder& source, TypeId id) {
  prepare(source);
  if (const TypeId known = mapped(id); known != no_type || id == no_type) return known;
  index_new_types();
  const std::size_t lookalike_count = lookalikes_.size();
  const Builder::Mark start = into_->marks_.emplace_back(into_->mark());
  try {
    const TypeId result = copy_all(id);
    into_->marks_.pop_back();
    return result;
  } catch (...) {
    undo(start, lookalike_count);
    throw;
  }
}

void Copier::prepare(Builder& source) {
  const std::uint64_t revision =
      into_->revision_ + (into_->parent_ ? into_->parent_->revision_ : 0);
  if (revision != revision_) {
    *this = Copier(*into_);
    revision_ = revision;
  }
  source_ = &source;
  remembered_.clear();
  const std::array owners{&source, source.parent_.get()};
  for (std::size_t side = 0; side < owners.size(); ++side) {
    Builder* owner = owners[side];
    source_memories_[side] = nullptr;
    if (owner == nullptr || owner == into_ || owner == into_->parent_.get()) continue;
    const auto [place, is_new] = memories_.try_emplace(owner->weak_from_this());
    if (is_new && std::has_single_bit(memories_.size()))
      std::erase_if(memories_, [](const auto& each) { return each.first.expired(); });
    Memory& memory = place->second;
    const std::uint64_t now = owner->revision_ + (owner->parent_ ? owner->parent_->revision_ : 0);
    if (std::exchange(memory.revision, now) != now) memory.ids.clear();
    memory.ids.resize(owner->graph_.nodes.size());
    source_memories_[side] = &memory;
  }
}

TypeId Copier::copy_all(TypeId id) {
  filled_.clear();
  const TypeId result = map(id);
  while (!wanted_.empty() || !unfilled_.empty()) {
    if (wanted_.empty()) {
      const auto [from, to] = unfilled_.back();
      unfilled_.pop_back();
      fill(from, to);
    } else {
      const TypeId next = wanted_.back();
      wanted_.pop_back();
      map(next);
    }
  }
  for (const TypeId done : filled_) {
    into_->pin_members(done);
    if (!is_root(into_->graph_[done])) index(done, hash_shape(into_->graph_, done));
  }
  indexed_[0] = into_->graph_.nodes.size();
  return result;
}

void Copier::undo(const Builder::Mark& start, std::size_t lookalike_count) {
  for (const TypeId id : remembered_) *memory_of(id) = no_type;
  for (; lookalikes_.size() > lookalike_count; lookalikes_.pop_back())
    first_lookalikes_[lookalikes_.back().hash] = lookalikes_.back().next;
  wanted_.clear();
  unfilled_.clear();
  path_.clear();
  into_->restore(start);
  into_->marks_.pop_back();
}

// Null if both dictionaries share the type.
TypeId* Copier::memory_of(TypeId id) {
  Memory* memory = source_memories_[source_->graph_.owns(id) ? 0 : 1];
  return memory == nullptr ? nullptr : &memory->ids[Builder::index_of(id)];
}

TypeId Copier::mapped(TypeId id) {
  const TypeId* known = memory_of(id);
  return known == nullptr ? id : *known;
}

void Copier::remember(TypeId from, TypeId to) {
  *memory_of(from) = to;
  remembered_.push_back(from);
  source_->state(from).links.was_compared = true;
  if (to != in_progress) into_->state(to).links.was_compared = true;
}

TypeId Copier::map(TypeId id) {
  const Graph& graph = source_->graph_;
  for (path_.push_back(id); !path_.empty();) {
    const TypeId next = path_.back();
    const TypeId known = mapped(next);
    const Node& node = graph[next];
    if (known == in_progress) {
      remember(next, map_by_references(next));
    } else if (known == no_type && next != no_type) {
      if (!is_root(node) && !has_tag(node.kind)) {
        remember(next, in_progress);
        for_each_reference(node, graph.members_of(next), [&](TypeId used) {
          if (mapped(used) == in_progress) refuse(Refusal::cycle, "type {:#x} holds itself", used);
          if (mapped(used) == no_type) path_.push_back(used);
        });
        continue;
      }
      remember(next, is_root(node) ? map_root(next) : map_by_shape(next));
    }
    path_.pop_back();
  }
  return mapped(id);
}

TypeId Copier::map_root(TypeId id) {
  Node node = source_->graph_[id];
  const NameSpace space = space_of(tag_or_kind(node));
  node.name = into_->graph_.names->intern(node.name.view());
  TypeId to = into_->own_entry(space, node.name);
  if (to == no_type && into_->parent_) to = into_->parent_->find(space, node.name.view());
  if (to != no_type && node.kind == Kind::forward) return to;

  // In a child, a name may stand both for its own type and, by id, for another of the parent's.
  if (node.kind != Kind::forward && !is_named(*source_, id)) return map_by_shape(id);
  if (to != no_type && into_->graph_[to].kind != Kind::forward) {
    if (!equal(id, to)) refuse_conflict();
    return to;
  }
  node.target = node.second = no_type;
  node.annotation_count = node.member_count = node.first_member = 0;
  if (to != no_type && into_->graph_.owns(to)) {
    // What was copied to the forward stays right.
    into_->state(to).links.was_compared = false;
    into_->change(to) = node;
    into_->state(to).growth = {};
  } else {
    to = into_->append(node);
  }
  if (node.kind != Kind::forward) unfilled_.emplace_back(id, to);
  return to;
}

TypeId Copier::map_by_shape(TypeId id) {
  std::size_t tried = 0;
  for (std::uint32_t at = first_lookalike(hash_shape(source_->graph_, id));
       at != 0 && tried++ < limits::type_versions; at = lookalikes_[at - 1].next) {
    if (equal(id, lookalikes_[at - 1].id)) return lookalikes_[at - 1].id;
  }
  Node node = source_->graph_[id];
  node.name = into_->graph_.names->intern(node.name.view());
  node.is_hidden = node.is_hidden || !node.name.empty();
  node.target = node.second = no_type;
  node.annotation_count = 0;
  return unfilled_.emplace_back(id, into_->append(node)).second;
}

TypeId Copier::map_by_references(TypeId id) {
  const Graph& graph = into_->graph_;
  Node node = source_->graph_[id];
  const std::span parts = source_->graph_.members_of(id);
  parts_.assign(parts.begin(), parts.end());
  for_each_reference(node, std::span(parts_), [&](TypeId& used) { used = mapped(used); });
  node.name = graph.names->intern(node.name.view());
  node.annotation_count = 0;
  for (Member& part : parts_) part.name = {};
  if (is_derived(node)) {
    const TypeId known = into_->first_derived(node.target, node.kind);
    return known != no_type ? known : into_->append(node);
  }
  const std::uint64_t hash = hash_references(node, parts_);
  for (std::uint32_t at = first_lookalike(hash); at != 0; at = lookalikes_[at - 1].next) {
    const TypeId known = lookalikes_[at - 1].id;
    if (same_outline(graph[known], node) && graph[known].target == node.target &&
        std::ranges::equal(graph.members_of(known), parts_, {}, &Member::type, &Member::type)) {
      return known;
    }
  }
  const TypeId added = into_->append(node, parts_);
  index(added, hash);
  return added;
}

void Copier::fill(TypeId from, TypeId to) {
  const Graph& source = source_->graph_;
  Graph& graph = into_->graph_;
  // Mapping may append members, so this type's go in only after it.
  Node node = source[from];
  for_each_reference(node, source.members_of(from), [&](TypeId used) { map(used); });
  const std::size_t first = graph.members.size();
  if (first + node.member_count >= in_progress) refuse(Refusal::too_large, "too many members");
  for (Member part : source.members_of(from)) {
    part.name = graph.names->intern(part.name.view());
    part.type = mapped(part.type);
    graph.members.push_back(part);
  }
  Node& copy = graph.nodes[Builder::index_of(to)];
  copy.target = mapped(node.target);
  copy.second = mapped(node.second);
  copy.first_member = static_cast<std::uint32_t>(first);
  copy.member_count = node.member_count;
  filled_.push_back(to);
}

void Copier::index_new_types() {
  const std::array owners{into_, into_->parent_.get()};
  for (std::size_t side = 0; side < owners.size() && owners[side] != nullptr; ++side) {
    const Graph& graph = owners[side]->graph_;
    for (std::size_t& next = indexed_[side]; next < graph.nodes.size(); ++next) {
      const Node& node = graph.nodes[next];
      const TypeId id = graph.id_at(next);
      if (is_root(node) || is_derived(node)) continue;
      index(id, has_tag(node.kind) ? hash_shape(graph, id)
                                   : hash_references(node, graph.members_of(id)));
    }
  }
}

void Copier::index(TypeId id, std::uint64_t hash) {
  const auto place = static_cast<std::uint32_t>(lookalikes_.size() + 1);
  lookalikes_.push_back({hash, id, std::exchange(first_lookalikes_[hash], place)});
  into_->state(id).links.was_compared = true;
}

std::uint32_t Copier::first_lookalike(std::uint64_t hash) const {
  const auto found = first_lookalikes_.find(hash);
  return found == first_lookalikes_.end() ? 0 : found->second;
}

}  // namespace dverg::types
