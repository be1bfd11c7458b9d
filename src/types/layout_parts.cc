#include "types/layout_parts.h"

#include "base/format.h"
#include "base/limits.h"
#include "base/stack.h"
#include "dverg/error.h"
#include "types/layout_space.h"
#include "types/name_pattern.h"
#include "types/spelling.h"

namespace dverg::types {
namespace {

// Whether its members are compared as its holder's.
bool is_inline(const Graph& graph, TypeId id) {
  for (unsigned depth = 0; depth < limits::type_depth && graph[id].name.empty(); ++depth) {
    if (!is_alias(graph[id].kind) && graph[id].kind != Kind::array) return has_tag(graph[id].kind);
    id = graph[id].target;
  }
  return false;
}

void flatten(const Graph& graph, TypeId id, const std::string& prefix, std::uint64_t start,
             unsigned depth, std::vector<Part>& parts) {
  check_stack(depth);
  if (depth > limits::type_depth || parts.size() > limits::laid_out_members)
    throw Error(ErrorCode::limit, "a type nests too many members");
  for (const Member& member : graph.members_of(id)) {
    const bool is_base = member.role == Role::base || member.role == Role::virtual_base;
    const std::string own = is_base ? format("(base {})", plain_name(spell(graph, member.type)))
                            : is_vtable_pointer(member)         ? "(vtable pointer)"
                            : member.role == Role::discriminant ? "(discriminant)"
                                                                : std::string(member.name.view());
    const std::uint64_t offset = start + member.bit_offset();
    parts.push_back({own.empty() ? own : prefix + own, &member, id, offset});
    const TypeId inner = element_of(graph, member.type);
    if (!has_tag(graph[inner].kind)) continue;
    if (own.empty() || is_variant(member.role) || is_inline(graph, member.type))
      flatten(graph, inner, own.empty() ? prefix : prefix + own + '.', offset, depth + 1, parts);
  }
}

}  // namespace

std::vector<Part> parts_of(const Graph& graph, TypeId id) {
  std::vector<Part> parts;
  flatten(graph, id, "", 0, 0, parts);
  std::erase_if(parts, [](const Part& part) { return part.path.empty(); });
  return parts;
}

}  // namespace dverg::types
