// Which types a user means: by name, by what they waste, or all that are the program's own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/location.h"
#include "types/layout_space.h"
#include "types/sketches.h"

namespace dverg::types {

// Of a header of the system, the compiler, or Rust's standard library.
bool is_system_path(std::string_view path);

// Where types were declared. Without origins, as from CTF, that is not known.
class Declarations {
 public:
  Declarations(const Graph& graph, std::span<const Origin> origins)
      : graph_(&graph), origins_(origins) {}

  // For a typedef of a struct, union or enum, that type's. Empty if not known.
  SourceLine line(TypeId id) const;
  // Of a system header, the compiler, or Rust's standard library.
  bool is_system(TypeId id) const;

 private:
  Origin origin(TypeId id) const { return id < origins_.size() ? origins_[id] : Origin(); }

  const Graph* graph_;
  std::span<const Origin> origins_;
};

// Each struct, union and enum that has a name, and for each other one the typedefs that name it.
// The variants of Rust enums are left out.
std::vector<TypeId> named_definitions(const Graph& graph);

// These take the text of a `NamePattern`.
std::vector<TypeId> find_types(const Graph& graph, std::string_view text);
std::vector<std::string> near_type_names(const Graph& graph, std::string_view text);

std::vector<Waste> find_waste(const Spaces& all, const Declarations& declarations,
                              bool with_system_types, unsigned threads);

}  // namespace dverg::types
