#include "messages.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <set>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace dverg::cli {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void report(std::string_view message) {
  Text line;
  line.add("dverg: ").name(message).add('\n');
  std::fwrite(line.view().data(), 1, line.size(), stderr);
}

void report_warnings(const Module& module) {
  for (const Error& warning : module.take_warnings()) report(warning.what());
}

Error usage_error(const Command& command, std::string_view problem) {
  return {ErrorCode::invalid_argument, format("{} (see 'dverg {} --help')", problem, command.name)};
}

std::string alternatives(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    if (!text.empty()) text += &name == &names.back() ? " or " : ", ";
    text += format("'{}'", name);
  }
  return text;
}

std::string suggestion(const std::vector<std::string>& names) {
  return names.empty() ? "" : format("; did you mean {}?", alternatives(names));
}

std::vector<std::string> near_names(std::string_view name,
                                    const std::vector<std::string>& candidates) {
  std::set<std::pair<std::size_t, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(name, candidate);
    if (distance <= 2 || candidate.starts_with(name)) ranked.emplace(distance, candidate);
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked) {
    if (nearest.size() < 3) nearest.push_back(candidate);
  }
  return nearest;
}

}  // namespace dverg::cli
