#include "probe/definer.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "probe/site_arguments.h"

namespace dverg::probe {
namespace {

bool is_list(const Argument& argument) {
  return argument.kind == Argument::Kind::parameters || argument.kind == Argument::Kind::locals;
}

std::vector<Argument> parse_arguments(const Spec& spec) {
  std::vector<Argument> arguments;
  std::set<std::string> names;
  for (const Word& word : spec.arguments) {
    const Argument& argument = arguments.emplace_back(parse_argument(spec, word));
    if (!argument.name.text.empty() && !names.insert(argument.name.text).second)
      spec.fail(argument.name, format("two arguments are named '{}'", argument.name.text));
    if (is_list(argument) && spec.point.is_return)
      spec.fail(word, "variables are gone when the function returns; read $retval and globals");
  }
  if (arguments.empty() && !spec.point.marker.text.empty())
    arguments.push_back({.kind = Argument::Kind::parameters});
  return arguments;
}

std::string default_group(const Target& target, const Site& site) {
  std::string group = "probe";
  if (site.marker) {
    group = format("sdt_{}", site.marker->provider);
  } else if (target.kind() == Target::Kind::user) {
    group += '_' + target.name().substr(0, target.name().find_first_of(".-+"));
  }
  return to_identifier(group, kernel_limits::event_name);
}

// The end that says what kind of probe it is outlasts a long name.
std::string event_name(const Spec& spec, const Site& site, unsigned number) {
  std::string_view name = site.marker ? site.marker->name : site.function;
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

// Gathers the definitions of one spec.
class SetBuilder {
 public:
  SetBuilder(const Target& target, const Spec& spec, std::span<const Argument> arguments,
             std::set<std::string>& taken)
      : target_(&target),
        spec_(&spec),
        arguments_(arguments),
        taken_(&taken),
        fates_(arguments.size()) {}

  void add(const Site& site, types::TypeImporter& types) {
    ++set_.site_count;
    std::vector<SiteArgument> values = resolve_arguments(*target_, types, site, *spec_, arguments_);
    for (const SiteArgument& value : values) {
      Fate& fate = fates_[value.index];
      if (!value.mistake) fate.makes_sense = true;
      if (!fate.mistake) fate.mistake = value.mistake;
    }
    try {
      if (site.is_return && site.point && site.point->instance.unit().language() == Language::Go)
        throw Refusal("is in Go code, which a return probe would crash");
      sites_.push_back({&site, target_->place(site), std::move(values)});
    } catch (const Refusal& refusal) {
      omit(site, {}, refusal.what());
    }
  }

  ProbeSet finish() {
    for (std::size_t index = 0; index < fates_.size(); ++index) {
      const Fate& fate = fates_[index];
      if (!fate.makes_sense && fate.mistake) fail_at(*spec_, arguments_[index], *fate.mistake);
    }
    for (const Resolved& site : sites_) define(site);
    set_.is_served = !set_.definitions.empty();
    for (std::size_t index = 0; index < fates_.size(); ++index)
      set_.is_served &= fates_[index].is_read || is_list(arguments_[index]);
    return std::move(set_);
  }

 private:
  struct Resolved {
    const Site* site;
    std::string place;
    std::vector<SiteArgument> values;
  };
  // Of an argument, over all sites.
  struct Fate {
    bool makes_sense = false;
    bool is_read = false;
    std::optional<variables::PathError> mistake{};
  };

  void define(const Resolved& resolved) {
    const Site& site = *resolved.site;
    constexpr std::size_t longest_head = (2 * kernel_limits::event_name) + 4;
    std::string body = resolved.place;
    if (longest_head + body.size() > kernel_limits::line) {
      omit(site, {}, "has a path that is longer than the kernel's line");
      return;
    }
    std::string fields;
    std::size_t count = 0;
    std::size_t bytes = 0;
    for (const SiteArgument& value : resolved.values) {
      if (!value.fetch) {
        omit(site, value.label, value.refusal);
        continue;
      }
      const std::string text = format(" {}={}", value.name, value.fetch->text());
      if (count == kernel_limits::arguments) {
        omit(site, value.label, format("is past the kernel's {} arguments", count));
      } else if (bytes + value.fetch->field_bytes() > kernel_limits::record_bytes) {
        omit(site, value.label, "does not fit into the kernel's record");
      } else if (longest_head + body.size() + text.size() > kernel_limits::line) {
        omit(site, value.label, "does not fit into the kernel's line");
      } else {
        ++count;
        bytes += value.fetch->field_bytes();
        body += text;
        fields += format(" {}:{}", value.name, value.fetch->field_type());
        fates_[value.index].is_read = true;
      }
    }

    const std::string group = spec_->group.empty() ? default_group(*target_, site) : spec_->group;
    const std::string& event = event_for(site, group, fields);
    std::string text = format("{}:{}/{} {}", site.is_return ? 'r' : 'p', group, event, body);
    // The kernel refuses an exact duplicate, which two inlined calls at one address can give.
    if (!lines_.insert(text).second) return;
    set_.definitions.push_back(
        {std::move(text), group, event, site.address, std::string(site.function)});
  }

  // The sites of an event must have the same fields. Padding one that lacks a value would record a
  // number that the program never had, so it gets an event of its own.
  const std::string& event_for(const Site& site, const std::string& group,
                               const std::string& fields) {
    const std::string_view function = spec_->event.empty() && !site.marker ? site.function : "";
    std::string& event =
        events_[format("{}/{}{} {}", group, event_name(*spec_, site, 0), fields, function)];
    for (unsigned number = 0; event.empty(); ++number) {
      std::string name = event_name(*spec_, site, number);
      if (taken_->insert(format("{}/{}", group, name)).second) event = std::move(name);
    }
    return event;
  }

  void omit(const Site& site, const std::string& value, const std::string& reason) {
    const auto [entry, is_new] = omissions_.try_emplace({value, reason}, set_.omissions.size());
    if (is_new) set_.omissions.push_back({value, reason, {}});
    set_.omissions[entry->second].addresses.push_back(site.address);
  }

  const Target* target_;
  const Spec* spec_;
  std::span<const Argument> arguments_;
  std::set<std::string>* taken_;
  std::vector<Fate> fates_;
  std::vector<Resolved> sites_;
  std::map<std::string, std::string> events_;
  std::map<std::pair<std::string, std::string>, std::size_t> omissions_;
  std::set<std::string> lines_;
  ProbeSet set_;
};

}  // namespace

ProbeSet Definer::define(const Spec& spec) {
  const std::vector<Argument> arguments = parse_arguments(spec);
  if (std::max(spec.group.size(), spec.event.size()) > kernel_limits::event_name) {
    spec.fail(0, spec.text.find('='),
              format("a group or event has at most {} characters", kernel_limits::event_name));
  }
  const bool reads_variables = std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.kind == Argument::Kind::path || is_list(argument);
  });
  const std::vector<Site> sites =
      find_sites(target_.module(), spec, {reads_variables, source_dirs_});
  SetBuilder builder(target_, spec, arguments, events_);
  for (const Site& site : sites) builder.add(site, types_);
  return builder.finish();
}

}  // namespace dverg::probe
