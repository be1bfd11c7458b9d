// Types as C and C++ write them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "types/graph.h"

namespace dverg::types {

// Spells a type that is not made from others: a base type, typedef, struct, union, enum or forward.
using LeafSpeller = std::function<std::string(TypeId id)>;

// "struct node", "std::vector<int>", "union {...}", "size_t"
std::string spell_leaf(const Graph& graph, TypeId id);

// "const char *name[3]", or without a name "const char *[3]". It is cut short with "..." past
// `limits::spelled_type`, which function types that share their parts can reach.
std::string spell(const Graph& graph, TypeId id, std::string_view name = {});
std::string spell(const Graph& graph, TypeId id, std::string_view name, const LeafSpeller& leaf);

}  // namespace dverg::types
