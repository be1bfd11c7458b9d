#include "types/layout.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "base/stack.h"
#include "dverg/error.h"
#include "types/spelling.h"

namespace dverg::types {
namespace {

MemberRole public_role(Role role) {
  if (role == Role::virtual_base) return MemberRole::virtual_base;
  if (role == Role::discriminant) return MemberRole::discriminant;
  return is_variant(role) ? MemberRole::variant : MemberRole::field;
}

class Describer {
 public:
  Describer(Spaces& spaces, bool expand)
      : spaces_(&spaces), graph_(&spaces.graph()), expand_(expand) {}

  Layout describe(TypeId id, std::uint64_t start, unsigned depth) {
    const TypeId type = resolve(*graph_, id);
    const Node& node = (*graph_)[type];
    Layout layout{.name = std::string((*graph_)[id].name.view()),
                  .kind = node.kind == Kind::forward ? node.declares : node.kind,
                  .size = depth == 0 ? size_by_itself(*graph_, id) : size_of(*graph_, id),
                  .alignment = spaces_->alignments().of(id),
                  .alignment_basis = spaces_->alignment_basis(id),
                  .is_partial = node.is_partial != 0};
    if ((*graph_)[id].kind == Kind::typedef_)
      layout.typedef_of = spell(*graph_, has_tag(layout.kind) ? type : (*graph_)[id].target);
    if (is_record(node.kind)) add_members(layout, type, start, depth);
    if (node.kind == Kind::enum_) {
      for (const Member& member : graph_->members_of(type)) {
        layout.enumerators.push_back(
            {std::string(member.name.view()), value_text(*graph_, type, member)});
      }
    }
    return layout;
  }

 private:
  void add_members(Layout& layout, TypeId record, std::uint64_t start, unsigned depth) {
    const std::span members = graph_->members_of(record);
    member_count_ += members.size();
    check_stack(depth);
    if (depth > limits::type_depth || member_count_ > limits::laid_out_members)
      throw Error(ErrorCode::limit, format("'{}' nests too many members", layout.name));

    Space space = spaces_->of(record);
    for (std::size_t i = 0; i < members.size(); ++i) {
      MemberLayout& member =
          layout.members.emplace_back(describe(members[i], space.member_bits[i], start, depth));
      member.is_niche = member.role == MemberRole::discriminant && space.has_niche;
      if (members[i].role == Role::variant)
        member.discriminant = value_text(*graph_, record, members[i]);
    }
    std::ranges::stable_sort(layout.members, {}, [](const MemberLayout& member) {
      return std::pair(member.role == MemberRole::variant, member.bit_offset.value_or(-1));
    });
    for (BitRange& range : space.holes) range.bit_offset += start;
    for (BitRange& range : space.opaque) range.bit_offset += start;
    layout.is_packed = spaces_->alignments().is_packed(record);
    layout.holes = std::move(space.holes);
    layout.opaque = std::move(space.opaque);
    layout.opaque_is_virtual_bases = space.opaque_is_virtual_bases;
    layout.padding_bits = space.padding_bits;
  }

  MemberLayout describe(const Member& member, std::optional<std::uint64_t> bits,
                        std::uint64_t start, unsigned depth) {
    MemberLayout result{
        .name = std::string(member.name.view()),
        .type = spell(*graph_, member.type),
        .type_id = member.type,
        .role = spaces_->is_base(member) ? MemberRole::base : public_role(member.role),
        .bit_size = bits,
        .is_bit_field = member.bit_size != 0};
    if (member.role == Role::virtual_base) return result;
    result.bit_offset = start + member.bit_offset();
    result.is_overlaid = !is_variant(member.role) && bits != bits_of(*graph_, member);
    if (member.alignment.bytes() > spaces_->alignments().of(member.type))
      result.stated_alignment = member.alignment.bytes();

    const Node& type = (*graph_)[resolve(*graph_, member.type)];
    const bool is_anonymous = member.role == Role::field && member.name.empty();
    const bool opens =
        expand_ || is_anonymous || is_variant(member.role) || result.type.ends_with("{...}");
    if (!opens || !is_record(type.kind) || bits == 0U) return result;
    Layout inner = describe(member.type, *result.bit_offset, depth + 1);
    if (result.is_overlaid || is_variant(member.role)) {
      // That space is the holder's to account for.
      inner.padding_bits = 0;
      const std::uint64_t end = *result.bit_offset + bits.value_or(0);
      std::erase_if(inner.opaque, [&](const BitRange& range) { return range.bit_offset >= end; });
      if (is_variant(member.role)) inner.holes.clear();
    }
    result.inner = std::make_shared<const Layout>(std::move(inner));
    return result;
  }

  Spaces* spaces_;
  const Graph* graph_;
  bool expand_;
  std::size_t member_count_ = 0;
};

}  // namespace

Layout describe_layout(Spaces& spaces, TypeId id, bool expand) {
  return Describer(spaces, expand).describe(id, 0, 0);
}

std::string value_text(const Graph& graph, TypeId owner, const Member& member) {
  const auto as_signed = static_cast<std::int64_t>(member.value);
  if (member.role == Role::enumerator)
    return graph[owner].is_signed ? std::to_string(as_signed) : std::to_string(member.value);

  // A variant's value may have been written in fewer bytes than its discriminant has, or in more.
  const std::span members = graph.members_of(owner);
  const auto tag = std::ranges::find(members, Role::discriminant, &Member::role);
  if (tag == members.end()) return std::to_string(member.value);
  const std::uint64_t unused =
      64 - std::clamp<std::uint64_t>(bits_of(graph, *tag).value_or(64), 1, 64);
  return graph[resolve(graph, tag->type)].is_signed
             ? std::to_string(as_signed << unused >> unused)
             : std::to_string(member.value << unused >> unused);
}

}  // namespace dverg::types
