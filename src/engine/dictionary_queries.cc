// Asking a dictionary.
#include "dverg/dictionary.h"
#include "types/builder.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg {
namespace {

using types::Kind;
using types::Member;
using types::Node;

std::optional<TypeId> if_found(TypeId id) {
  return id == no_type ? std::nullopt : std::optional(id);
}

MemberInfo describe(const Member& field) {
  return {field.name.view(), field.type, field.value, field.bit_size};
}

}  // namespace

TargetModel Dictionary::model() const {
  return {state_->graph().model.pointer_size, state_->graph().model.machine};
}

bool Dictionary::is_child() const { return state_->graph().is_child; }
std::string Dictionary::unit_name() const { return state_->graph().unit_name; }
std::string Dictionary::parent_name() const { return state_->graph().parent_name; }

std::optional<TypeId> Dictionary::find(std::string_view c_name) const {
  return if_found(state_->find(c_name));
}

std::optional<TypeId> Dictionary::pointer_to(TypeId id) const {
  return if_found(state_->pointer_to(id));
}

bool Dictionary::has(TypeId id) const { return id != no_type && state_->graph().has(id); }

std::vector<TypeId> Dictionary::types() const {
  std::vector<TypeId> ids(state_->graph().nodes.size() - 1);
  for (std::size_t index = 0; index < ids.size(); ++index)
    ids[index] = state_->graph().id_at(index + 1);
  return ids;
}

TypeKind Dictionary::kind(TypeId id) const { return state_->at(id).kind; }
TypeKind Dictionary::forwarded_kind(TypeId id) const { return tag_or_kind(state_->at(id)); }
std::string_view Dictionary::name(TypeId id) const { return state_->at(id).name.view(); }

Visibility Dictionary::visibility(TypeId id) const {
  return state_->at(id).is_hidden ? Visibility::hidden : Visibility::root;
}

std::string Dictionary::spell(TypeId id) const {
  state_->at(id);
  return types::spell(state_->graph(), id);
}

std::optional<TypeId> Dictionary::target(TypeId id) const {
  const Node& node = state_->at(id);
  const bool has_target =
      node.kind == Kind::pointer || node.kind == Kind::slice || types::is_alias(node.kind);
  return has_target ? std::optional(node.target) : std::nullopt;
}

TypeId Dictionary::resolve(TypeId id) const {
  state_->at(id);
  return types::resolve(state_->graph(), id);
}

std::optional<std::uint64_t> Dictionary::size(TypeId id) const {
  state_->at(id);
  return size_of(state_->graph(), id);
}

std::optional<std::uint64_t> Dictionary::alignment(TypeId id) const {
  return state_->alignment(id);
}

std::optional<IntegerEncoding> Dictionary::integer_encoding(TypeId id) const {
  const Node& bits = state_->at(resolve(id));
  const bool is_slice = bits.kind == Kind::slice;
  const Node& whole = is_slice ? state_->at(resolve(bits.target)) : bits;
  if (whole.kind != Kind::integer && !(is_slice && whole.kind == Kind::enum_)) return std::nullopt;
  return IntegerEncoding{static_cast<std::uint32_t>(whole.size),
                         whole.is_signed != 0,
                         whole.is_char != 0,
                         whole.is_bool != 0,
                         bits.bit_size,
                         bits.bit_offset};
}

std::optional<FloatFormat> Dictionary::float_format(TypeId id) const {
  const Node& node = state_->at(resolve(id));
  return node.kind == Kind::floating ? std::optional(node.format) : std::nullopt;
}

ArrayInfo Dictionary::array(TypeId id) const {
  const Node& node = state_->at(state_->expect(id, Kind::array));
  return {node.target, node.size, node.second};
}

FunctionInfo Dictionary::function(TypeId id) const {
  id = state_->expect(id, Kind::function);
  FunctionInfo info{.result = state_->at(id).target,
                    .is_variadic = state_->at(id).is_variadic != 0};
  for (const Member& parameter : state_->graph().members_of(id))
    info.parameters.push_back(parameter.type);
  return info;
}

std::vector<MemberInfo> Dictionary::members(TypeId record) const {
  std::vector<MemberInfo> found;
  for (const Member& member : state_->graph().members_of(state_->expect(record, Kind::struct_)))
    found.push_back(describe(unsliced(state_->graph(), member)));
  return found;
}

std::optional<MemberInfo> Dictionary::find_member(TypeId record, std::string_view name) const {
  const std::optional found = state_->find_member(record, name);
  return found ? std::optional(describe(*found)) : std::nullopt;
}

std::vector<EnumeratorInfo> Dictionary::enumerators(TypeId enumeration) const {
  std::vector<EnumeratorInfo> found;
  for (const Member& each : state_->graph().members_of(state_->expect(enumeration, Kind::enum_)))
    found.push_back({each.name.view(), static_cast<std::int64_t>(each.value)});
  return found;
}

std::optional<std::int64_t> Dictionary::find_enumerator(TypeId enumeration,
                                                        std::string_view name) const {
  const Member* found = state_->find_part(state_->expect(enumeration, Kind::enum_), name);
  return found != nullptr ? std::optional(static_cast<std::int64_t>(found->value)) : std::nullopt;
}

std::optional<TypeId> Dictionary::find_variable(std::string_view name) const {
  return state_->find_symbol(types::NameSpace::variable, name);
}

std::optional<TypeId> Dictionary::find_symbol(std::string_view name) const {
  return state_->find_symbol(types::NameSpace::symbol, name);
}

std::vector<TypedSymbol> Dictionary::symbols() const {
  std::vector<TypedSymbol> found;
  for (const types::Symbol& symbol : state_->graph().symbols)
    found.push_back({symbol.name.view(), symbol.type, static_cast<SymbolKind>(symbol.kind)});
  return found;
}

}  // namespace dverg
