#include "types/graph.h"

#include <array>
#include <limits>

#include "dverg/error.h"

namespace dverg {

std::string_view name(TypeKind kind) {
  constexpr std::array names{
      "unknown",        "void",  "integer",  "floating", "pointer", "reference", "rvalue_reference",
      "member_pointer", "array", "function", "struct",   "union",   "enum",      "forward",
      "typedef",        "const", "volatile", "restrict", "atomic",  "slice",     "type_tag",
  };
  return names.at(static_cast<std::size_t>(kind));
}

TypeId types::Graph::add(Node node, std::span<const Member> parts) {
  if (nodes.size() == child_bit - 1 ||
      members.size() + parts.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(ErrorCode::limit, "there are too many types or members");
  }
  node.first_member = static_cast<std::uint32_t>(members.size());
  node.member_count = static_cast<std::uint32_t>(parts.size()) - node.annotation_count;
  members.insert(members.end(), parts.begin(), parts.end());
  nodes.push_back(node);
  return id_at(nodes.size() - 1);
}

}  // namespace dverg
