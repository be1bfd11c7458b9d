#pragma once

#include <string>
#include <string_view>

namespace dverg::module {

inline bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R");
}

enum class Detail : bool { name_only, with_parameters };

// Appends a C++ or Rust name in GNU's spelling. A suffix such as @plt is kept. Returns false, and
// appends nothing, for any other name, and for one past the limits.
bool demangle(std::string_view mangled, std::string& out, Detail detail = Detail::with_parameters);

}  // namespace dverg::module
