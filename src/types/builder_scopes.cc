// In C the members of an unnamed member are its holder's too, so their names may not repeat there.
#include <algorithm>

#include "types/builder.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::types {

// `no_type` unless the member is a struct or union without a name.
TypeId Builder::unnamed_record(const Member& member) const {
  if (!member.name.empty()) return no_type;
  const TypeId type = resolve(graph_, member.type);
  return is_record(graph_[type].kind) ? type : no_type;
}

void Builder::note_unnamed(TypeId record, std::uint32_t index) {
  const TypeId inner = unnamed_record(graph_.members_of(record)[index]);
  if (inner == no_type) return;
  holders_[inner].emplace(record, index);
  state(record).links.held_unnamed = true;
}

std::vector<std::string_view> Builder::names_within(std::span<const Member> members) const {
  std::vector<std::string_view> names;
  HashSet<TypeId> seen;
  for (std::vector open{members}; !open.empty();) {
    const std::span next = open.back();
    open.pop_back();
    for (const Member& member : next) {
      if (!member.name.empty()) names.push_back(member.name.view());
      const TypeId inner = unnamed_record(member);
      if (inner != no_type && seen.insert(inner).second) open.push_back(graph_.members_of(inner));
    }
  }
  return names;
}

// The record, and those that hold it through unnamed members alone.
std::vector<TypeId> Builder::scopes_of(TypeId record) const {
  std::vector scopes{record};
  HashSet<TypeId> seen;
  for (std::size_t next = 0; next < scopes.size(); ++next) {
    const TypeId inner = scopes[next];
    const auto found = holders_.find(inner);
    if (found == holders_.end()) continue;
    for (const auto& [outer, index] : found->second) {
      const bool still_holds = graph_.has(outer) && is_record(graph_[outer].kind) &&
                               index < graph_[outer].member_count &&
                               unnamed_record(graph_.members_of(outer)[index]) == inner;
      if (still_holds && seen.insert(outer).second) scopes.push_back(outer);
    }
  }
  std::sort(scopes.begin() + 1, scopes.end());  // so that a refusal always names the same one
  return scopes;
}

void Builder::check_scopes(TypeId record, const Member& member) {
  const bool is_plain = unnamed_record(member) == no_type && !state(record).links.held_unnamed;
  if (is_plain && !holders_.contains(record)) return;
  const std::vector names = names_within({&member, 1});
  for (const TypeId scope : scopes_of(record)) {
    const auto [known, is_new] = scope_names_.try_emplace(scope);
    if (is_new) {
      const std::vector own = names_within(graph_.members_of(scope));
      known->second.insert(own.begin(), own.end());
    }
    for (const std::string_view name : names) {
      if (known->second.contains(name))
        refuse(Refusal::duplicate_member, "`{}` already has `{}`", spell(graph_, scope), name);
    }
  }
}

// For the member that was just added.
void Builder::enter_scopes(TypeId record) {
  note_unnamed(record, graph_[record].member_count - 1);
  if (!scope_names_.contains(record)) return;
  const std::vector names = names_within(graph_.members_of(record).last(1));
  for (const TypeId scope : scopes_of(record)) {
    if (const auto known = scope_names_.find(scope); known != scope_names_.end())
      known->second.insert(names.begin(), names.end());
  }
}

}  // namespace dverg::types
