// A function's or variable's name as a user types it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dwarf/entry.h"

namespace dverg::module {

class Module;

// The length of the operator's name that starts at `at`, as in "operator<<" or "operator new[]".
// 0 if none does.
std::size_t operator_size(std::string_view text, std::size_t at);

// Any thread may use it.
class NameQuery {
 public:
  explicit NameQuery(std::string_view text);

  // Without scopes, template arguments and parameters.
  std::string_view bare() const { return bare_; }
  // The same, or empty if it can be spelled in several ways.
  std::string_view plain() const { return is_plain_ ? bare() : ""; }
  bool has_scopes() const { return parts_.size() > 1; }

  // A quick test of the name in a declaration, which nearly all fail.
  bool admits(std::string_view name) const {
    if (!is_plain_) return admits_loosely(name);
    return name.starts_with(bare_) && (name.size() == bare_.size() || name[bare_.size()] == '<');
  }
  // The whole test, but for the parameters.
  bool matches(const Module& module, const dwarf::Entry& entry) const;

  bool has_parameters() const { return parameters_.has_value(); }
  bool matches_parameters(std::string_view demangled) const;

 private:
  bool admits_loosely(std::string_view name) const;
  bool matches_scopes(std::string_view qualified) const;

  std::string linkage_;
  std::vector<std::string> parts_;  // the scopes, then the name
  std::string bare_;
  std::optional<std::string> parameters_;  // with their parentheses and qualifiers
  bool is_absolute_ = false;
  bool is_plain_ = false;  // neither a glob nor an operator
};

}  // namespace dverg::module
