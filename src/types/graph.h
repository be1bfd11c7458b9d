// The type graph: small nodes in an array, linked by ids. Every format is read into it and written
// from it. It says more than CTF and BTF can, so each writer reports what it had to lower.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "dverg/type_kind.h"
#include "types/name.h"

namespace dverg::types {

using Kind = TypeKind;

constexpr bool is_record(Kind kind) { return kind == Kind::struct_ || kind == Kind::union_; }
constexpr bool has_tag(Kind kind) { return is_record(kind) || kind == Kind::enum_; }
constexpr bool is_qualifier(Kind kind) { return kind >= Kind::const_ && kind <= Kind::atomic; }

// An alignment that the source asked for, in one byte. The natural one is left to the ABI.
class StatedAlignment {
 public:
  StatedAlignment() = default;
  explicit StatedAlignment(std::uint64_t bytes)
      : width_(static_cast<std::uint8_t>(std::bit_width(bytes))) {}
  // 0 if none was stated.
  std::uint64_t bytes() const { return width_ == 0 ? 0 : std::uint64_t{1} << (width_ - 1); }
  bool operator==(const StatedAlignment&) const = default;

 private:
  std::uint8_t width_ = 0;
};

enum class Role : std::uint8_t {
  field,            // `value` is its offset in bits
  base,             // the same, of a base class
  virtual_base,     // it has no fixed offset
  discriminant,     // a field that says which variant is live
  variant,          // at offset 0, and live if the discriminant is `value`
  default_variant,  // at offset 0, and live if no other is
  enumerator,       // `value` is extended to 64 bits as the enum's `is_signed` says
  parameter,        // named only in the type of a function symbol
  annotation,       // btf_decl_tag(name) on the member with the index `value`, or -1 for the whole
};

struct Member {
  Name name{};
  std::uint64_t value = 0;
  TypeId type = no_type;
  std::uint16_t bit_size = 0;  // of a bit-field
  Role role = Role::field;
  StatedAlignment alignment{};

  std::uint64_t bit_offset() const { return role <= Role::discriminant ? value : 0; }
  bool operator==(const Member&) const = default;
};

struct Node {
  // In C++ and Rust it is qualified: "std::vector<int>". Rust also names its pointers.
  Name name{};
  // In bytes; of an array, the number of elements. 0 for a pointer of the usual size, and for kinds
  // that take their target's.
  std::uint64_t size = 0;
  // What it points to, holds, returns, qualifies or stands for. Of an enum, its underlying type, if
  // that is known.
  TypeId target = no_type;
  // The class of a member pointer, or the index type of an array, if its source gave one.
  TypeId second = no_type;
  std::uint32_t first_member = 0;
  std::uint32_t member_count = 0;
  std::uint32_t annotation_count = 0;  // they follow the members
  // The bits of an integer, float or slice that hold its value.
  std::uint16_t bit_size = 0;
  std::uint16_t bit_offset = 0;
  Kind kind = Kind::unknown;
  Kind declares = Kind::unknown;  // of a forward: struct_, union_ or enum_
  FloatFormat format = FloatFormat::none;
  StatedAlignment alignment{};

  std::uint32_t is_signed : 1 = 0;     // an integer or enum
  std::uint32_t is_char : 1 = 0;       // an integer
  std::uint32_t is_bool : 1 = 0;       // an integer
  std::uint32_t is_variadic : 1 = 0;   // a function
  std::uint32_t is_unbounded : 1 = 0;  // an array of no stated length, such as a flexible one
  std::uint32_t is_vector : 1 = 0;     // an array that is a SIMD value
  std::uint32_t is_class : 1 = 0;      // a struct or enum that was declared with that word
  std::uint32_t is_local : 1 = 0;   // in a function or unnamed namespace: no other unit can name it
  std::uint32_t is_hidden : 1 = 0;  // not to be found by its name; CTF's "non-root"
  std::uint32_t is_partial : 1 = 0;    // it has members or enumerators that the graph cannot hold
  std::uint32_t is_attribute : 1 = 0;  // a type tag that is a compiler attribute
  std::uint32_t spare : 21 = 0;

  bool operator==(const Node&) const = default;
};

// There are millions, and they are hashed as bytes.
static_assert(sizeof(Member) == 24 && std::has_unique_object_representations_v<Member>);
static_assert(sizeof(Node) == 48 && std::has_unique_object_representations_v<Node>);

struct Symbol {
  enum class Kind : std::uint8_t {
    variable,  // CTF's kind that need not be in a symbol table
    data,
    function,
  };

  Name name{};  // the linkage name
  TypeId type = no_type;
  Kind kind = Kind::data;
  bool is_external = true;
  std::optional<std::uint64_t> address{};
};

// What sizes and alignments depend on.
struct DataModel {
  std::uint8_t pointer_size = sizeof(void*);
  std::uint16_t machine = 0;  // ELF's number, or 0 if it is not known
  std::endian order = std::endian::native;
};

// Any number of threads may read one that none is changing.
struct Graph {
  static constexpr TypeId child_bit = 0x8000'0000;

  std::shared_ptr<NamePool> names = std::make_shared<NamePool>();
  DataModel model{};
  // The first stands for `no_type`, so the others are numbered from 1.
  std::vector<Node> nodes{Node{}};
  std::vector<Member> members{};
  std::vector<Symbol> symbols{};

  // A child's own ids have `child_bit`, and the others are its parent's. Only CTF has children.
  bool is_child = false;
  std::shared_ptr<const Graph> parent{};
  std::string parent_name{};
  std::string unit_name{};

  TypeId id_at(std::size_t index) const {
    return static_cast<TypeId>(index) | (is_child && index != 0 ? child_bit : 0);
  }
  bool owns(TypeId id) const { return ((id & child_bit) != 0) == is_child || id == no_type; }
  bool has(TypeId id) const {
    return owns(id) ? (id & ~child_bit) < nodes.size() : is_child && parent && parent->has(id);
  }

  // These take an id that the graph `has`.
  const Node& operator[](TypeId id) const { return owner(id).nodes[id & ~child_bit]; }
  std::span<const Member> members_of(TypeId id) const {
    return std::span(owner(id).members).subspan((*this)[id].first_member, (*this)[id].member_count);
  }
  std::span<const Member> annotations_of(TypeId id) const {
    return {members_of(id).data() + (*this)[id].member_count, (*this)[id].annotation_count};
  }

  // `parts` are its members, then `node.annotation_count` annotations.
  TypeId add(Node node, std::span<const Member> parts = {});

 private:
  const Graph& owner(TypeId id) const { return owns(id) ? *this : *parent; }
};

// Calls `visit(TypeId&)` for each place where a node or one of its members refers to a type.
template <typename NodeType, typename Members, typename Visit>
void for_each_reference(NodeType& node, Members members, const Visit& visit) {
  if (node.target != no_type) visit(node.target);
  if (node.second != no_type) visit(node.second);
  for (auto& member : members) {
    if (member.type != no_type) visit(member.type);
  }
}

}  // namespace dverg::types
