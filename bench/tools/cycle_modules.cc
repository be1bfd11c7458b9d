// A long-running host: symbolizes addresses of each file in turn, twice over, through one cache.
// Fails if the process's own memory ever passes the budget by a quarter, and 16 MB, between files.
// Usage: cycle_modules BUDGET_MB FILE...

#include <algorithm>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "dverg/module_cache.h"
#include "dverg/symbolizer.h"

namespace {

// As the kernel counts it, without mapped files.
std::size_t anonymous_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  std::size_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

void ask(const dverg::Module& module) {
  std::vector<std::uint64_t> addresses;
  for (const dverg::SectionInfo& section : module.sections()) {
    for (std::uint64_t offset = 0; section.executable && offset < section.size; offset += 256) {
      addresses.push_back(section.address + offset);
    }
  }
  dverg::Symbolizer(module).symbolize(addresses);
}

}  // namespace

int main(int count, char** words) try {
  if (count < 3) return 2;
  const std::size_t budget = std::stoul(words[1]) << 20;
  const dverg::ModuleCache cache({}, budget);
  std::size_t most = 0;
  for (int round = 0; round < 2; ++round) {
    for (const char* path : std::span(words + 2, words + count)) {
      ask(cache.open(path));
      most = std::max(most, anonymous_bytes());
    }
  }
  std::cerr << "at most " << (most >> 20) << " MB; " << (cache.usage().bytes >> 20)
            << " MB counted at the end, " << cache.usage().evictions << " evictions\n";
  return most <= budget + budget / 4 + (16 << 20) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
