// Places members as the System V ABIs do.
#include <elf.h>

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "types/builder.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::types {
namespace {

constexpr std::uint64_t most_bits = std::uint64_t{1} << 63;

std::uint64_t whole_bytes(std::uint64_t bits) { return (bits + 7) / 8; }

std::uint64_t least(StatedAlignment limit, std::uint64_t alignment) {
  return limit.bytes() == 0 ? alignment : std::min(limit.bytes(), alignment);
}

}  // namespace

Member unsliced(const Graph& graph, Member member) {
  if (member.bit_size != 0 || member.role != Role::field) return member;
  const Node& declared = graph[member.type];
  const Node& type = is_alias(declared.kind) ? graph[resolve(graph, member.type)] : declared;
  if (type.kind == Kind::slice || (type.kind == Kind::integer && type.bit_size != 8 * type.size)) {
    member.value += type.bit_offset;
    member.bit_size = type.bit_size;
    if (declared.kind == Kind::slice) member.type = declared.target;
  }
  return member;
}

// Past aliases, and the arrays that leave the alignment as it is.
TypeId Builder::innermost(TypeId id) const {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const Node& node = graph_[id];
    if (!is_alias(node.kind) && node.kind != Kind::array) return id;
    id = node.target;
  }
  return no_type;
}

std::optional<std::uint64_t> Builder::alignment(TypeId id) const {
  at(id);
  id = innermost(id);
  const auto& [growth, links] = state(id);
  if (growth.is_unsized) return least(growth.allowed, std::max(growth.asked.bytes(), 1UL));
  if (links.pins != 0 && links.pinned_alignment.bytes() != 0) return links.pinned_alignment.bytes();
  return Alignments(graph_).of(id);
}

// Closes what must not change size now that a struct holds the type.
void Builder::pin(TypeId id, bool needs_alignment) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth, id = graph_[id].target) {
    const Kind kind = graph_[id].kind;
    if (is_alias(kind)) continue;
    if (kind != Kind::array && !is_record(kind)) return;
    auto& [growth, links] = state(id);
    links.was_embedded = true;
    if (kind == Kind::array || growth.is_unsized || needs_alignment) {
      links.pinned_alignment = StatedAlignment(needs_alignment ? alignment(id).value_or(0) : 0);
      ++links.pins;
      pins_.push_back(id);
    }
    if (kind != Kind::array) return;
  }
}

void Builder::pin_members(TypeId record) {
  if (!is_record(graph_[record].kind)) return;
  for (std::uint32_t index = 0; const Member& member : graph_.members_of(record)) {
    pin(member.type, false);
    note_unnamed(record, index++);
  }
}

// Whether a value of type `outer` holds one of type `inner`.
bool Builder::embeds(TypeId outer, TypeId inner) const {
  outer = innermost(outer);
  if (outer == inner) return true;
  if (!is_record(graph_[outer].kind) || !state(inner).links.was_embedded) return false;
  HashSet<TypeId> seen{outer};
  for (std::vector<TypeId> open{outer}; !open.empty();) {
    const TypeId record = open.back();
    open.pop_back();
    if (graph_[record].size < graph_[inner].size) continue;
    for (const Member& member : graph_.members_of(record)) {
      const TypeId held = innermost(member.type);
      if (held == inner) return true;
      if (is_record(graph_[held].kind) && seen.insert(held).second) open.push_back(held);
    }
  }
  return false;
}

// A struct that was read or copied does not know where its members end.
Builder::Growth Builder::growth_of(TypeId record) const {
  Growth growth = state(record).growth;
  if (growth.knows_end) return growth;
  growth.knows_end = true;
  for (const Member& member : graph_.members_of(record)) {
    const Member field = unsliced(graph_, member);
    const std::uint64_t bits =
        field.bit_size != 0 ? field.bit_size : 8 * size_of(graph_, field.type).value_or(0);
    growth.end = std::max(growth.end, std::min(field.value + bits, most_bits));
  }
  return growth;
}

struct Builder::Placement {
  std::uint64_t bit_offset;
  std::uint64_t size;  // of the record
  Growth growth;
  bool used_alignment;
};

Builder::Placement Builder::place(TypeId record, const Member& field, bool is_bit_field,
                                  std::optional<std::uint64_t> bit_offset) const {
  const Node& node = graph_[record];
  const auto refuse_member = [&](Refusal refusal, std::string_view why) {
    refuse(refusal, "`{}` {} `{}`", spell(graph_, field.type, field.name.view()), why,
           spell(graph_, record));
  };
  Growth growth = growth_of(record);
  const bool needs_alignment = growth.is_unsized || !bit_offset;
  const std::optional size = size_of(graph_, field.type);
  const std::optional known_alignment = needs_alignment ? alignment(field.type) : 1;
  if (needs_alignment && (!size || !known_alignment))
    refuse_member(Refusal::incomplete, "is incomplete, so it needs an offset and the size of");
  if (size.value_or(0) > most_bits / 8 || bit_offset.value_or(0) >= most_bits)
    refuse_member(Refusal::too_large, "ends too far into");

  const std::uint64_t unit = 8 * size.value_or(0);
  const std::uint64_t boundary = 8 * *known_alignment;
  const std::uint64_t bits = is_bit_field ? field.bit_size : unit;
  // A bit-field stays within one aligned unit of its type.
  const auto is_natural = [&](std::uint64_t offset) {
    const std::uint64_t within = offset & (boundary - 1);
    return within == 0 || (is_bit_field && bits != 0 && within + bits <= unit);
  };
  std::uint64_t offset = bit_offset.value_or(node.kind == Kind::union_ ? 0 : growth.end);
  if (!bit_offset && !is_natural(offset)) offset = round_up(offset, boundary);
  if (!is_bit_field && offset % 8 != 0) refuse_member(Refusal::misplaced, "splits a byte of");
  if (offset > most_bits - bits) refuse_member(Refusal::too_large, "ends too far into");
  growth.end = std::max(growth.end, offset + bits);
  if (!growth.is_unsized) {
    if (whole_bytes(offset + bits) > node.size) refuse_member(Refusal::outside, "ends outside");
    return {offset, node.size, growth, needs_alignment};
  }

  // Only on Arm does the type of an unnamed bit-field count towards the alignment.
  const bool is_arm = graph_.model.machine == EM_AARCH64 || graph_.model.machine == EM_ARM;
  if (!is_bit_field || !field.name.empty() || is_arm)
    growth.asked = StatedAlignment(std::max(growth.asked.bytes(), *known_alignment));
  if (!is_natural(offset)) {
    const std::uint64_t packing = is_bit_field ? 1 : (offset & -offset) / 8;
    growth.allowed = StatedAlignment(least(growth.allowed, packing));
  }
  const std::uint64_t own = least(growth.allowed, std::max(growth.asked.bytes(), 1UL));
  return {offset, round_up(whole_bytes(growth.end), own), growth, true};
}

void Builder::add_member(TypeId record, std::string_view name, TypeId type,
                         std::optional<std::uint32_t> bit_size,
                         std::optional<std::uint64_t> bit_offset) {
  record = changeable(record, Kind::struct_);
  check_object(type);
  Member member{.name = intern(name), .type = type};
  check_room(record, member.name, Refusal::duplicate_member);
  if (embeds(type, record))
    refuse(Refusal::cycle, "`{}` would contain itself", spell(graph_, record));
  check_scopes(record, member);

  const bool is_padding = bit_size && name.empty();
  Member field = unsliced(graph_, member);
  if (bit_size) {
    check_slice(type, is_padding ? std::max(*bit_size, 1U) : *bit_size, 0);
    field = {.name = member.name, .type = type, .bit_size = static_cast<std::uint16_t>(*bit_size)};
  }
  // `field.value` is how far into the member its type puts the bits.
  if (bit_offset) bit_offset = std::min(*bit_offset, most_bits) + field.value;
  const Placement placed = place(record, field, bit_size || field.bit_size != 0, bit_offset);
  if (placed.bit_offset < field.value)
    refuse(Refusal::misplaced, "`{}` has a type with a bit offset, so it needs an offset", name);

  change(record).size = placed.size;
  state(record).growth = placed.growth;
  if (is_padding) return;
  member.value = placed.bit_offset - field.value;
  if (bit_size) member.type = add_slice(type, *bit_size, 0);
  append_part(record, member);
  enter_scopes(record);
  pin(type, placed.used_alignment);
}

}  // namespace dverg::types
