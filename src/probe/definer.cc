#include "probe/definer.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "probe/site_arguments.h"

namespace dverg::probe {
namespace {

// Gathers the definitions of one spec.
class SetBuilder {
 public:
  SetBuilder(const Target& target, const Spec& spec, std::span<const Argument> arguments,
             EventNames& names)
      : target_(&target),
        spec_(&spec),
        arguments_(arguments),
        names_(&names),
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
      sites_.push_back({&site, place_of(*target_, site), std::move(values)});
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
      set_.is_served &= fates_[index].is_read || arguments_[index].is_list();
    set_.omissions = omissions_.take();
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

    // The sites of an event must have the same fields. Padding one that lacks a value would record
    // a number that the program never had, so it gets an event of its own.
    const std::string group = group_name(*target_, *spec_, site);
    const std::string& event = names_->event_for(*spec_, site, group, fields);
    std::string text = format("{}:{}/{} {}", site.is_return ? 'r' : 'p', group, event, body);
    // The kernel refuses an exact duplicate, which two inlined calls at one address can give.
    if (!lines_.insert(text).second) return;
    set_.definitions.push_back(
        {std::move(text), group, event, site.address, std::string(site.function)});
  }

  void omit(const Site& site, const std::string& value, const std::string& reason) {
    omissions_.add(site, value, reason);
  }

  const Target* target_;
  const Spec* spec_;
  std::span<const Argument> arguments_;
  EventNames* names_;
  std::vector<Fate> fates_;
  std::vector<Resolved> sites_;
  Omissions omissions_;
  std::set<std::string> lines_;
  ProbeSet set_;
};

}  // namespace

ProbeSet Definer::define(const Spec& spec) {
  const std::vector<Argument> arguments = parse_arguments(spec);
  const std::vector<Site> sites =
      find_sites(target_.module(), spec, {reads_variables(arguments), source_dirs_, &target_});
  events_.next_spec();
  SetBuilder builder(target_, spec, arguments, events_);
  for (const Site& site : sites) builder.add(site, types_);
  return builder.finish();
}

}  // namespace dverg::probe
