#include "types/lowering.h"

#include <limits>

#include "base/format.h"
#include "base/huge_pages.h"
#include "types/layout_space.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

// With room to grow, so that the first new type does not move all the others.
template <typename T>
void copy_with_room(const std::vector<T>& from, std::vector<T>& to) {
  reserve_huge(to, from.size() + (from.size() / 4) + 64);
  to.assign(from.begin(), from.end());
}

bool is_variant_member(const Member& member) { return is_variant(member.role); }

}  // namespace

Lowering::Lowering(const Graph& graph, LoweringReport& report)
    : graph_{.names = graph.names, .model = graph.model, .symbols = graph.symbols},
      report_(&report) {
  copy_with_room(graph.nodes, graph_.nodes);
  copy_with_room(graph.members, graph_.members);
  for (TypeId id = 1; id < graph_.nodes.size(); ++id) {
    if (graph_[id].kind == Kind::integer) integers_.push_back(id);
  }
}

void Lowering::replace(TypeId id, TypeId other) {
  // `no_type` marks those that stay, so a placeholder stands in for it.
  if (other == no_type) other = graph_.add({});
  replacements_.resize(graph_.nodes.size());
  replacements_[id] = other;
}

TypeId Lowering::integer(std::string_view text, std::uint8_t size, bool is_signed) {
  const auto found = std::ranges::find_if(integers_, [&](TypeId id) {
    const Node& node = graph_[id];
    return node.size == size && node.is_signed == is_signed && node.name.view() == text;
  });
  if (found != integers_.end()) return *found;
  return integers_.emplace_back(graph_.add({.name = name(text),
                                            .size = size,
                                            .bit_size = static_cast<std::uint16_t>(8 * size),
                                            .kind = Kind::integer,
                                            .is_signed = is_signed,
                                            .is_char = size == 1}));
}

void Lowering::lower_to_c() {
  const std::size_t end = graph_.nodes.size();
  for (TypeId id = 1; id < end; ++id) {
    const Node node = graph_[id];
    count("stated alignments were dropped", node.alignment.bytes() != 0 ? 1 : 0);
    graph_.nodes[id].alignment = {};
    count("types lack members that could not be read", node.is_partial);
    if (node.kind >= Kind::pointer && node.kind <= Kind::member_pointer) {
      lower_pointer(id);
    } else if (node.kind == Kind::array) {
      lower_array(id);
    } else if (is_record(node.kind)) {
      lower_record(id);
    } else if (node.kind == Kind::atomic) {
      count("_Atomic qualifiers were dropped");
      replace(id, node.target);
    } else if (node.kind == Kind::unknown && node.size != 0) {
      make_opaque(id, node.size);
    }
  }
}

void Lowering::lower_pointer(TypeId id) {
  const Node node = graph_[id];
  const std::uint8_t usual = graph_.model.pointer_size;
  if (node.kind == Kind::member_pointer && node.size == 0) {
    count("pointers to data members became integers");
    replace(id, integer("long int", usual, true));
  } else if (node.kind == Kind::member_pointer && node.size == std::uint64_t{2} * usual) {
    count("pointers to methods became structs");
    replace(id, method_pointer());
  } else if (node.size != 0) {
    make_opaque(id, node.size);
  } else if (node.kind != Kind::pointer) {
    count("references became pointers");
    graph_.nodes[id].kind = Kind::pointer;
  }
}

// As the Itanium C++ ABI lays it out.
TypeId Lowering::method_pointer() {
  if (method_pointer_ != no_type) return method_pointer_;
  const std::uint64_t size = graph_.model.pointer_size;
  const TypeId word = integer("long int", graph_.model.pointer_size, true);
  return method_pointer_ =
             graph_.add({.name = name("__method_pointer"), .size = 2 * size, .kind = Kind::struct_},
                        {{{name("ptr"), 0, word}, {name("adj"), 8 * size, word}}});
}

void Lowering::make_opaque(TypeId id, std::uint64_t size) {
  count("types of other kinds became arrays of bytes");
  const TypeId bytes =
      graph_.add({.size = size, .target = integer("unsigned char", 1, false), .kind = Kind::array});
  lower_array(bytes);
  if (graph_[id].name.empty()) {
    replace(id, bytes);
    return;
  }
  graph_.nodes[id] = {.name = graph_[id].name, .target = bytes, .kind = Kind::typedef_};
}

void Lowering::lower_array(TypeId id) {
  const Node node = graph_[id];
  count("vectors became arrays", node.is_vector);
  graph_.nodes[id].is_vector = false;
  if (node.size <= std::numeric_limits<std::uint32_t>::max()) return;

  constexpr std::uint64_t row = std::uint64_t{1} << 31;
  const std::optional size = size_of(graph_, id);
  if (!size || *size >> 61 != 0 || node.size >> 63 != 0) {  // its offsets do not fit, in bits
    count("arrays of no possible size became placeholders");
    graph_.nodes[id] = {};
    return;
  }
  count("arrays of 2^32 or more elements were split");
  const auto array = [&](TypeId element, std::uint64_t length) {
    return graph_.add({.size = length, .target = element, .kind = Kind::array});
  };
  const TypeId rows = array(array(node.target, row), node.size / row);
  if (node.size % row == 0) {
    replace(id, rows);
    return;
  }
  const std::uint64_t rest_at = *size / node.size * (node.size - (node.size % row));
  const TypeId rest = array(node.target, node.size % row);
  replace(id, graph_.add({.size = *size, .kind = Kind::struct_},
                         {{{name("rows"), 0, rows}, {name("rest"), 8 * rest_at, rest}}}));
}

void Lowering::lower_record(TypeId id) {
  const std::uint64_t size = graph_[id].size;
  count("virtual bases were left out",
        remove_members(id, [](const Member& member) { return member.role == Role::virtual_base; }));
  count("members past the end of their struct were left out",
        remove_members(id, [&](const Member& member) {
          // A struct of variable length has the size 0.
          return member.bit_offset() / 8 > (size != 0 ? size : std::uint64_t{1} << 28);
        }));
  unsigned bases = 0;
  bool has_variants = false;
  for (Member& member : members_of(id)) {
    count("stated alignments were dropped", member.alignment.bytes() != 0 ? 1 : 0);
    member.alignment = {};
    has_variants |= is_variant(member.role);
    if (member.role == Role::field || is_variant(member.role)) continue;
    // Named, so that a search by name finds a class's own member and not one that it hides.
    if (member.role == Role::base) member.name = name(format("__base{}", bases++));
    if (member.name.empty()) member.name = name("__discriminant");
    member.role = Role::field;
  }
  count("base classes became members", bases);
  if (has_variants) gather_variants(id);
}

void Lowering::gather_variants(TypeId id) {
  count("sets of variants became unions");
  std::vector<Member> variants;
  for (const Member& member : members_of(id)) {
    if (is_variant(member.role)) variants.push_back({.name = member.name, .type = member.type});
  }
  const TypeId all = graph_.add({.size = graph_[id].size, .kind = Kind::union_}, variants);
  remove_members(id, is_variant_member);
  ++graph_.nodes[id].member_count;  // where a variant was
  const std::span members = members_of(id);
  members.back() = {.type = all};
  std::ranges::rotate(members, members.end() - 1);
}

Lowering::Result Lowering::finish() && {
  replacements_.resize(graph_.nodes.size());
  std::vector<TypeId> ids(graph_.nodes.size());
  TypeId kept = 1;
  for (TypeId id = 1; id < ids.size(); ++id) {
    if (replacements_[id] != no_type) continue;
    graph_.nodes[kept] = graph_.nodes[id];
    ids[id] = kept++;
  }
  graph_.nodes.resize(kept);
  for (TypeId id = 1; id < ids.size(); ++id) {
    TypeId last = id;
    while (replacements_[last] != no_type) last = replacements_[last];
    ids[id] = ids[last];
  }
  for (TypeId id = 1; id < kept; ++id) {
    for_each_reference(graph_.nodes[id], members_of(id), [&](TypeId& used) { used = ids[used]; });
  }
  for (Symbol& symbol : graph_.symbols) symbol.type = ids[symbol.type];
  return {std::move(graph_), std::move(ids)};
}

}  // namespace dverg::types
