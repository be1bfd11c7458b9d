// A graph as C can say it. A header is made in four passes over this: `lower_to_c` decides every
// type's form and layout, `order_for_c` what is defined when, `name_for_c` the identifiers, and
// `write_c_header` prints.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/graph.h"
#include "types/measure.h"

namespace dverg::types::c {

enum class Loss : std::uint8_t {
  renamed,
  reference,
  member_pointer,
  base,
  empty_base,
  virtual_base,
  variant,
  overlap,
  opaque_member,
  lost_member,
  opaque_scalar,
  enum_as_integer,
  bit_field_type,
  vector,
  qualifier,
  annotation,
  inexpressible,
  cut_cycle,
  partial,
  unused_unnamed,
};
inline constexpr std::size_t loss_count = static_cast<std::size_t>(Loss::unused_unnamed) + 1;

// The bounds of what a compiler may choose. They differ where gcc and clang do, or where the
// machine is not known. A layout is left to the compiler only if it is the same at both.
struct Alignment {
  std::uint64_t least = 1;
  std::uint64_t most = 1;
};

enum class Form : std::uint8_t {
  word,  // spelled by keywords alone; without a size it is void
  record,
  enum_,
  forward,
  typedef_,
  qualified,  // perhaps by nothing, which makes it a synonym of its target
  pointer,
  array,
  function,
};

enum Qualifier : std::uint8_t { is_const = 1, is_volatile = 2, is_restrict = 4, is_atomic = 8 };

struct Field {
  std::string_view name{};    // not yet an identifier; empty for an anonymous member or for padding
  TypeId type = no_type;      // of a member or parameter
  std::uint64_t offset = 0;   // in bits
  std::uint64_t aligned = 0;  // its attribute, if not 0
  std::uint16_t bit_size = 0;
  bool is_flexible = false;
};

struct Type {
  Form form = Form::word;
  Kind tag = Kind::struct_;  // of a record, enum or forward
  // Empty for what is spelled out where it is used. A derived type that has one is a typedef.
  std::string_view name{};
  std::string identifier{};
  TypeId target = no_type;
  TypeId core = no_type;    // past typedefs and qualifiers
  TypeId source = no_type;  // the node that has an enum's enumerators
  std::optional<std::uint64_t> size{};
  Alignment alignment{};
  std::vector<Field> fields{};
  std::uint64_t count = 0;  // of an array's elements, or of the bits that an enum's values need

  // Attributes, where they are not 0.
  std::uint64_t aligned = 0;
  std::uint64_t vector_size = 0;
  std::uint8_t mode_size = 0;
  bool is_packed = false;

  // A typedef of a float that only some compilers have: where `condition` holds, it stands for
  // `native` instead of its target.
  std::string_view condition{};
  std::string_view native{};

  std::uint8_t qualifiers = 0;
  bool has_atomic = false;  // between it and its core
  bool is_signed = false;
  bool is_integer = false;  // or an enum
  bool is_empty = false;    // a record with no data, whatever its size
  bool is_unbounded = false;
  bool is_variadic = false;
  bool is_inline = false;  // an enum that is defined where it is used
  bool is_name_made_up = false;

  bool is_named() const { return !name.empty(); }
  void make_up_name(std::string_view text) {
    name = text;
    is_name_made_up = true;
  }
};

struct Model {
  explicit Model(const Graph& from) : graph(&from), types(from.nodes.size()) {}

  Type& operator[](TypeId id) { return types[id]; }
  const Type& operator[](TypeId id) const { return types[id]; }
  const Type& core_of(TypeId id) const { return types[types[id].core]; }
  void count(Loss loss, std::uint64_t times = 1) {
    losses[static_cast<std::size_t>(loss)] += times;
  }

  // Adds a type that is its own core.
  TypeId add(Type type);
  TypeId bytes(std::uint64_t count);
  // `no_type` if C has none of that size.
  TypeId integer(std::uint64_t size, bool is_signed);
  Alignment scalar_alignment(std::uint64_t size) const;

  const Graph* graph;
  // By the graph's ids, and then those that were added. The first is void.
  std::deque<Type> types;
  std::array<std::uint64_t, loss_count> losses{};

 private:
  std::array<TypeId, 10> integers_{};
};

// What the source asked for, or 0 if it did not or compilers would refuse it.
std::uint64_t usable(StatedAlignment alignment);

// Types that nothing with a name leads to stay void.
Model lower_to_c(const Graph& graph);

// Gives the record its fields, padding and attributes. The types of its members are lowered.
void lay_out_record(Model& model, TypeId id);

// The enums, records and typedefs to define at file scope, each after all that it needs.
std::vector<TypeId> order_for_c(Model& model);

}  // namespace dverg::types::c
