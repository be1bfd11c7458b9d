#include "probe/site_arguments.h"

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "probe/object_fetch.h"
#include "probe/raw_fetch.h"
#include "probe/result.h"
#include "types/measure.h"

namespace dverg::probe {
namespace {

using variables::Object;
using variables::PathError;

Fetch fetch_subject(const FetchWriter& writer, variables::Objects& objects,
                    const SiteArgument::Subject& subject, const ArgumentType& type) {
  if (const auto* object = std::get_if<Object>(&subject))
    return fetch_object(writer, objects, *object, type);
  const auto* number = std::get_if<MarkerArgument>(&subject);
  if (number == nullptr) return std::get<Fetch>(subject);
  Fetch fetch = fetch_number(writer, number->value, number->bit_count, number->is_signed, type);
  if (number->is_float && type.kind == ArgumentType::Kind::from_source)
    throw Refusal("is a float, which the kernel cannot print; ':x' gives its bits");
  return fetch;
}

}  // namespace

ArgumentFinder::ArgumentFinder(const Target& target, types::TypeImporter& types, const Site& site)
    : target_(&target),
      types_(&types),
      site_(&site),
      scopes_(site.point ? std::optional(variables::Scopes(*site.point)) : std::nullopt),
      objects_(target.module(), types, scopes_ && !site.is_return ? &*scopes_ : nullptr) {
  if (site.marker) marker_arguments_ = read_marker_arguments(target, site.marker->arguments);
}

template <typename Find>
void ArgumentFinder::add(const Argument& argument, std::string_view label, std::string_view name,
                         const Find& find) {
  SiteArgument& added = found_.emplace_back(SiteArgument{index_, std::string(label)});
  added.name = argument.name.text.empty() ? unique_name(name) : argument.name.text;
  try {
    added.subject = find();
  } catch (const Refusal& refusal) {
    added.refusal = refusal.what();
  } catch (const PathError& error) {
    added.refusal = format("does not apply there ({})", error.what());
    added.mistake = error;
  }
}

std::vector<SiteArgument> ArgumentFinder::find(const Spec& spec,
                                               std::span<const Argument> arguments) {
  names_.clear();
  for (const Argument& argument : arguments) names_.insert(argument.name.text);
  for (index_ = 0; index_ < arguments.size(); ++index_) add_argument(spec, arguments[index_]);
  return std::exchange(found_, {});
}

void ArgumentFinder::add_argument(const Spec& spec, const Argument& argument) {
  const std::string& label = argument.expression.text;
  if (argument.is_list()) {
    add_all(argument);
  } else if (argument.kind == Argument::Kind::raw) {
    add(argument, label, format("arg{}", index_ + 1),
        [&] { return raw_fetch(*target_, *site_, spec, argument); });
  } else {
    add(argument, label, argument.path.last_name(), [&] {
      return argument.kind == Argument::Kind::result ? find_in_result(argument)
                                                     : find_path(argument);
    });
  }
}

void ArgumentFinder::add_all(const Argument& argument) {
  const bool wants_locals = argument.kind == Argument::Kind::locals;
  if (site_->marker && !wants_locals) {
    for (std::size_t index = 0; index < marker_arguments_.size(); ++index) {
      const std::string name = format("arg{}", index + 1);
      add(argument, name, name, [&] { return marker_arguments_[index]; });
    }
  } else if (!scopes_) {
    found_.push_back({.index = index_, .label = argument.word.text, .refusal = "needs debug info"});
  } else {
    for (const variables::Variable& variable : scopes_->locals()) {
      if (variable.name.empty() || (!wants_locals && !variable.is_parameter)) continue;
      add(argument, variable.name, variable.name, [&] { return objects_.of(variable.entry); });
    }
  }
}

std::string ArgumentFinder::unique_name(std::string_view wanted) {
  std::string name = to_identifier(wanted, kernel_limits::argument_name);
  for (unsigned number = 1; is_reserved_name(name) || !names_.insert(name).second; ++number) {
    const std::string suffix = format("_{}", number);
    name = to_identifier(wanted, kernel_limits::argument_name - suffix.size()) + suffix;
  }
  return name;
}

SiteArgument::Subject ArgumentFinder::find_path(const Argument& argument) {
  const variables::Path& path = argument.path;
  for (std::size_t index = 0; index < marker_arguments_.size(); ++index) {
    if (argument.expression.text == format("arg{}", index + 1)) return marker_arguments_[index];
  }
  if (site_->is_return && scopes_ &&
      std::ranges::count(scopes_->locals(), path.variable, &variables::Variable::name) != 0) {
    throw PathError(ErrorCode::invalid_argument,
                    format("'{}' is gone when the function returns; a return probe reads "
                           "$retval and globals",
                           path.variable),
                    path.position);
  }
  return objects_.find(path);
}

SiteArgument::Subject ArgumentFinder::find_in_result(const Argument& argument) {
  if (!site_->is_return)
    throw PathError(ErrorCode::invalid_argument, "$retval needs FUNCTION%return", 0);
  Object object = find_result(*target_, *types_, *site_);
  if (!site_->point) {
    if (!argument.path.steps.empty()) throw Refusal("needs debug info");
    return MarkerArgument{object.storage.front().term};
  }
  const TypeKind kind = objects_.graph()[types::resolve(objects_.graph(), object.type)].kind;
  if (kind == TypeKind::reference || kind == TypeKind::rvalue_reference)
    object = objects_.target(object);
  for (const variables::Step& step : argument.path.steps) object = objects_.follow(object, step);
  types_->complete(object.type);
  return object;
}

std::vector<TypeId> ArgumentFinder::enums_with(std::string_view name) {
  std::vector<TypeId> enums;
  if (!scopes_) return enums;
  const auto search = [&](const auto& self, const dwarf::Entry& scope, unsigned depth) -> void {
    dwarf::for_each_child(scope, [&](const dwarf::Entry& child) {
      const Tag tag = child.tag();
      if (tag == Tag::enumerator && dwarf::bare_name(child) == name)
        enums.push_back(types_->complete(types_->type_at(scope)));
      const bool may_hold_enums = tag == Tag::enumeration_type || tag == Tag::namespace_ ||
                                  tag == Tag::structure_type || tag == Tag::class_type;
      if (may_hold_enums && depth < limits::scope_depth) self(self, child, depth + 1);
    });
  };
  target_->module().warnings().guard([&] {
    for (const dwarf::Entry& scope : scopes_->outermost_first()) search(search, scope, 0);
    search(search, scopes_->function().unit().root(), 0);
  });
  return enums;
}

std::vector<SiteArgument> resolve_arguments(const Target& target, types::TypeImporter& types,
                                            const Site& site, const Spec& spec,
                                            std::span<const Argument> arguments) {
  if (arguments.empty()) return {};
  ArgumentFinder finder(target, types, site);
  const FetchWriter writer(target, site);
  std::vector<SiteArgument> found = finder.find(spec, arguments);
  for (SiteArgument& value : found) {
    if (!value.refusal.empty()) continue;
    const Argument& argument = arguments[value.index];
    try {
      Fetch fetch = fetch_subject(writer, finder.objects(), value.subject, argument.type);
      // Only a kprobe has two kinds of memory.
      if (argument.is_user_memory && target.kind() != Target::Kind::user) {
        if (fetch.source.find_first_of("+-") != 0) throw Refusal("is not read through a pointer");
        fetch.source.insert(1, 1, 'u');
      }
      fetch.check_limits();
      value.fetch = std::move(fetch);
    } catch (const Refusal& refusal) {
      value.refusal = refusal.what();
    }
  }
  return found;
}

}  // namespace dverg::probe
