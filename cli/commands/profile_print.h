// The summary of a profile, for people and as JSON.
#pragma once

#include <optional>
#include <string>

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

void add_profile_text(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome,
                      const Palette& palette);
void add_profile_json(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome);

}  // namespace dverg::cli
