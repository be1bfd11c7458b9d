// What the summary and the page call a frame's function, and which of them are the program's own.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/hash_map.h"
#include "profile/places.h"

namespace dverg::profile {

class FunctionNames {
 public:
  // Tells no functions apart, as a baseline's are known only by name.
  FunctionNames() = default;
  // Those that share a name and a module are told apart: "work (one.c:12)". `places` must outlive
  // it.
  explicit FunctionNames(const PlaceTable& places);

  std::string of(const CodePlace& place, const Frame& frame) const;

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // function and module

  HashSet<Name> shared_;
};

// Not the kernel, a shared library or generated code.
bool is_program(std::string_view module_name);

}  // namespace dverg::profile
