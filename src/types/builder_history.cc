// Snapshots and the undo log.
#include <atomic>

#include "types/builder.h"

namespace dverg::types {
namespace {

// Unique in the process, so that no dictionary takes another's snapshot.
std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

Builder::Mark Builder::mark() const {
  return {0,
          graph_.nodes.size(),
          graph_.members.size(),
          graph_.symbols.size(),
          changes_.size(),
          pins_.size(),
          renamings_.size()};
}

Node& Builder::change(TypeId id) {
  Node& node = graph_.nodes[index_of(id)];
  State& own = state(id);
  if (index_of(id) < marks_.back().nodes) changes_.push_back({id, node, own.growth});
  if (own.links.was_compared) ++revision_;
  own.links.was_compared = false;
  return node;
}

Snapshot Builder::snapshot() {
  marks_.push_back(mark());
  marks_.back().serial = next_serial();
  return {marks_.back().serial, marks_.size() - 1};
}

void Builder::commit() {
  changes_.clear();
  pins_.clear();
  renamings_.clear();
  marks_.clear();
  snapshot();
}

void Builder::discard() { rollback({marks_.front().serial, 0}); }

void Builder::rollback(Snapshot snapshot) {
  if (snapshot.depth >= marks_.size() || marks_[snapshot.depth].serial != snapshot.serial)
    refuse(Refusal::stale_snapshot, "the snapshot is no longer valid, or not this dictionary's");
  if (children_ != 0) refuse(Refusal::has_children, "a dictionary with children cannot go back");
  marks_.resize(snapshot.depth + 1);
  const Mark& to = marks_.back();
  if (to.nodes != graph_.nodes.size() || to.changes != changes_.size()) ++revision_;
  restore(to);
}

void Builder::restore(const Mark& to) {
  scope_names_.clear();
  for (; pins_.size() > to.pins; pins_.pop_back()) --state(pins_.back()).links.pins;
  for (; changes_.size() > to.changes; changes_.pop_back()) {
    const Change& old = changes_.back();
    if (const auto found = indexed_parts_.find(old.id); found != indexed_parts_.end()) {
      const std::span parts = graph_.members_of(old.id);
      for (auto& [places, count] = found->second; count > old.node.member_count;) {
        const auto place = places.find(parts[--count].name.id());
        if (place != places.end() && place->second == count) places.erase(place);
      }
    }
    graph_.nodes[index_of(old.id)] = old.node;
    state(old.id).growth = old.growth;
  }
  while (graph_.nodes.size() > to.nodes) forget_last_type();
  graph_.members.resize(to.members);
  for (auto& symbols = graph_.symbols; symbols.size() > to.symbols; symbols.pop_back())
    entry(space_of(symbols.back().kind), symbols.back().name) = 0;
  for (; renamings_.size() > to.renamings; renamings_.pop_back())
    graph_.*renamings_.back().which = std::move(renamings_.back().name);
}

void Builder::forget_last_type() {
  const TypeId id = graph_.id_at(graph_.nodes.size() - 1);
  const Node& node = graph_.nodes.back();
  if (is_derived(node)) derived_list(node.target) = state(id).links.next_derived;
  if (is_root(node)) entry(space_of(tag_or_kind(node)), node.name) = no_type;
  indexed_parts_.erase(id);
  graph_.nodes.pop_back();
  states_.pop_back();
}

}  // namespace dverg::types
