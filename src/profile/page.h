// The report as one HTML file that needs nothing else.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "profile/baseline.h"
#include "profile/findings.h"
#include "profile/formats.h"

namespace dverg::profile {

struct PageOptions {
  // Source is taken only from files under the working directory or one of these.
  std::vector<std::string> source_dirs{};
  bool embeds_source = true;
  unsigned threads = 0;  // 0 is one for each core
};

struct EmbeddedSource {
  std::size_t lines = 0;
  std::size_t files = 0;
};

// `baseline` may be null. Its weights must have the unit of the findings'.
EmbeddedSource write_page(const Findings& findings, const Baseline* baseline,
                          const PageOptions& options, const Sink& sink);

}  // namespace dverg::profile
