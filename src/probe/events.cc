#include "probe/events.h"

#include "base/format.h"
#include "module/demangle.h"
#include "probe/argument.h"
#include "probe/fetch.h"

namespace dverg::probe {
namespace {

std::string default_group(const Target& target, const Site& site) {
  std::string group = "probe";
  if (site.marker) {
    group = format("sdt_{}", site.marker->provider);
  } else if (target.kind() == Target::Kind::user) {
    group += '_' + target.name().substr(0, target.name().find_first_of(".-+"));
  }
  return to_identifier(group, kernel_limits::event_name);
}

// Without parameters. A C function goes by the alias that was typed: malloc, and not
// __GI___libc_malloc.
std::string function_name(const Spec& spec, const Site& site) {
  const std::string& typed = spec.point.function.text;
  const auto is_plain = [](std::string_view name) {
    return !name.empty() && !module::is_mangled(name) && to_identifier(name, name.size()) == name;
  };
  if (is_plain(typed) && is_plain(site.function)) return typed;
  const std::string_view linkage =
      site.point ? dwarf::read_names(site.point->instance).linkage : "";
  std::string name;
  if (!module::demangle(linkage, name, module::Detail::name_only)) name = site.function;
  return name;
}

// The end that says what kind of probe it is outlasts a long name.
std::string event_name(const Spec& spec, const Site& site, unsigned number) {
  std::string name = site.marker ? std::string(site.marker->name) : function_name(spec, site);
  std::string end;
  if (!spec.event.empty()) {
    name = spec.event;
  } else if (site.is_return) {
    end = "__return";
  } else if (spec.point.line.value_or(0) != 0) {
    end = format("_L{}", *spec.point.line);
  }
  if (number != 0) end += format("_{}", number);
  return to_identifier(name, kernel_limits::event_name - end.size()) + end;
}

}  // namespace

std::string place_of(const Target& target, const Site& site) {
  if (site.is_return && site.point && site.point->instance.unit().language() == Language::Go)
    throw Refusal("is in Go code, which a return probe would crash");
  return target.place(site);
}

std::string group_name(const Target& target, const Spec& spec, const Site& site) {
  return spec.group.empty() ? default_group(target, site) : spec.group;
}

const std::string& EventNames::event_for(const Spec& spec, const Site& site, std::string_view group,
                                         std::string_view fields) {
  const std::string_view function = spec.event.empty() && !site.marker ? site.function : "";
  std::string& event =
      own_[format("{}/{}{} {}", group, event_name(spec, site, 0), fields, function)];
  for (unsigned number = 0; event.empty(); ++number) {
    std::string name = event_name(spec, site, number);
    if (taken_.insert(format("{}/{}", group, name)).second) event = std::move(name);
  }
  return event;
}

void Omissions::add(const Site& site, const std::string& value, const std::string& reason) {
  const auto [entry, is_new] = indexes_.try_emplace({value, reason}, all_.size());
  if (is_new) all_.push_back({value, reason, {}});
  all_[entry->second].addresses.push_back(site.address);
}

}  // namespace dverg::probe
