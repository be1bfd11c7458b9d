#include "base/near_names.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/format.h"

namespace dverg {
namespace {

constexpr std::size_t most_names = 3;
constexpr std::size_t most_edits = 2;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
    if (std::ranges::min(row) > most_edits) break;
  }
  return row.back();
}

}  // namespace

void NearNames::consider(std::string_view candidate) {
  std::size_t distance = most_edits + 1;
  if (candidate.size() <= typed_.size() + most_edits &&
      typed_.size() <= candidate.size() + most_edits) {
    distance = std::min(distance, edit_distance(typed_, candidate));
  }
  if (candidate.ends_with(typed_) &&
      candidate.substr(0, candidate.size() - typed_.size()).ends_with("::")) {
    distance = 0;
  }
  if (distance > most_edits && !candidate.starts_with(typed_)) return;
  nearest_.emplace(distance, candidate.size(), candidate);
  if (nearest_.size() > most_names) nearest_.erase(std::prev(nearest_.end()));
}

std::vector<std::string> NearNames::take() const {
  std::vector<std::string> names;
  names.reserve(nearest_.size());
  for (const auto& [distance, length, name] : nearest_) names.push_back(name);
  return names;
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

}  // namespace dverg
