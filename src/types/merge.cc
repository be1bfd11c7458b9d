#include "types/merge.h"

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "base/stack.h"
#include "dverg/error.h"
#include "types/deduplicator.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

// Presents a graph to the deduplicator as one unit.
class GraphSketcher {
 public:
  GraphSketcher(const Graph& input, NamePool& names, Sightings& sightings)
      : input_(&input),
        names_(&names),
        sightings_(&sightings),
        own_(input.nodes.size()),
        inherited_(input.parent ? input.parent->nodes.size() : 0) {}

  SketchId sketch(TypeId id) {
    const SketchId result = refer(id, 0);
    while (!undefined_.empty()) {
      const auto [definition, ordinal] = undefined_.back();
      undefined_.pop_back();
      describe(definition, ordinal, 0);
    }
    return result;
  }

 private:
  SketchId refer(TypeId id, unsigned depth) {
    if (id == no_type) return id;
    check_stack(depth);
    if (!input_->has(id) || depth > limits::type_depth) {
      throw Error(
          ErrorCode::malformed,
          format("type {:#x} {}", id, input_->has(id) ? "refers to itself" : "does not exist"));
    }
    SketchId& known = (input_->owns(id) ? own_ : inherited_)[id & ~Graph::child_bit];
    if (known != 0) return known;
    Node node = (*input_)[id];
    if (!is_tagged_definition(node) && node.kind != Kind::forward) {
      return known = describe(id, 0, depth);
    }
    // A forward has an ordinal of its own too: whoever made the graph did not resolve it.
    node.name = names_->intern(node.name.view());
    const std::uint32_t ordinal = ordinals_[node.name.id()]++;
    if (node.kind != Kind::forward) undefined_.emplace_back(id, ordinal);
    return known = sightings_->add(tag_of(node), {}, ordinal);
  }

  SketchId describe(TypeId id, std::uint32_t ordinal, unsigned depth) {
    Node node = (*input_)[id];
    if (node.kind == Kind::slice) return refer(node.target, depth + 1);
    node.name = names_->intern(node.name.view());
    node.is_hidden = false;
    if (node.kind == Kind::array) node.second = no_type;
    if (node.kind == Kind::integer && node.size != 0) {
      node.bit_offset = 0;
      node.bit_size = static_cast<std::uint16_t>(8 * node.size);
    }
    const Member* first = input_->members_of(id).data();
    std::vector<Member> parts(first, first + node.member_count + node.annotation_count);
    for (Member& part : parts) {
      part.name = names_->intern(part.name.view());
      if (is_record(node.kind) && part.role == Role::field) take_bits_from_type(part);
    }
    for_each_reference(node, std::span(parts),
                       [&](TypeId& used) { used = refer(used, depth + 1); });
    return sightings_->add(node, parts, ordinal);
  }

  // CTF gives a bit-field's width in its type: a slice, or in the old style a narrow integer.
  void take_bits_from_type(Member& member) const {
    TypeId id = member.type;
    for (unsigned depth = 0; input_->has(id) && depth < limits::type_depth; ++depth) {
      const Node& type = (*input_)[id];
      const bool is_narrow = type.kind == Kind::integer && type.bit_size != 8 * type.size;
      if (member.bit_size == 0 && (type.kind == Kind::slice || is_narrow)) {
        member.value += type.bit_offset;
        member.bit_size = type.bit_size;
      }
      if (!is_alias(type.kind)) return;
      id = type.target;
    }
  }

  const Graph* input_;
  NamePool* names_;
  Sightings* sightings_;
  std::vector<SketchId> own_;
  std::vector<SketchId> inherited_;
  HashMap<std::uint32_t, std::uint32_t> ordinals_;  // by name
  std::vector<std::pair<TypeId, std::uint32_t>> undefined_;
};

}  // namespace

Merged merge(std::span<const Graph* const> inputs) {
  Merged merged;
  Graph& graph = merged.graph;
  if (!inputs.empty()) graph.model = inputs.front()->model;
  Deduplicator deduplicator(1);
  std::vector<Instance> wanted;
  for (UnitNumber unit = 0; unit < inputs.size(); ++unit) {
    const Graph& input = *inputs[unit];
    if (input.model.pointer_size != graph.model.pointer_size) {
      throw Error(ErrorCode::mismatch,
                  format("types with pointers of {} and of {} bytes do not mix",
                         graph.model.pointer_size, input.model.pointer_size));
    }
    deduplicator.worker(0).begin_unit(unit);
    GraphSketcher sketcher(input, *graph.names, deduplicator.worker(0));
    for (std::size_t index = 0; index < input.nodes.size(); ++index) {
      wanted.push_back({unit, sketcher.sketch(input.id_at(index))});
    }
    for (const Symbol& symbol : input.symbols)
      wanted.push_back({unit, sketcher.sketch(symbol.type)});
  }

  const std::vector<TypeId> ids = deduplicator.finish(graph, wanted).wanted;
  auto next = ids.begin();
  for (const Graph* input : inputs) {
    const auto first = std::exchange(next, next + std::ssize(input->nodes));
    merged.ids.emplace_back(first, next);
    for (Symbol symbol : input->symbols) {
      symbol.name = graph.names->intern(symbol.name.view());
      symbol.type = *next++;
      graph.symbols.push_back(symbol);
    }
  }
  return merged;
}

}  // namespace dverg::types
