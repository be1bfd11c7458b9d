// A type's name as a user gives it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/graph.h"

namespace dverg::types {

// One text for the ways in which compilers write a name: "Box<long unsigned int, char const*, 3>"
// and "Box<unsigned long, const char *, 3UL>" give the same. A leading keyword is dropped.
std::string plain_name(std::string_view name);

// The last part of a qualified name, without its template arguments. Empty if the name is too
// unusual to tell.
std::string_view last_stem(std::string_view name);

class NamePattern {
 public:
  // A name or a glob with `*` and `?`, which "struct", "class", "union" or "enum" may precede.
  explicit NamePattern(std::string_view text);

  // Spaces count only between two letters or digits, as compilers and people place the others
  // differently. The name's leading scopes may be left out: "vector<*>" matches "std::vector<int>".
  bool matches(std::string_view name) const;
  // Also of the kind that the keyword names, if there is one.
  bool matches(const Node& node) const;
  // With its scopes, and with no wildcard standing for anything but itself.
  bool is_exactly(std::string_view name) const;
  // Without the keyword.
  std::string_view text() const { return glob_; }
  // The `last_stem` of every name that matches. Empty if they may differ.
  std::string_view stem() const;

 private:
  std::string glob_;
  std::string plain_glob_;  // for a template, whose arguments have several spellings
  std::optional<Kind> kind_;
};

}  // namespace dverg::types
