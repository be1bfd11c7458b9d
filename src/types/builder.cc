#include "types/builder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/hash_map.h"
#include "types/builder_copier.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::types {
namespace {

// The widths of CTF's fields.
constexpr std::uint32_t most_parts = 0xff'ffff;
constexpr std::uint32_t most_slice_bits = 255;
// So that sums of sizes in bits do not overflow.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 60;

// Whether `from` leads to `to` other than through a struct or union.
bool leads_to(const Graph& graph, std::vector<TypeId> from, TypeId to) {
  HashSet<TypeId> seen;
  while (!from.empty()) {
    const TypeId id = from.back();
    from.pop_back();
    if (id == to) return true;
    if (is_record(graph[id].kind) || !seen.insert(id).second) continue;
    for_each_reference(graph[id], graph.members_of(id), [&](TypeId used) { from.push_back(used); });
  }
  return false;
}

}  // namespace

Builder::Builder(Graph graph, std::shared_ptr<Builder> parent)
    : graph_(std::move(graph)), parent_(std::move(parent)), states_(graph_.nodes.size()) {
  if (graph_.model.pointer_size != 4 && graph_.model.pointer_size != 8)
    refuse(Refusal::bad_encoding, "a pointer has 4 or 8 bytes, not {}", graph_.model.pointer_size);
  if (parent_ && parent_->graph_.is_child)
    refuse(Refusal::parent_is_child, "a child dictionary cannot be a parent");
  if (parent_) graph_.parent = parent_->shared_graph();

  // A forward must not hide the definition, whichever comes first.
  for (std::size_t index = 1; index < graph_.nodes.size(); ++index) {
    const Node& node = graph_.nodes[index];
    if (!is_root(node) || !has_tag(node.kind)) continue;
    std::uint32_t& root = entry(space_of(node.kind), node.name);
    if (root == no_type) root = graph_.id_at(index);
  }
  for (std::size_t index = 1; index < graph_.nodes.size(); ++index) {
    enter(graph_.id_at(index));
    pin_members(graph_.id_at(index));
  }
  for (std::uint32_t index = 0; index < graph_.symbols.size(); ++index) {
    std::uint32_t& first = entry(space_of(graph_.symbols[index].kind), graph_.symbols[index].name);
    if (first == 0) first = index + 1;
  }
  commit();
  if (parent_) ++parent_->children_;
}

Builder::~Builder() {
  if (parent_) --parent_->children_;
}

Name Builder::intern(std::string_view name) {
  if (name.find('\0') != std::string_view::npos) refuse(Refusal::bad_name, "a name holds a NUL");
  return graph_.names->intern(name);
}

TypeId Builder::expect(TypeId id, Kind kind) const {
  const TypeId resolved = is_alias(at(id).kind) ? resolve(graph_, id) : id;
  const Kind found = graph_[resolved].kind;
  if (found == kind || (is_record(found) && is_record(kind))) return resolved;
  const Refusal refusal = kind == Kind::enum_      ? Refusal::not_enum
                          : kind == Kind::array    ? Refusal::not_array
                          : kind == Kind::function ? Refusal::not_function
                                                   : Refusal::not_record;
  refuse(refusal, "`{}` is no {}{}", spell(graph_, id), found == Kind::forward ? "defined " : "",
         is_record(kind) ? "struct or union" : name(kind));
}

TypeId Builder::changeable(TypeId id, Kind kind) const {
  id = expect(id, kind);
  if (!graph_.owns(id)) refuse(Refusal::in_parent, "`{}` is the parent's", spell(graph_, id));
  if (state(id).links.pins != 0) {
    refuse(Refusal::in_use, "`{}` cannot change, as another type was laid out around it",
           spell(graph_, id));
  }
  return id;
}

void Builder::check_object(TypeId id) const {
  const Kind kind = is_alias(at(id).kind) ? graph_[resolve(graph_, id)].kind : graph_[id].kind;
  if (kind == Kind::void_ || kind == Kind::function)
    refuse(Refusal::not_object, "`{}` is no type of data", spell(graph_, id));
}

void Builder::check(const Node& node, std::string_view name) const {
  at(node.target);
  const bool is_number = node.kind == Kind::integer || node.kind == Kind::floating;
  if (name.empty() && (is_number || node.kind == Kind::typedef_ || node.kind == Kind::forward))
    refuse(Refusal::no_name, "a type of kind {} needs a name", dverg::name(node.kind));
  if (node.kind == Kind::forward && !has_tag(node.declares))
    refuse(Refusal::not_tag, "only a struct, union or enum can be declared forward");
  if (is_record(node.kind) && node.size > most_bytes)
    refuse(Refusal::too_large, "a size of {} bytes is too large", node.size);
  if (node.kind == Kind::enum_ && (!std::has_single_bit(node.size) || node.size > 8))
    refuse(Refusal::bad_encoding, "an enum has 1, 2, 4 or 8 bytes, not {}", node.size);
  if (is_number && (node.size == 0 || node.size > std::numeric_limits<std::uint16_t>::max() / 8 ||
                    node.bit_size == 0 || node.bit_offset > most_slice_bits ||
                    node.bit_offset + node.bit_size > static_cast<int>(8 * node.size))) {
    refuse(Refusal::bad_encoding, "`{}` cannot have that size or those bits", name);
  }
  if (node.kind == Kind::floating &&
      (node.format == FloatFormat::none || node.format > FloatFormat::long_double_imaginary)) {
    refuse(Refusal::bad_encoding, "`{}` has no known float format", name);
  }
}

TypeId Builder::append(const Node& node, std::span<const Member> parts) {
  const TypeId id = graph_.add(node, parts);
  states_.emplace_back();
  enter(id);
  return id;
}

void Builder::enter(TypeId id) {
  Node& node = graph_.nodes[index_of(id)];
  if (is_derived(node)) state(id).links.next_derived = std::exchange(derived_list(node.target), id);
  if (!is_root(node)) return;
  std::uint32_t& root = entry(space_of(tag_or_kind(node)), node.name);
  if (root == no_type) root = id;
  node.is_hidden = root != id;
}

TypeId Builder::add(Node node, std::string_view name, bool is_sized) {
  check(node, name);
  node.name = intern(name);
  TypeId id = no_type;
  if (is_root(node)) {
    const NameSpace space = space_of(tag_or_kind(node));
    id = own_entry(space, node.name);
    if (node.kind == Kind::forward || node.kind == Kind::void_ || node.kind == Kind::unknown) {
      const TypeId known = id != no_type || !parent_ ? id : parent_->find(space, name);
      if (known != no_type && tag_or_kind(graph_[known]) == tag_or_kind(node)) return known;
    }
    if (id != no_type && graph_[id].kind != Kind::forward)
      refuse(Refusal::duplicate_type, "`{}` is already defined", spell(graph_, id));
  }
  if (id == no_type) {
    id = append(node);
  } else {
    change(id) = node;
  }
  state(id).growth = {.is_unsized = !is_sized, .knows_end = true};
  return id;
}

void Builder::check_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset) const {
  at(base);
  const Node& whole = graph_[resolve(graph_, base)];
  if (whole.kind != Kind::integer && whole.kind != Kind::floating && whole.kind != Kind::enum_)
    refuse(Refusal::not_scalar, "`{}` is no integer, float or enum", spell(graph_, base));
  if (bit_size == 0 || bit_size > most_slice_bits || bit_offset > most_slice_bits ||
      bit_offset + bit_size > 8 * whole.size) {
    refuse(Refusal::slice_overflow, "`{}` cannot give {} bits from bit {}", spell(graph_, base),
           bit_size, bit_offset);
  }
}

TypeId Builder::add_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset) {
  check_slice(base, bit_size, bit_offset);
  return append({.size = std::bit_ceil((bit_size + 7) / 8),
                 .target = base,
                 .bit_size = static_cast<std::uint16_t>(bit_size),
                 .bit_offset = static_cast<std::uint16_t>(bit_offset),
                 .kind = Kind::slice,
                 .is_hidden = true});
}

Node Builder::array_node(const ArrayInfo& array) const {
  check_object(array.element);
  if (at(array.index).kind == Kind::forward)
    refuse(Refusal::incomplete, "the index type `{}` is incomplete", spell(graph_, array.index));
  if (!std::in_range<std::uint32_t>(array.count) ||
      array.count >
          most_bytes / std::max<std::uint64_t>(size_of(graph_, array.element).value_or(1), 1)) {
    refuse(Refusal::too_large, "an array of {} elements is too large", array.count);
  }
  return {.size = array.count, .target = array.element, .second = array.index, .kind = Kind::array};
}

TypeId Builder::add_array(const ArrayInfo& array) { return append(array_node(array)); }

void Builder::set_array(TypeId id, const ArrayInfo& array) {
  id = changeable(id, Kind::array);
  const Node node = array_node(array);
  if (leads_to(graph_, {array.element, array.index}, id))
    refuse(Refusal::cycle, "`{}` would contain itself", spell(graph_, id));
  change(id) = node;
}

TypeId Builder::add_function(const FunctionInfo& function) {
  at(function.result);
  if (function.parameters.size() + (function.is_variadic ? 1 : 0) > most_parts)
    refuse(Refusal::too_large, "a function has at most {} parameters", most_parts);
  for (const TypeId parameter : function.parameters) at(parameter);
  // In CTF a final 0 means "...", so a last parameter that is not known needs a record.
  const bool needs_placeholder = !function.is_variadic && !function.parameters.empty() &&
                                 function.parameters.back() == no_type;
  const TypeId placeholder = needs_placeholder ? append({}) : no_type;
  const TypeId id = append(
      {.target = function.result, .kind = Kind::function, .is_variadic = function.is_variadic});
  for (const TypeId parameter : function.parameters)
    append_part(id, {.type = parameter, .role = Role::parameter});
  if (needs_placeholder) graph_.members.back().type = placeholder;
  return id;
}

void Builder::check_room(TypeId id, Name name, Refusal if_duplicate) const {
  if (graph_[id].member_count >= most_parts)
    refuse(Refusal::too_large, "`{}` is full, with {} members", spell(graph_, id), most_parts);
  if (find_own_part(id, name) != nullptr)
    refuse(if_duplicate, "`{}` already has `{}`", spell(graph_, id), name.view());
}

// A type's parts lie side by side. When others are in the way they move to the end, with room to
// double, and the old run stays as it is for a rollback to return to.
void Builder::append_part(TypeId id, const Member& part) {
  std::vector<Member>& members = graph_.members;
  Node& node = graph_.nodes[index_of(id)];
  std::uint32_t& capacity = state(id).growth.capacity;
  if (node.member_count < capacity) {
    members[node.first_member + node.member_count++] = part;
    return;
  }
  const std::size_t end = members.size();
  if (end + (2 * node.member_count) >= std::numeric_limits<std::uint32_t>::max())
    refuse(Refusal::too_large, "there are too many members");
  if (node.member_count == 0) node.first_member = static_cast<std::uint32_t>(end);
  if (node.first_member + node.member_count == end) {
    members.push_back(part);
  } else {
    members.resize(end + (2 * node.member_count));
    std::copy_n(&members[node.first_member], node.member_count, &members[end]);
    members[end + node.member_count] = part;
    node.first_member = static_cast<std::uint32_t>(end);
    capacity = 2 * node.member_count;
  }
  ++node.member_count;
}

void Builder::add_enumerator(TypeId id, std::string_view name, std::int64_t value) {
  id = changeable(id, Kind::enum_);
  if (name.empty()) refuse(Refusal::no_name, "an enumerator needs a name");
  const Name interned = intern(name);
  check_room(id, interned, Refusal::duplicate_enumerator);
  if (!std::in_range<std::int32_t>(value))
    refuse(Refusal::value_overflow, "{} does not fit the 32 signed bits of CTF", value);
  const std::uint64_t bits = 8 * graph_[id].size;
  if (bits != 0 && bits < 32 && (value < 0 ? value >> (bits - 1) != -1 : value >> bits != 0))
    refuse(Refusal::value_overflow, "{} does not fit `{}`", value, spell(graph_, id));
  change(id);
  append_part(
      id, {.name = interned, .value = static_cast<std::uint64_t>(value), .role = Role::enumerator});
}

void Builder::add_symbol(Symbol::Kind kind, std::string_view name, TypeId type) {
  if (name.empty()) refuse(Refusal::no_name, "a variable or symbol needs a name");
  if (kind == Symbol::Kind::function) {
    expect(type, Kind::function);
  } else if (type == no_type) {
    refuse(Refusal::bad_id, "`{}` needs a type, if only a placeholder", name);
  } else if (at(type); graph_[resolve(graph_, type)].kind == Kind::function) {
    refuse(Refusal::not_object, "`{}` is no type of data", spell(graph_, type));
  }
  const Name interned = intern(name);
  std::uint32_t& known = entry(space_of(kind), interned);
  if (known != 0) refuse(Refusal::duplicate_symbol, "`{}` already has a type", name);
  graph_.symbols.push_back({.name = interned, .type = type, .kind = kind});
  known = static_cast<std::uint32_t>(graph_.symbols.size());
}

void Builder::rename(std::string Graph::* which, std::string_view name) {
  if (which == &Graph::parent_name && !graph_.is_child)
    refuse(Refusal::not_child, "only a child dictionary names a parent");
  if (which == &Graph::parent_name && name.empty())
    refuse(Refusal::no_name, "a child's parent needs a name");
  renamings_.push_back({which, std::exchange(graph_.*which, intern(name).view())});
}

TypeId Builder::copy(Builder& source, TypeId id) {
  source.at(id);
  if (source.graph_.model.pointer_size != graph_.model.pointer_size) {
    refuse(Refusal::model_mismatch, "types with pointers of {} and of {} bytes do not mix",
           source.graph_.model.pointer_size, graph_.model.pointer_size);
  }
  if (!copier_) copier_ = std::make_unique<Copier>(*this);
  return copier_->copy(source, id);
}

}  // namespace dverg::types
