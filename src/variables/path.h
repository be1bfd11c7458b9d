// Expressions that name a part of a variable: `a->b[2].c`, `*p`, `&(*p)[1]`, `ns::table[3]`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"

namespace dverg::variables {

// What is wrong with a path, and how to put it right. Its code is `not_found` for a name that does
// not exist, or else `invalid_argument`.
class PathError : public Error {
 public:
  PathError(ErrorCode code, std::string_view cause, std::size_t position)
      : Error(code, cause), position_(position) {}

  // In the path's text.
  std::size_t position() const noexcept { return position_; }

 private:
  std::size_t position_;
};

struct Step {
  enum class Kind : std::uint8_t { dot, arrow, index, dereference, address };

  Kind kind = Kind::dot;
  std::string member{};  // after a dot or an arrow; `Base::name` picks a base's
  std::int64_t index = 0;
  // For messages: the text that it applies to, and where its operator and its member or index are.
  std::string operand{};
  std::size_t position = 0;
  std::size_t argument_position = 0;
};

struct Path {
  std::string variable{};  // it may be qualified
  std::size_t position = 0;
  std::vector<Step> steps{};  // in the order in which they apply

  // The last member's name, or else the variable's, without qualifiers.
  std::string_view last_name() const;
};

struct QualifiedName {
  std::string_view scope;  // with its last `::`; it may be empty
  std::string_view bare;
};
QualifiedName split_name(std::string_view name);

// Throws `PathError`.
Path parse_path(std::string_view text);

}  // namespace dverg::variables
