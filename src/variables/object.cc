#include "variables/object.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "types/measure.h"
#include "variables/lookup.h"
#include "variables/pieces.h"

namespace dverg::variables {
namespace {

using types::Kind;
using types::Role;

Storage memory_at(const Term& address) {
  return {{address.is_known() ? Piece::Kind::memory : Piece::Kind::unavailable, address}};
}

// An implicit pointer may name the abstract variable, while its copy in this call has the location.
dwarf::Entry located_copy(const Scopes& scopes, const dwarf::Entry& variable) {
  if (has_storage(variable)) return variable;
  std::vector<dwarf::Entry> copies;
  for (const dwarf::Entry& scope : scopes.outermost_first()) {
    dwarf::for_each_child(scope, [&](const dwarf::Entry& child) {
      const dwarf::Value origin = child.value(At::abstract_origin);
      if (origin && child.unit().reference(origin) == variable) copies.push_back(child);
    });
  }
  return copies.size() == 1 ? copies.front() : variable;
}

}  // namespace

std::optional<std::uint64_t> fixed_size(const types::Graph& graph, TypeId type) {
  TypeId inner = types::resolve(graph, type);
  for (unsigned depth = 0; depth < limits::type_depth && graph[inner].kind == Kind::array;
       ++depth) {
    if (graph[inner].is_unbounded) return std::nullopt;
    inner = types::resolve(graph, graph[inner].target);
  }
  const std::optional size = types::size_of(graph, type);
  return size < limits::laid_out_size ? size : std::nullopt;
}

bool is_text(const types::Node& node) {
  return node.kind == Kind::integer &&
         (node.name.view() == "char" || node.name.view() == "char8_t");
}

Objects::Objects(const module::Module& module, types::TypeImporter& types, const Scopes* scopes)
    : module_(&module), types_(&types), scopes_(scopes) {
  if (scopes != nullptr) locator_.emplace(module, *scopes);
}

Object Objects::of(const dwarf::Entry& variable) {
  const bool is_elsewhere = variable.abbreviation().is_declaration;
  const Object object =
      past_reference(declared(is_elsewhere ? definition_of(*module_, variable) : variable));
  types_->complete(object.type);
  return object;
}

Object Objects::declared(const dwarf::Entry& variable) {
  Object object{types_->type_of(variable)};
  if (variable.abbreviation().is_declaration && !has_storage(variable)) {
    const std::optional address = exported_address(*module_, variable);
    object.storage = memory_at(address ? Term::leaf(Term::Kind::module_address, *address)
                                       : Term::unknown("not defined in this file"));
  } else {
    object.storage = locator_ ? locator_->locate(variable) : locate_static(variable);
  }
  for (Piece& piece : object.storage) {
    if (piece.term.kind() != Term::Kind::module_address) continue;
    const elf::File& binary = module_->binary();
    if (!indirect_data_) indirect_data_.emplace(binary);
    if (const std::optional indirect = indirect_data_->find(piece.term.number())) {
      const unsigned word = binary.address_size();
      piece.term = Term::load(Term::leaf(Term::Kind::module_address, indirect->slot), word)
                       .plus(indirect->offset, word);
    }
  }
  return object;
}

const types::Node& Objects::node_of(TypeId type) const {
  return graph()[types::resolve(graph(), type)];
}

Object Objects::past_reference(const Object& object) {
  const Kind kind = node_of(object.type).kind;
  return kind == Kind::reference || kind == Kind::rvalue_reference ? pointed_at(object, 0) : object;
}

Object Objects::within(const Object& whole, TypeId type, std::int64_t bytes, unsigned bits,
                       std::uint16_t bit_size) const {
  Object object{type, whole.storage, bit_size};
  if (is_plain_memory(whole.storage)) {
    Piece& piece = object.storage.front();
    piece.term = piece.term.plus(bytes, graph().model.pointer_size);
    piece.bit_offset = bits;
  } else if (bytes < 0 || std::cmp_greater_equal(bytes, limits::laid_out_size)) {
    object.storage = {Piece{}};
  } else {
    const Piece& first = whole.storage.front();
    const std::uint64_t whole_size = first.kind == Piece::Kind::bytes
                                         ? first.bytes.size()
                                         : fixed_size(graph(), whole.type).value_or(0);
    const std::uint64_t size = bit_size != 0 ? bit_size : 8 * fixed_size(graph(), type).value_or(0);
    object.storage =
        slice(whole.storage, 8 * whole_size, {(8 * static_cast<std::uint64_t>(bytes)) + bits, size},
              graph().model.order);
  }
  return object;
}

Object Objects::part(const Object& record, const types::Member& member) {
  const types::Member own = member;  // the graph may grow, and move it
  const std::span members = graph().members_of(types::resolve(graph(), record.type));
  const bool is_last = !members.empty() && members.back() == own;
  types_->complete(own.type);
  if (own.role == Role::virtual_base) return virtual_base(record, own);
  Object object = within(record, own.type, static_cast<std::int64_t>(own.bit_offset() / 8),
                         own.bit_offset() % 8, own.bit_size);
  object.ends_record = is_last || node_of(record.type).kind == Kind::union_;
  return object;
}

// Its offset depends on the most derived class, so an expression reads it from the vtable.
Object Objects::virtual_base(const Object& record, const types::Member& base) {
  Term place;
  const std::optional<dwarf::Entry> entry = types_->entry_of(types::resolve(graph(), record.type));
  const auto try_base = [&](const dwarf::Entry& child) {
    if (child.tag() != Tag::inheritance || types_->type_of(child) != base.type) return;
    const Bytes expression = child.value(At::data_member_location).bytes();
    if (expression.empty()) return;
    place = evaluate_number(child.unit(), {child.unit().region(), expression}, {}, address(record));
  };
  if (entry) module_->warnings().guard([&] { dwarf::for_each_child(*entry, try_base); });
  return {base.type, memory_at(place)};
}

Object Objects::nth(const Object& whole, std::int64_t start, TypeId type, std::int64_t index) {
  if (index != 0) types_->complete(type);
  const std::optional size = fixed_size(graph(), type);
  std::int64_t offset = 0;
  if (index != 0 && !size)
    return {type, {Piece::missing("in an array whose rows have no fixed size")}};
  if (__builtin_mul_overflow(index, size.value_or(0), &offset) ||
      __builtin_add_overflow(offset, start, &offset)) {
    return {type, {Piece::missing("beyond the address space")}};
  }
  return within(whole, type, offset, 0, 0);
}

Object Objects::element(const Object& array, std::int64_t index) {
  types_->complete(array.type);
  return nth(array, 0, node_of(array.type).target, index);
}

Object Objects::target(const Object& pointer) {
  const Object object = pointed_at(pointer, 0);
  types_->complete(object.type);
  return object;
}

Object Objects::pointed_at(const Object& pointer, std::int64_t index) {
  const TypeId type = node_of(pointer.type).target;
  const Piece& piece = pointer.storage.front();
  if (piece.kind != Piece::Kind::implicit_pointer || !piece.target)
    return nth({type, memory_at(value(pointer))}, 0, type, index);
  types_->complete(type);
  const Object whole =
      declared(scopes_ != nullptr ? located_copy(*scopes_, *piece.target) : *piece.target);
  types_->complete(whole.type);
  return nth(whole, piece.offset, type, index);
}

Term Objects::value(const Object& object) const {
  const std::uint64_t size =
      object.bit_size != 0 ? object.bit_size : 8 * fixed_size(graph(), object.type).value_or(0);
  const Term number =
      join(object.storage, size, node_of(object.type).is_signed, graph().model.order);
  return locator_ ? locator_->unless_blank(number) : number;
}

Term Objects::address(const Object& object) const {
  const Piece& first = object.storage.front();
  if (first.kind == Piece::Kind::unavailable) return first.term;
  const bool is_whole =
      first.bit_size == 0 || first.bit_size / 8 >= fixed_size(graph(), object.type).value_or(0);
  if (first.kind != Piece::Kind::memory || object.storage.size() != 1 || !is_whole)
    return Term::unknown("not in memory");
  return first.term;
}

}  // namespace dverg::variables
