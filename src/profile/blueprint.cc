#include "profile/blueprint.h"

#include <algorithm>
#include <numeric>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "profile/limits.h"
#include "types/layout.h"
#include "types/name_pattern.h"
#include "types/spelling.h"

namespace dverg::profile {
namespace {

// Writes a member as the source would, with the bodies of types that have no name.
class Declarer {
 public:
  explicit Declarer(types::Spaces& spaces) : spaces_(&spaces), graph_(&spaces.graph()) {}

  std::string declare(const types::Member& member, unsigned depth = 0) {
    std::string text = types::spell(*graph_, member.type, member.name.view(),
                                    [&](TypeId id) { return leaf(id, depth); });
    if (member.bit_size != 0) text += format(" : {}", member.bit_size);
    if (member.alignment.bytes() > spaces_->alignments().of(member.type))
      text += format(" __attribute__((aligned({})))", member.alignment.bytes());
    bytes_ += text.size();
    return text;
  }

 private:
  std::string leaf(TypeId id, unsigned depth) {
    const types::Node& node = (*graph_)[id];
    if (!types::has_tag(node.kind) || !node.name.empty() || depth >= limits::type_depth)
      return types::spell_leaf(*graph_, id);
    std::string text = format("{} {{", name(node.kind));
    for (const types::Member& member : graph_->members_of(id)) {
      if (bytes_ + text.size() > limits::declared_bytes) return text + " ... }";
      text += node.kind == TypeKind::enum_
                  ? format(" {} = {},", member.name.view(), types::value_text(*graph_, id, member))
                  : format(" {};", declare(member, depth + 1));
    }
    return text + " }";
  }

  types::Spaces* spaces_;
  const types::Graph* graph_;
  std::size_t bytes_ = 0;
};

}  // namespace

// Compilers spell members' types differently, so those count by their kind and size.
std::string identity_of(access::Shapes& shapes, access::ShapeId shape) {
  const std::string& name = shapes.name(shape);
  std::string identity = format("{}\n{}", types::plain_name(name), shapes[shape].size);
  for (const access::Part& part : shapes[shape].parts) {
    const std::string_view member = part.name.starts_with("_vptr") ? "_vptr" : part.name;
    identity += format("\n{} {} {} {}", member, part.offset, part.size,
                       static_cast<int>(shapes.kind(part.shape)));
  }
  return identity;
}

Blueprint::Blueprint(access::Shapes& shapes, access::ShapeId record) {
  const TypeId named = shapes[record].type;
  const TypeId id = shapes.types().complete(named);
  const types::Graph& graph = shapes.types().graph();
  types::Spaces spaces(graph, false);
  layout_ = types::describe_layout(spaces, named, false);
  if (const std::optional entry = shapes.types().entry_of(id)) {
    const SourceLine declared = dwarf::declaration_line(*entry).value_or(SourceLine());
    layout_.file = declared.file;
    layout_.line = declared.line;
    // The order is written in C, and Rust's compiler chooses its own. A unit that dwz made names no
    // language.
    const Language language = entry->unit().language().value_or(Language::C);
    if (dwarf::is_c(language) || dwarf::is_cpp(language)) order_.emplace(spaces, id);
  }
  if (!order_) return;
  for (const types::Member& member : graph.members_of(id)) {
    members_.push_back({std::string(member.name.view()),
                        order_->obstacle().empty() ? Declarer(spaces).declare(member) : "",
                        {member.bit_offset(), types::bits_of(graph, member).value_or(0)},
                        spaces.alignments().of(member).value_or(1),
                        types::is_record(graph[types::resolve(graph, member.type)].kind)});
  }
}

// Tries orders on one set of hot fields.
class Blueprint::Planner {
 public:
  Planner(std::span<const Member> members, std::span<const Extent> hot, std::uint64_t cache_line)
      : members_(members), line_bits_(8 * cache_line), hot_(members.size()) {
    for (std::size_t index = 0; index < members.size(); ++index) {
      const BitRange bits = members[index].bits;
      for (const Extent& extent : hot) {
        const std::uint64_t begin = std::max(8 * extent.offset, bits.bit_offset);
        const std::uint64_t end = std::min(8 * (extent.offset + extent.size), bits.end());
        if (begin >= end) continue;
        hot_[index].push_back(extent.is_indexed ? BitRange{0, bits.bit_size}
                                                : BitRange{begin - bits.bit_offset, end - begin});
      }
    }
  }

  bool is_hot(std::size_t member) const { return !hot_[member].empty(); }

  // `offset_of` gives a member's place in bits.
  template <typename Offset>
  std::uint64_t lines(const Offset& offset_of) const {
    return units(line_bits_, offset_of);
  }
  std::uint64_t present_lines() const {
    return lines([&](std::size_t index) { return members_[index].bits.bit_offset; });
  }
  std::uint64_t fewest_lines() const {
    const std::uint64_t bits =
        units(1, [&](std::size_t index) { return members_[index].bits.bit_offset; });
    return (bits + line_bits_ - 1) / line_bits_;
  }

  // From the fewest moves to the most.
  std::vector<std::vector<std::size_t>> candidates(std::vector<std::size_t> order) const {
    // C code casts a pointer to a struct into one to the struct that it starts with.
    const bool keeps_first = !order.empty() && order.front() == 0 && members_.front().is_record;
    const std::span rest = std::span(order).subspan(keeps_first ? 1 : 0);
    const std::span hot(rest.begin(), std::ranges::stable_partition(rest, [&](std::size_t index) {
                                        return is_hot(index);
                                      }).begin());
    const auto alignment = [&](std::size_t index) { return members_[index].alignment; };
    std::vector<std::vector<std::size_t>> all{order};
    std::ranges::stable_sort(hot, std::greater(), alignment);
    all.push_back(order);
    // What is cold within a large member should come after all that is hot.
    std::ranges::stable_sort(hot, {}, [&](std::size_t index) {
      return members_[index].bits.bit_size -
             std::ranges::max(hot_[index], {}, &BitRange::end).end();
    });
    all.push_back(order);
    std::ranges::stable_sort(rest.subspan(hot.size()), std::greater(), alignment);
    all.push_back(order);
    return all;
  }

 private:
  // How many units of so many bits hold any hot one.
  template <typename Offset>
  std::uint64_t units(std::uint64_t bits, const Offset& offset_of) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> runs;
    for (std::size_t index = 0; index < hot_.size(); ++index) {
      for (const BitRange& range : hot_[index]) {
        runs.emplace_back((offset_of(index) + range.bit_offset) / bits,
                          ((offset_of(index) + range.end() - 1) / bits) + 1);
      }
    }
    std::ranges::sort(runs);
    std::uint64_t count = 0;
    std::uint64_t reached = 0;
    for (const auto& [begin, end] : runs) {
      if (end > reached) count += end - std::max(begin, std::exchange(reached, end));
    }
    return count;
  }

  std::span<const Member> members_;
  std::uint64_t line_bits_;
  std::vector<std::vector<BitRange>> hot_;  // of each member, from its start
};

void Blueprint::suggest_order(std::span<const Extent> hot, std::uint64_t cache_line,
                              TypeHeat& type) const {
  if (!order_ || layout_.kind != TypeKind::struct_) return;
  const Planner planner(members_, hot, cache_line);
  const std::uint64_t before = planner.present_lines();
  if (before <= planner.fewest_lines()) return;
  type.obstacle = order_->obstacle();
  const std::vector<std::size_t> movable =
      type.obstacle.empty() ? order_->movable() : std::vector<std::size_t>();
  if (movable.empty()) return;

  for (std::vector<std::size_t> order : planner.candidates(movable)) {
    const types::Arrangement arranged = order_->arrange(order);
    if (movable.back() + 1 != members_.size()) order.push_back(movable.back() + 1);  // flexible
    std::vector<std::size_t> places(members_.size());
    std::iota(places.begin(), places.end(), 0);
    for (std::size_t at = 0; at < order.size(); ++at) places[order[at]] = movable.front() + at;
    const auto offset_of = [&](std::size_t index) {
      return arranged.members[places[index]].bit_offset();
    };
    const std::pair rank(planner.lines(offset_of), arranged.size);
    if (rank.first >= before ||
        (type.order && rank >= std::pair(type.order->lines_after, type.order->size)))
      continue;
    type.order = {.size = arranged.size, .lines_before = before, .lines_after = rank.first};
    for (const std::size_t index : order) {
      type.order->members.push_back({members_[index].name, members_[index].declaration,
                                     offset_of(index), planner.is_hot(index)});
    }
  }
}

}  // namespace dverg::profile
