#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace dverg {

// Collects what a mistyped name may have meant: names a few edits away, longer names that start
// with it, and names that it ends, as `boil` ends `Pot::boil`.
class NearNames {
 public:
  explicit NearNames(std::string_view typed) : typed_(typed) {}

  void consider(std::string_view candidate);
  // At most three, nearest first.
  std::vector<std::string> take() const;

 private:
  std::string_view typed_;
  std::set<std::tuple<std::size_t, std::size_t, std::string>> nearest_;  // distance, length, name
};

// "'a', 'b' or 'c'"
std::string alternatives(const std::vector<std::string>& names);
// "; did you mean 'a' or 'b'?", or nothing if there are no names.
std::string suggestion(const std::vector<std::string>& names);

}  // namespace dverg
