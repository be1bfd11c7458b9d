#include "variables/fields.h"

#include <vector>

#include "base/format.h"
#include "base/limits.h"
#include "types/measure.h"
#include "variables/object.h"

namespace dverg::variables {
namespace {

using types::Kind;
using types::Member;
using types::Role;

// Through bases and unnamed members, whose padding other members may use. Their offsets count from
// `record`.
std::vector<Member> members_at(types::TypeImporter& types, TypeId record, std::uint64_t offset) {
  const types::Graph& graph = types.graph();
  std::vector<Member> found;
  std::vector<Member> open{{.type = record}};
  for (std::size_t visits = 0; !open.empty(); ++visits) {
    if (visits == limits::searched_classes) return {};
    const Member outer = open.back();
    open.pop_back();
    for (Member member : graph.members_of(types.complete(outer.type))) {
      if (member.role != Role::field && member.role != Role::base) continue;
      member.value += outer.value;
      if (member.value / 8 > offset) continue;
      const std::optional size = fixed_size(graph, member.type);
      const std::uint64_t bits = member.bit_size != 0 ? member.bit_size : 8 * size.value_or(0);
      if (size && member.value + bits <= 8 * offset) continue;
      (member.name.empty() ? open : found).push_back(member);
    }
  }
  return found;
}

}  // namespace

Field field_at(types::TypeImporter& types, TypeId type, std::uint64_t offset) {
  Field field{.type = type, .offset = offset};
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const types::Node node = types.graph()[types.complete(field.type)];
    if (node.kind == Kind::array) {
      const std::uint64_t size = fixed_size(types.graph(), node.target).value_or(0);
      if (size == 0) break;
      field = {format("{}[{}]", field.path, field.offset / size), node.target, field.offset % size};
      continue;
    }
    const std::vector<Member> members = members_at(types, field.type, field.offset);
    if (members.size() != 1) break;
    // The size of a type that is only declared is not known, so the byte may lie past it.
    const Member& member = members.front();
    const std::uint64_t inner = field.offset - (member.value / 8);
    const bool is_array = types.graph()[types.complete(member.type)].kind == Kind::array;
    if (member.bit_size == 0 &&
        inner >= fixed_size(types.graph(), member.type).value_or(is_array ? inner + 1 : 0))
      break;
    field = {format("{}.{}", field.path, member.name.view()), member.type, inner};
  }
  return field;
}

}  // namespace dverg::variables
