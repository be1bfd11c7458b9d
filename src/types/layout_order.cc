#include "types/layout_order.h"

#include <algorithm>
#include <numeric>

#include "base/hash_map.h"
#include "base/limits.h"
#include "types/layout.h"

namespace dverg::types {
namespace {

// Before C99, and often since, an array of 0 or 1 elements stands for a flexible one.
bool is_open_ended(const Graph& graph, TypeId id) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    id = resolve(graph, id);
    const Node& node = graph[id];
    if (node.kind == Kind::array) return node.size <= 1;
    if (!is_record(node.kind) || node.member_count == 0) break;
    if (node.kind == Kind::union_) {
      const auto is_flexible = [&](const Member& member) {
        const Node& type = graph[resolve(graph, member.type)];
        return type.kind == Kind::array && type.size == 0;
      };
      if (std::ranges::any_of(graph.members_of(id), is_flexible)) return true;
    }
    id = graph.members_of(id).back().type;
  }
  return false;
}

// The empty classes that lie at the very start of these members.
HashSet<TypeId> leading_empty_classes(Spaces& spaces, std::span<const Member> members) {
  const Graph& graph = spaces.graph();
  std::vector<TypeId> waiting;
  for (const Member& member : members) waiting.push_back(member.type);
  HashSet<TypeId> seen;
  HashSet<TypeId> empty;
  while (!waiting.empty()) {
    const TypeId id = element_of(graph, waiting.back());
    waiting.pop_back();
    if (!is_record(graph[id].kind) || !seen.insert(id).second) continue;
    if (spaces.summary(id).data_bits == 0) empty.insert(id);
    for (const Member& member : graph.members_of(id)) {
      if (member.bit_offset() == 0) waiting.push_back(member.type);
    }
  }
  return empty;
}

}  // namespace

std::uint64_t FieldOrder::Field::place_from(std::uint64_t offset) const {
  return unit != 0 && (offset & (alignment - 1)) + bits <= unit ? offset
                                                                : round_up(offset, alignment);
}

FieldOrder::FieldOrder(Spaces& spaces, TypeId record) {
  const std::span members = spaces.graph().members_of(record);
  members_.assign(members.begin(), members.end());
  obstacle_ = prepare(spaces, record);
}

std::string_view FieldOrder::prepare(Spaces& spaces, TypeId record) {
  const Graph& graph = spaces.graph();
  const Node& node = graph[record];
  if (node.kind != Kind::struct_) return "it is not a struct";
  if (node.is_partial) return "not all of its members are known";
  if (members_.size() > limits::reordered_members) return "it has too many members";
  if (std::ranges::any_of(members_, is_variant, &Member::role)) return "it has variants";
  if (spaces.summary(record).has_virtual_bases)
    return spaces.is_lowered() ? "it may have virtual bases" : "it has virtual bases";
  const Space space = spaces.of(record);
  if (!space.opaque.empty() ||
      std::ranges::count(space.member_bits, std::optional<std::uint64_t>()))
    return "a member's type is incomplete";
  if (spaces.alignments().is_packed(record)) return "it is packed";

  alignment_ = 8 * spaces.alignments().of(record).value_or(1);
  for (const Member& member : members_) {
    const std::uint64_t bits = bits_of(graph, member).value_or(0);
    std::uint64_t alignment = 8 * spaces.alignments().of(member).value_or(1);
    if (spaces.alignment_basis(member.type) == AlignmentBasis::guessed) {
      if (member.bit_size != 0) return "a bit-field's alignment depends on the machine";
      const std::uint64_t multiples = member.bit_offset() | bits | (8 * node.size);
      alignment = std::max(alignment, multiples & -multiples);
    }
    const std::uint64_t unit =
        member.bit_size != 0 ? 8 * size_of(graph, member.type).value_or(0) : 0;
    fields_.push_back({bits, alignment, unit});
    alignment_ = std::max(alignment_, alignment);
  }

  const auto is_fixed = [&](const Member& member) {
    return spaces.is_base(member) || is_vtable_pointer(member);
  };
  for (; first_movable_ < members_.size() && is_fixed(members_[first_movable_]); ++first_movable_) {
    if (space.member_bits[first_movable_] == 0U) continue;
    start_ = std::max(start_, members_[first_movable_].bit_offset() + fields_[first_movable_].bits);
  }
  // How much of its tail a base lends is not recorded, so no field moves further into it.
  if (first_movable_ != members_.size())
    start_ = std::min(start_, members_[first_movable_].bit_offset());
  end_movable_ = members_.size();
  if (end_movable_ > first_movable_ && is_open_ended(graph, members_.back().type)) --end_movable_;

  // Two objects of one class never share an address, so such a field cannot simply come first.
  if (start_ == 0 && first_movable_ != 0) {
    const auto bases = leading_empty_classes(spaces, std::span(members_).first(first_movable_));
    for (const TypeId id :
         leading_empty_classes(spaces, std::span(members_).subspan(first_movable_))) {
      if (bases.contains(id)) return "a field starts with one of its empty bases";
    }
  }
  const Arrangement present = arrange(movable());
  if (present.size != node.size || !std::ranges::equal(present.members, members_))
    return "alignment alone does not explain its offsets";
  return {};
}

std::vector<std::size_t> FieldOrder::movable() const {
  std::vector<std::size_t> indexes(end_movable_ - first_movable_);
  std::iota(indexes.begin(), indexes.end(), first_movable_);
  return indexes;
}

Arrangement FieldOrder::arrange(std::span<const std::size_t> order) const {
  const std::span fixed = std::span(members_).first(first_movable_);
  Arrangement result{.members = {fixed.begin(), fixed.end()}};
  std::uint64_t end = start_;
  const auto place = [&](std::size_t index) {
    end = result.members.emplace_back(members_[index]).value = fields_[index].place_from(end);
    end += fields_[index].bits;
  };
  std::ranges::for_each(order, place);
  if (end_movable_ != members_.size()) place(end_movable_);
  result.size = round_up(end, alignment_) / 8;
  return result;
}

// Keeps the order, except that a later field moves up into a gap that it fits.
std::vector<std::size_t> FieldOrder::fill_gaps(std::vector<std::size_t> waiting) const {
  std::vector<std::size_t> order;
  std::uint64_t end = start_;
  while (!waiting.empty()) {
    const std::uint64_t gap_end = fields_[waiting.front()].place_from(end);
    auto best = waiting.begin();
    std::uint64_t best_offset = gap_end;
    for (auto next = waiting.begin(); next != waiting.end() && best_offset != end; ++next) {
      const Field& field = fields_[*next];
      const std::uint64_t offset = field.place_from(end);
      if (field.bits == 0 || offset >= best_offset || offset + field.bits > gap_end) continue;
      best = next;
      best_offset = offset;
    }
    end = best_offset + fields_[*best].bits;
    order.push_back(*best);
    waiting.erase(best);
  }
  return order;
}

// The candidates go from the fewest moves to the most, and the first of the smallest wins.
Arrangement FieldOrder::smallest() const {
  std::vector<std::size_t> order = movable();
  Arrangement best = arrange(order);
  const auto try_order = [&] {
    Arrangement candidate = arrange(fill_gaps(order));
    if (candidate.size < best.size) best = std::move(candidate);
  };
  try_order();
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return fields_[index].unit != 0 ? 0 : fields_[index].alignment;
  });
  try_order();
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return std::pair(fields_[index].alignment, fields_[index].bits);
  });
  try_order();
  return best;
}

Reordering suggest_order(Spaces& spaces, TypeId id) {
  const Graph& graph = spaces.graph();
  const TypeId record = resolve(graph, id);
  if (graph[record].kind == Kind::forward) return {.obstacle = "it is incomplete"};
  const FieldOrder order(spaces, record);
  if (!order.obstacle().empty()) return {.obstacle = order.obstacle()};
  const Arrangement best = order.smallest();
  if (best.size >= graph[record].size) return {};

  // The new struct is the only type of a child graph, so it is described as any other.
  Graph child{.names = graph.names,
              .model = graph.model,
              .is_child = true,
              .parent = {std::shared_ptr<const Graph>(), &graph}};
  Node node = graph[record];
  node.name = graph[id].name;
  node.size = best.size;
  node.annotation_count = 0;
  const TypeId reordered = child.add(node, best.members);
  Spaces child_spaces(child, spaces.is_lowered());
  return {.smaller = describe_layout(child_spaces, reordered, false)};
}

}  // namespace dverg::types
