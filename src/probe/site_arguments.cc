#include "probe/site_arguments.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "probe/marker_arguments.h"
#include "probe/object_fetch.h"
#include "probe/raw_fetch.h"
#include "probe/result.h"
#include "types/measure.h"

namespace dverg::probe {
namespace {

using variables::Object;
using variables::PathError;

class Resolver {
 public:
  Resolver(const Target& target, types::TypeImporter& types, const Site& site, const Spec& spec)
      : target_(&target),
        types_(&types),
        site_(&site),
        spec_(&spec),
        writer_(target, site),
        scopes_(site.point ? std::optional(variables::Scopes(*site.point)) : std::nullopt),
        objects_(target.module(), types, scopes_ && !site.is_return ? &*scopes_ : nullptr) {
    if (site.marker) marker_arguments_ = read_marker_arguments(target, site.marker->arguments);
  }

  std::vector<SiteArgument> resolve(std::span<const Argument> arguments) {
    for (const Argument& argument : arguments) names_.insert(argument.name.text);
    for (const Argument& argument : arguments) {
      add_argument(argument);
      ++index_;
    }
    return std::move(resolved_);
  }

 private:
  void add_argument(const Argument& argument) {
    using enum Argument::Kind;
    const std::string& label = argument.expression.text;
    if (argument.kind == parameters || argument.kind == locals) {
      add_all(argument);
    } else if (argument.kind == raw) {
      add(argument, label, format("arg{}", index_ + 1),
          [&] { return raw_fetch(*target_, *site_, *spec_, argument); });
    } else {
      add(argument, label, argument.path.last_name(),
          [&] { return argument.kind == result ? fetch_result(argument) : fetch_path(argument); });
    }
  }

  void add_all(const Argument& argument) {
    const bool wants_locals = argument.kind == Argument::Kind::locals;
    if (site_->marker && !wants_locals) {
      for (std::size_t index = 0; index < marker_arguments_.size(); ++index) {
        const std::string name = format("arg{}", index + 1);
        add(argument, name, name, [&] { return fetch_marker_argument(index, {}); });
      }
    } else if (!scopes_) {
      resolved_.push_back({index_, argument.word.text, {}, {}, "needs debug info"});
    } else {
      for (const variables::Variable& variable : scopes_->locals()) {
        if (variable.name.empty() || (!wants_locals && !variable.is_parameter)) continue;
        add(argument, variable.name, variable.name,
            [&] { return fetch_object(writer_, objects_, objects_.of(variable.entry), {}); });
      }
    }
  }

  template <typename Make>
  void add(const Argument& argument, std::string_view label, std::string_view name,
           const Make& make) {
    SiteArgument& added = resolved_.emplace_back(SiteArgument{index_, std::string(label)});
    added.name = argument.name.text.empty() ? unique_name(name) : argument.name.text;
    try {
      Fetch fetch = make();
      if (argument.is_user_memory) read_user_memory(fetch);
      fetch.check_limits();
      added.fetch = std::move(fetch);
    } catch (const Refusal& refusal) {
      added.refusal = refusal.what();
    } catch (const PathError& error) {
      added.refusal = format("does not apply there ({})", error.what());
      added.mistake = error;
    }
  }

  // Only a kprobe has two kinds of memory.
  void read_user_memory(Fetch& fetch) const {
    if (target_->kind() == Target::Kind::user) return;
    if (fetch.source.find_first_of("+-") != 0) throw Refusal("is not read through a pointer");
    fetch.source.insert(1, 1, 'u');
  }

  std::string unique_name(std::string_view wanted) {
    std::string name = to_identifier(wanted, kernel_limits::argument_name);
    for (unsigned number = 1; is_reserved_name(name) || !names_.insert(name).second; ++number) {
      const std::string suffix = format("_{}", number);
      name = to_identifier(wanted, kernel_limits::argument_name - suffix.size()) + suffix;
    }
    return name;
  }

  Fetch fetch_marker_argument(std::size_t index, const ArgumentType& type) const {
    const MarkerArgument& argument = marker_arguments_[index];
    Fetch fetch =
        fetch_number(writer_, argument.value, argument.bit_count, argument.is_signed, type);
    if (argument.is_float && type.kind == ArgumentType::Kind::from_source)
      throw Refusal("is a float, which the kernel cannot print; ':x' gives its bits");
    return fetch;
  }

  Fetch fetch_path(const Argument& argument) {
    const variables::Path& path = argument.path;
    for (std::size_t index = 0; index < marker_arguments_.size(); ++index) {
      if (argument.expression.text == format("arg{}", index + 1))
        return fetch_marker_argument(index, argument.type);
    }
    if (site_->is_return && scopes_ &&
        std::ranges::count(scopes_->locals(), path.variable, &variables::Variable::name) != 0) {
      throw PathError(ErrorCode::invalid_argument,
                      format("'{}' is gone when the function returns; a return probe reads "
                             "$retval and globals",
                             path.variable),
                      path.position);
    }
    return fetch_object(writer_, objects_, objects_.find(path), argument.type);
  }

  Fetch fetch_result(const Argument& argument) {
    Object object = find_result(*target_, *types_, *site_);
    if (!site_->point) {
      if (!argument.path.steps.empty()) throw Refusal("needs debug info");
      return fetch_number(writer_, object.storage.front().term, 64, false, argument.type);
    }
    const TypeKind kind = objects_.graph()[types::resolve(objects_.graph(), object.type)].kind;
    if (kind == TypeKind::reference || kind == TypeKind::rvalue_reference)
      object = objects_.target(object);
    for (const variables::Step& step : argument.path.steps) object = objects_.follow(object, step);
    return fetch_object(writer_, objects_, object, argument.type);
  }

  const Target* target_;
  types::TypeImporter* types_;
  const Site* site_;
  const Spec* spec_;
  FetchWriter writer_;
  std::optional<variables::Scopes> scopes_;
  variables::Objects objects_;
  std::vector<MarkerArgument> marker_arguments_;
  std::set<std::string> names_;
  std::vector<SiteArgument> resolved_;
  std::size_t index_ = 0;
};

}  // namespace

std::vector<SiteArgument> resolve_arguments(const Target& target, types::TypeImporter& types,
                                            const Site& site, const Spec& spec,
                                            std::span<const Argument> arguments) {
  if (arguments.empty()) return {};
  return Resolver(target, types, site, spec).resolve(arguments);
}

}  // namespace dverg::probe
