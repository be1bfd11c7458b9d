// Creating and changing a dictionary.
#include "dverg/dictionary.h"

#include <algorithm>

#include "ctf/ctf.h"
#include "types/builder.h"

namespace dverg {
namespace {

using types::Graph;
using types::Kind;
using types::Symbol;

// A number that is too large stays too large, for the builder to refuse.
std::uint16_t saturated(std::uint64_t bits) {
  return static_cast<std::uint16_t>(std::min<std::uint64_t>(bits, 0xffff));
}

bool hides(Visibility visibility) { return visibility == Visibility::hidden; }

}  // namespace

Dictionary::Dictionary(TargetModel model)
    : state_(std::make_shared<types::Builder>(Graph{.model = {model.pointer_size, model.machine}},
                                              nullptr)) {}

Dictionary Dictionary::child_of(Dictionary& parent) {
  return Dictionary(
      std::make_shared<types::Builder>(Graph{.model = parent.state_->graph().model,
                                             .is_child = true,
                                             .parent_name = std::string(ctf::default_name)},
                                       parent.state_));
}

void Dictionary::set_unit_name(std::string_view name) { state_->rename(&Graph::unit_name, name); }

void Dictionary::set_parent_name(std::string_view name) {
  state_->rename(&Graph::parent_name, name);
}

TypeId Dictionary::add_void() { return state_->add({.kind = Kind::void_}, "void"); }

TypeId Dictionary::add_unknown(std::string_view name, Visibility visibility) {
  return state_->add({.kind = Kind::unknown, .is_hidden = hides(visibility)}, name);
}

TypeId Dictionary::add_forward(TypeKind tag, std::string_view name, Visibility visibility) {
  return state_->add({.kind = Kind::forward, .declares = tag, .is_hidden = hides(visibility)},
                     name);
}

TypeId Dictionary::add_integer(std::string_view name, const IntegerEncoding& encoding,
                               Visibility visibility) {
  return state_->add(
      {.size = encoding.size,
       .bit_size = saturated(encoding.bit_size != 0 ? encoding.bit_size : 8UL * encoding.size),
       .bit_offset = saturated(encoding.bit_offset),
       .kind = Kind::integer,
       .is_signed = encoding.is_signed,
       .is_char = encoding.is_char,
       .is_bool = encoding.is_bool,
       .is_hidden = hides(visibility)},
      name);
}

TypeId Dictionary::add_float(std::string_view name, std::uint32_t size, FloatFormat format,
                             Visibility visibility) {
  return state_->add({.size = size,
                      .bit_size = saturated(8UL * size),
                      .kind = Kind::floating,
                      .format = format,
                      .is_hidden = hides(visibility)},
                     name);
}

TypeId Dictionary::add_typedef(std::string_view name, TypeId target, Visibility visibility) {
  return state_->add({.target = target, .kind = Kind::typedef_, .is_hidden = hides(visibility)},
                     name);
}

TypeId Dictionary::add_pointer(TypeId target) {
  return state_->add({.target = target, .kind = Kind::pointer});
}

TypeId Dictionary::add_const(TypeId target) {
  return state_->add({.target = target, .kind = Kind::const_});
}

TypeId Dictionary::add_volatile(TypeId target) {
  return state_->add({.target = target, .kind = Kind::volatile_});
}

TypeId Dictionary::add_restrict(TypeId target) {
  return state_->add({.target = target, .kind = Kind::restrict_});
}

TypeId Dictionary::add_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset) {
  return state_->add_slice(base, bit_size, bit_offset);
}

TypeId Dictionary::add_array(const ArrayInfo& array) { return state_->add_array(array); }
void Dictionary::set_array(TypeId id, const ArrayInfo& array) { state_->set_array(id, array); }

TypeId Dictionary::add_function(const FunctionInfo& function) {
  return state_->add_function(function);
}

TypeId Dictionary::add_struct(std::string_view name, std::optional<std::uint64_t> size,
                              Visibility visibility) {
  return state_->add(
      {.size = size.value_or(0), .kind = Kind::struct_, .is_hidden = hides(visibility)}, name,
      size.has_value());
}

TypeId Dictionary::add_union(std::string_view name, std::optional<std::uint64_t> size,
                             Visibility visibility) {
  return state_->add(
      {.size = size.value_or(0), .kind = Kind::union_, .is_hidden = hides(visibility)}, name,
      size.has_value());
}

TypeId Dictionary::add_enum(std::string_view name, std::uint32_t size, Visibility visibility) {
  return state_->add(
      {.size = size, .kind = Kind::enum_, .is_signed = true, .is_hidden = hides(visibility)}, name);
}

void Dictionary::add_member(TypeId record, std::string_view name, TypeId type,
                            std::optional<std::uint64_t> bit_offset) {
  state_->add_member(record, name, type, std::nullopt, bit_offset);
}

void Dictionary::add_bit_field(TypeId record, std::string_view name, TypeId type,
                               std::uint32_t bit_size, std::optional<std::uint64_t> bit_offset) {
  state_->add_member(record, name, type, bit_size, bit_offset);
}

void Dictionary::add_enumerator(TypeId enumeration, std::string_view name, std::int64_t value) {
  state_->add_enumerator(enumeration, name, value);
}

void Dictionary::add_variable(std::string_view name, TypeId type) {
  state_->add_symbol(Symbol::Kind::variable, name, type);
}

void Dictionary::add_data_symbol(std::string_view name, TypeId type) {
  state_->add_symbol(Symbol::Kind::data, name, type);
}

void Dictionary::add_function_symbol(std::string_view name, TypeId type) {
  state_->add_symbol(Symbol::Kind::function, name, type);
}

TypeId Dictionary::copy(const Dictionary& source, TypeId id) {
  return state_->copy(*source.state_, id);
}

Snapshot Dictionary::snapshot() { return state_->snapshot(); }
void Dictionary::rollback(Snapshot snapshot) { state_->rollback(snapshot); }
void Dictionary::commit() { state_->commit(); }
void Dictionary::discard() { state_->discard(); }

}  // namespace dverg
