// Attributes of the source, such as btf_decl_tag("text"). clang writes them as children of the
// entry. gcc writes a chain that starts at the entry's DW_AT_GNU_annotation.
#pragma once

#include <functional>
#include <string_view>

#include "dwarf/entry.h"

namespace dverg::dwarf {

// Passes the text of each that has the name `kind`. `chain` is the entry's DW_AT_GNU_annotation.
void for_each_annotation(const Entry& entry, Value chain, std::string_view kind,
                         const std::function<void(std::string_view text)>& visit);

}  // namespace dverg::dwarf
