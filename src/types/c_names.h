// Turns any text into C identifiers that are valid, unreserved and unique.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "types/c_model.h"

namespace dverg::types::c {

// "std::map<int, char*>" gives "std__map_int_char_ptr". Only a name that is changed is also
// shortened.
std::string to_identifier(std::string_view name);

// One of C's name spaces: tags, ordinary identifiers, or the members of a record.
class Scope {
 public:
  // Takes the name as it is. False if that is invalid, reserved or taken.
  bool take_exactly(std::string_view name);
  // Takes the nearest identifier, with a suffix such as "___2" if that is not free. BPF loaders
  // ignore such a suffix when they match a type with the kernel's.
  std::string take(std::string_view name);

 private:
  // With the last suffix that was tried for each.
  HashMap<std::string, std::uint64_t> taken_;
};

// Sets the `identifier` of each named type, and returns the enumerators' by the graph's index of
// members. A name that is valid as it stands goes to the first type that has it.
HashMap<std::size_t, std::string> name_for_c(Model& model);

// `typedef _Bool bool` and `enum { false, true }`, which the kernel has and BPF programs use. They
// keep their names, but must be hidden from C23, which has these as keywords.
bool is_built_into_c23(const Model& model, TypeId id);

}  // namespace dverg::types::c
