// Names the member or element that holds a byte of an object.
#pragma once

#include <cstdint>
#include <string>

#include "types/type_importer.h"

namespace dverg::variables {

struct Field {
  std::string path{};  // ".stats.hits[2]"
  TypeId type = no_type;
  std::uint64_t offset = 0;  // that is left, into the field
};

// It stops at padding, and where several members share the byte, as in a union.
Field field_at(types::TypeImporter& types, TypeId type, std::uint64_t offset);

}  // namespace dverg::variables
