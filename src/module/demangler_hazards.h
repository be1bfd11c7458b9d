// libiberty's demanglers trust their input. Their stack grows with the name, and two of their loops
// print nothing, so that a limit on the output cannot end them. These tell such names beforehand.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dverg::module {

// The most stack that demangling can take.
std::size_t demangler_stack(std::string_view name);

// Whether the C++ demangler would search this name for a parameter pack, and might take long.
bool may_search_for_packs(std::string_view name);
// Whether a C++ name has more parts than `most` once its substitutions are expanded.
bool has_more_parts(const std::string& name, int options, std::size_t most);

// A Rust name with whatever could be a huge count of lifetimes made invalid. It is still valid if
// those letters were part of an identifier.
std::string without_huge_binders(std::string name);

}  // namespace dverg::module
