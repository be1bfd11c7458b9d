// A field as a user names it, and whether an access touches its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "access/stepper.h"

namespace dverg::access {

// Any thread may use it.
class FieldQuery {
 public:
  // "TYPE.PATH", or "TYPE" for all its bytes. Throws `Error`, as `not_found` and with near names if
  // there is no such type or field.
  FieldQuery(const Program& program, std::string_view text);

  bool matches(Shapes& shapes, const Answer& answer) const;

 private:
  struct Step {
    std::string member{};  // empty for an index
    std::optional<std::int64_t> index{};
  };
  class Search;

  static std::vector<Step> parse(std::string_view path, std::string_view text);

  // The path is followed in each type anew, as several may have one name.
  std::set<std::string, std::less<>> type_names_;
  std::vector<Step> steps_;
};

}  // namespace dverg::access
