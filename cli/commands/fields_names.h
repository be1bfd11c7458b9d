// Long names, made to fit in a table.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "dverg/fields.h"

namespace dverg::cli {

// At most so many bytes. Template arguments go first, the deepest before the others.
std::string shortened(std::string_view name, std::size_t most);

// The same, but a C++ function first loses its parameters and its return type.
std::string shortened_function(std::string_view name, std::size_t most);

// "a.x,a.y" becomes "a.{x,y}".
std::string folded(const std::string& path);

// "stats.hits", "totals.sum" or "*next". Empty for a scalar behind an unknown pointer.
std::string label_of(const FieldHeat& field);

}  // namespace dverg::cli
