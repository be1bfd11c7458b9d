// Finds a member by name, through unnamed members and bases, as C++ does.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/near_names.h"
#include "types/type_importer.h"

namespace dverg::variables {

struct MemberRoute {
  // The bases and unnamed members on the way, then the member itself unless it is static.
  std::vector<types::Member> steps{};
  std::optional<dwarf::Entry> static_member{};
  TypeId owner = no_type;  // the class that declares it
};

// Several if the name is ambiguous. `Base::name` looks only within that base. `near` is told of the
// other names.
std::vector<MemberRoute> find_members(types::TypeImporter& types, TypeId record,
                                      std::string_view name, NearNames& near);

}  // namespace dverg::variables
