// The part of `Objects` that follows what a user wrote, and explains the mistakes in it.

#include "base/format.h"
#include "types/spelling.h"
#include "variables/lookup.h"
#include "variables/members.h"
#include "variables/object.h"

namespace dverg::variables {
namespace {

using types::Kind;

[[noreturn]] void fail(std::size_t position, std::string_view cause) {
  throw PathError(ErrorCode::invalid_argument, cause, position);
}

}  // namespace

Object Objects::find(const Path& path) {
  Object object = past_reference(look_up(path));
  for (const Step& step : path.steps) object = follow(object, step);
  types_->complete(object.type);
  return object;
}

Object Objects::look_up(const Path& path) {
  const std::string& name = path.variable;
  NearNames near(name);
  const std::vector<Variable> locals =
      scopes_ != nullptr ? scopes_->locals() : std::vector<Variable>();
  const auto local = [&](std::string_view wanted) -> std::optional<Object> {
    const auto found = std::ranges::find(locals, wanted, &Variable::name);
    if (found == locals.end()) return std::nullopt;
    const dwarf::Entry& entry = found->entry;
    return declared(entry.abbreviation().is_declaration ? definition_of(*module_, entry) : entry);
  };
  const auto member_of = [&](const std::optional<Object>& holder, std::string_view wanted,
                             NearNames& others) -> std::optional<Object> {
    if (!holder) return std::nullopt;
    const bool is_pointer = node_of(holder->type).kind == Kind::pointer;
    return find_member(is_pointer ? target(*holder) : *holder, wanted, path.position, others);
  };
  if (name != "this") {
    if (const std::optional found = local(name)) return *found;
  }

  // A lambda's captures are members of its closure. gcc calls that `__closure`, and puts `__`
  // before their names. clang calls it `this`, and a captured `this` is a member too.
  NearNames unused(name);
  std::optional<Object> self = local("this");
  const std::optional<Object> closure = local("__closure");
  if (!self) self = member_of(closure, "__this", unused);
  if (name != "this" && !name.starts_with("::")) {
    if (const std::optional found = member_of(closure, "__" + name, unused)) return *found;
    if (const std::optional found = member_of(self, name, near)) return *found;
  }
  const bool is_unnamed = self && node_of(node_of(self->type).target).name.empty();
  const std::optional captured = is_unnamed ? member_of(self, "this", unused) : std::nullopt;
  if (name == "this" && self) return captured.value_or(*self);
  if (const std::optional found = member_of(captured, name, near)) return *found;

  if (const std::optional found = find_outside(*module_, scopes_, path, near))
    return declared(*found);
  for (const Variable& variable : locals) near.consider(variable.name);
  throw PathError(ErrorCode::not_found,
                  format("no variable '{}' is visible here{}", name, suggestion(near.take())),
                  path.position);
}

std::optional<Object> Objects::find_member(const Object& record, std::string_view name,
                                           std::size_t position, NearNames& near) {
  const std::vector<MemberRoute> routes = find_members(*types_, record.type, name, near);
  if (routes.empty()) return std::nullopt;
  if (routes.size() > 1) {
    std::vector<std::string> choices;
    for (const MemberRoute& route : routes) {
      const bool shares_owner = routes[0].owner == routes[1].owner && !route.steps.empty();
      const TypeId base = shares_owner ? route.steps.front().type : route.owner;
      choices.push_back(format("{}::{}", node_of(base).name.view(), split_name(name).bare));
    }
    fail(position, format("several bases have '{}': use {}", name, alternatives(choices)));
  }
  if (const std::optional<dwarf::Entry>& entry = routes.front().static_member)
    return declared(definition_of(*module_, *entry));
  Object object = record;
  for (const types::Member& step : routes.front().steps) object = part(object, step);
  return object;
}

Object Objects::follow(const Object& object, const Step& step) {
  const Kind kind = node_of(object.type).kind;
  const bool leads_on = kind == Kind::pointer || kind == Kind::array;
  const bool is_record = types::is_record(kind) || kind == Kind::forward;
  const auto refuse = [&](std::string_view what) {
    fail(step.position, format("'{}' has the type {}, which {}", step.operand,
                               types::spell(graph(), object.type), what));
  };
  switch (step.kind) {
    case Step::Kind::dot:
      if (kind == Kind::pointer)
        fail(step.position, format("'{}' is a pointer: use '->'", step.operand));
      if (kind == Kind::array)
        fail(step.position, format("'{0}' is an array: use '{0}[0].'", step.operand));
      if (!is_record) refuse("has no members");
      return member(object, step);
    case Step::Kind::arrow: {
      if (is_record) fail(step.position, format("'{}' is not a pointer: use '.'", step.operand));
      if (!leads_on) refuse("has no members");
      const Object record = indexed(object, step);
      const Kind inner = node_of(record.type).kind;
      if (inner == Kind::pointer)
        fail(step.position, format("'{0}' points to a pointer: use '{0}[0]->'", step.operand));
      if (!types::is_record(inner) && inner != Kind::forward) refuse("leads to no members");
      return member(record, step);
    }
    case Step::Kind::address: {
      if (object.bit_size != 0)
        fail(step.position, format("'{}' is a bit-field, which has no address", step.operand));
      const Term place = address(object);
      return {types_->pointer_to(object.type),
              {{place.is_known() ? Piece::Kind::value : Piece::Kind::unavailable, place}}};
    }
    default:
      if (!leads_on) refuse("is neither a pointer nor an array");
      return indexed(object, step);
  }
}

Object Objects::indexed(const Object& object, const Step& step) {
  const types::Node node = node_of(object.type);
  if (node.kind == Kind::pointer) {
    const Kind kind = graph()[types_->complete(node.target)].kind;
    if (kind == Kind::void_ || kind == Kind::function ||
        (kind == Kind::forward && step.index != 0)) {
      fail(step.position, format("'{}' points to {}, which has no size", step.operand,
                                 types::spell(graph(), node.target)));
    }
    return pointed_at(object, step.index);
  }
  // Before C99, an array that runs on past its struct was given the length 0 or 1.
  const bool is_open =
      node.is_unbounded || node.size == 0 || (node.size == 1 && object.ends_record);
  if (step.index < 0)
    fail(step.argument_position, format("'{}' is an array, and starts at 0", step.operand));
  if (!is_open && std::cmp_greater_equal(step.index, node.size)) {
    fail(step.argument_position, format("index {} is past the end of '{}': use 0 to {}", step.index,
                                        step.operand, node.size - 1));
  }
  return element(object, step.index);
}

Object Objects::member(const Object& record, const Step& step) {
  NearNames near(step.member);
  if (const std::optional found = find_member(record, step.member, step.argument_position, near))
    return past_reference(*found);
  TypeId type = record.type;
  while (types::is_qualifier(graph()[type].kind)) type = graph()[type].target;
  const std::string name = types::spell(graph(), type);
  throw PathError(
      ErrorCode::not_found,
      node_of(type).kind == Kind::forward
          ? format("{} is only declared here, and other files have no definition or differ", name)
          : format("{} has no member '{}'{}", name, step.member, suggestion(near.take())),
      step.argument_position);
}

}  // namespace dverg::variables
