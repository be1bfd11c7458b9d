#include "dverg/fields.h"

#include "base/format.h"
#include "base/near_names.h"
#include "capture/sources.h"
#include "engine/module_warnings.h"
#include "profile/field_profile.h"
#include "types/name_pattern.h"

namespace dverg {
namespace {

std::string_view without_keyword(std::string_view name) {
  for (const std::string_view keyword : {"struct ", "union ", "enum "}) {
    if (name.starts_with(keyword)) return name.substr(keyword.size());
  }
  return name;
}

}  // namespace

std::string_view name(SampleKind kind) {
  static constexpr std::array<std::string_view, sample_kind_count> names{
      "field", "variable",  "stack",  "constant",      "linkage",    "unknown", "no_memory_access",
      "call",  "ambiguous", "kernel", "no_debug_info", "unsupported"};
  return names[static_cast<std::size_t>(kind)];
}

FieldProfile profile_fields(const std::string& recording, const FieldOptions& options) {
  profile::check(options);
  const StackOptions& stacks = options.samples;
  module::ImageCache images(stacks.modules);
  const std::unique_ptr source = capture::open_recording(
      recording, {.vmlinux = stacks.vmlinux, .kallsyms = stacks.kallsyms}, images);
  profile::FieldSamples samples(1);
  samples.read(*source, stacks.filter, stacks.modules.threads);
  FieldProfile profile = profile::attribute_fields(samples, source->info(), options);
  profile.warnings = source->take_warnings();
  engine::take_module_warnings(images, profile.warnings);
  return profile;
}

std::vector<std::size_t> find_types(const FieldProfile& profile,
                                    const std::vector<std::string>& patterns) {
  std::set<std::size_t> found;
  for (const std::string& text : patterns) {
    const types::NamePattern pattern(text);
    NearNames near(pattern.text());
    bool matches = false;
    for (std::size_t index = 0; index < profile.types.size(); ++index) {
      const std::string_view name = without_keyword(profile.types[index].name);
      near.consider(name);
      if (!pattern.matches(name)) continue;
      found.insert(index);
      matches = true;
    }
    if (!matches) {
      throw Error(ErrorCode::not_found,
                  format("no type named '{}' has samples{}", text, suggestion(near.take())));
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace dverg
