#pragma once

#include <optional>
#include <string>
#include <vector>

#include "btf/btf.h"
#include "dverg/types.h"
#include "types/graph.h"
#include "types/sketches.h"

namespace dverg::engine {

struct TypeSource {
  std::string path;
  TypeFormat format = TypeFormat::dwarf;
  std::optional<Module> module{};  // empty for raw CTF or BTF
  // Plain, whatever the format: no parent, no duplicates, no slices.
  types::Graph graph{};
  // By type id, and by index of symbol. Empty unless the format is DWARF.
  std::vector<types::Origin> type_origins{};
  std::vector<types::Origin> symbol_origins{};
  std::uint64_t damaged_units = 0;
  // By index of symbol, with their text in the graph's pool. Empty unless the format is BTF.
  std::vector<btf::Declaration> declarations{};
};

}  // namespace dverg::engine
