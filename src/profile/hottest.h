// Sums stacks by function and by line, and compares the sums with a baseline's.
#pragma once

#include <string>
#include <vector>

#include "dverg/profile.h"
#include "profile/baseline.h"
#include "profile/findings.h"

namespace dverg::profile {

// As `ProfileSummary` has them.
std::vector<FunctionWeight> hottest_functions(const Findings& findings);
std::vector<LineWeight> hottest_lines(const Findings& findings);

// The event to sample so that a run compares with the baseline.
std::string event_like(const Baseline& baseline);
// Throws `Error` unless the two weigh the same thing.
void check_comparable(const Baseline& baseline, const capture::Event& event, bool is_off_cpu);
// Adds to `notes` what limits the comparison.
Comparison compare(const Baseline& baseline, const Findings& findings,
                   std::vector<std::string>& notes);

}  // namespace dverg::profile
