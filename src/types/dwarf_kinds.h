#pragma once

#include <array>
#include <initializer_list>

#include "dverg/dwarf_constants.h"
#include "types/graph.h"

namespace dverg::types {

// No entry of a higher tag says anything about types.
inline constexpr std::size_t type_tag_limit = 0x50;

inline constexpr auto kinds_by_tag = [] {
  std::array<Kind, type_tag_limit> table{};
  const auto set = [&](Kind kind, std::initializer_list<Tag> tags) {
    for (const Tag tag : tags) table[static_cast<std::size_t>(tag)] = kind;
  };
  set(Kind::integer, {Tag::base_type});
  set(Kind::pointer, {Tag::pointer_type});
  set(Kind::reference, {Tag::reference_type});
  set(Kind::rvalue_reference, {Tag::rvalue_reference_type});
  set(Kind::member_pointer, {Tag::ptr_to_member_type});
  set(Kind::array, {Tag::array_type});
  set(Kind::function, {Tag::subroutine_type});
  set(Kind::struct_, {Tag::structure_type, Tag::class_type, Tag::interface_type});
  set(Kind::union_, {Tag::union_type});
  set(Kind::enum_, {Tag::enumeration_type});
  set(Kind::typedef_, {Tag::typedef_, Tag::template_alias});
  set(Kind::const_, {Tag::const_type, Tag::immutable_type});
  set(Kind::volatile_, {Tag::volatile_type});
  set(Kind::restrict_, {Tag::restrict_type});
  set(Kind::atomic, {Tag::atomic_type});
  return table;
}();

// `unknown` for a type that the graph has no kind for, and for an entry that is no type.
constexpr Kind kind_of(Tag tag) {
  const auto number = static_cast<std::size_t>(tag);
  return number < type_tag_limit ? kinds_by_tag[number] : Kind::unknown;
}

}  // namespace dverg::types
