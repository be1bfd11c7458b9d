// The summary of a profile, for people and as JSON.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "dverg/profile.h"
#include "output.h"

namespace dverg::cli {

// What came of the run, besides its summary.
struct ProfileOutcome {
  std::string report{};  // its path; empty for standard output
  std::string pprof{};
  SourceInReport source{};
  std::optional<int> exit_status{};
};

struct HotField {
  const TypeHeat* type;
  const FieldHeat* field;
};

inline std::vector<HotField> hottest_fields(const FieldProfile& profile) {
  std::vector<HotField> fields;
  for (const TypeHeat& type : profile.types) {
    for (const FieldHeat& field : type.fields) fields.push_back({&type, &field});
  }
  std::ranges::stable_sort(fields, std::greater(),
                           [](const HotField& hot) { return hot.field->heat.weight; });
  return fields;
}

inline std::uint64_t complete_stacks(const StackSummary& stacks) {
  return stacks.ends[static_cast<std::size_t>(StackEnd::root)];
}

void add_profile_text(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome,
                      const Palette& palette);
void add_profile_json(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome);

}  // namespace dverg::cli
