// How names, counts and the ends of stacks are written, where formats agree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/spelling.h"
#include "base/text.h"
#include "dverg/stacks.h"
#include "symbolize/blank_frame.h"

namespace dverg::profile {

// Adds a name as valid UTF-8 that stays on its line: whatever else it holds becomes \xNN.
void add_printable(Text& text, std::string_view name);
std::string printable(std::string_view name);
void replace_all(std::string& text, char character, std::string_view replacement);

// "stack dump too short"
std::string in_words(StackEnd end);
// The frame that stands where an incomplete stack's root would be.
std::string incomplete_marker(StackEnd end);

// What stands for a function without a name: "[libfoo.so]", or "[unknown]".
std::string unnamed_function(const CodePlace& place);

// "a, b and 3 more"
std::string listed(const std::vector<std::string>& items, std::size_t most = 16);

// The keys of a map of counts. Ties are in the order of the keys.
template <typename Counts, typename Key = Counts::key_type>
std::vector<Key> most_frequent_first(const Counts& counts) {
  std::vector<std::pair<std::uint64_t, Key>> sorted;
  sorted.reserve(counts.size());
  for (const auto& [key, count] : counts) sorted.emplace_back(~count, key);
  std::sort(sorted.begin(), sorted.end());
  std::vector<Key> keys;
  keys.reserve(sorted.size());
  for (auto& [order, key] : sorted) keys.push_back(std::move(key));
  return keys;
}

}  // namespace dverg::profile
