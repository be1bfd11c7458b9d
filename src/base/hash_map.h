// Open-addressing tables. They are Boost's, as those survive a failed allocation, and Abseil's do
// not. Inserting moves the elements, and their order differs from run to run.
#pragma once

#include <absl/hash/hash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <string>
#include <string_view>

namespace dverg {

template <typename Key>
struct KeyHash : absl::Hash<Key> {
  using is_avalanching = void;  // NOLINT(readability-identifier-naming)
};

template <>
struct KeyHash<std::string_view> {
  using is_avalanching = void;  // NOLINT(readability-identifier-naming)
  std::size_t operator()(std::string_view text) const {
    return absl::Hash<absl::string_view>()({text.data(), text.size()});
  }
};

// A table of strings can be asked with a view.
template <>
struct KeyHash<std::string> : KeyHash<std::string_view> {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
};

template <typename Key, typename Value, typename Hash = KeyHash<Key>>
using HashMap = boost::unordered_flat_map<Key, Value, Hash, std::equal_to<>>;
template <typename Key, typename Hash = KeyHash<Key>>
using HashSet = boost::unordered_flat_set<Key, Hash, std::equal_to<>>;

}  // namespace dverg
