// An entry often says only what is particular to it. An inlined call refers to its abstract
// origin, that to its specification in a class, and a type's stub to its type unit. Each step may
// lead to another unit, whose bases and file table then apply.
#pragma once

#include <optional>
#include <string_view>

#include "dverg/location.h"
#include "dwarf/entry.h"

namespace dverg::dwarf {

// An attribute, with the entry that has it.
struct Inherited {
  Entry owner;
  Value value;
};
std::optional<Inherited> inherited(const Entry& entry, At name);

struct Names {
  std::string_view linkage;
  std::string_view bare;  // only read if there is no linkage name
  Entry declaration;      // without a linkage name, the end of the chain: it sits in the true scope
};
Names read_names(const Entry& entry);

std::string_view bare_name(const Entry& entry);

// `file` is a value of decl_file or call_file in this unit.
std::string_view source_path(const Unit& unit, const Value& file);
std::optional<SourceLine> declaration_line(const Entry& entry);

}  // namespace dverg::dwarf
