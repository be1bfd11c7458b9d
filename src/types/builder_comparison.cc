// Decides whether a type that is being copied equals one that is there, and says how not.
//
// Two types are equal unless some path from them leads to a difference. A path ends at root types
// of one name, which get a comparison of their own, so a conflict names the type that has it.
#include <algorithm>

#include "types/builder_copier.h"
#include "types/spelling.h"

namespace dverg::types {

// Producers disagree about the rest, such as an array's index type, or CTF does not keep it.
bool Copier::same_outline(const Node& left, const Node& right) {
  return left.kind == right.kind && (left.kind == Kind::slice || left.size == right.size) &&
         left.declares == right.declares &&
         (left.kind == Kind::function || left.name == right.name) &&
         left.bit_size == right.bit_size && left.bit_offset == right.bit_offset &&
         left.format == right.format && left.is_char == right.is_char &&
         left.is_bool == right.is_bool && left.is_variadic == right.is_variadic &&
         (left.kind == Kind::enum_ || left.is_signed == right.is_signed);
}

// Whether looking up its name gives this type.
bool Copier::is_named(const Builder& builder, TypeId id) {
  const Node& node = builder.graph_[id];
  return is_root(node) && (builder.graph_.owns(id) ||
                           builder.find(space_of(tag_or_kind(node)), node.name.view()) == id);
}

bool Copier::equal(TypeId from, TypeId to) {
  pairs_.assign(1, {from, to});
  assumed_.clear();
  const std::size_t wanted_count = wanted_.size();
  for (std::uint32_t pair = 0; pair < pairs_.size(); ++pair) {
    if (compare(pair)) continue;
    wanted_.resize(wanted_count);
    return false;
  }
  for (const Pair& pair : pairs_) {
    source_->state(pair.from).links.was_compared = true;
    into_->state(pair.to).links.was_compared = true;
    // So that a struct without a root name is not searched for, or compared, again.
    const Node& node = source_->graph_[pair.from];
    if (has_tag(node.kind) && !is_root(node) && into_->graph_[pair.to].kind == node.kind &&
        mapped(pair.from) == no_type) {
      remember(pair.from, pair.to);
    }
  }
  return true;
}

bool Copier::differ(std::uint32_t pair, Name member, std::string how) {
  difference_ = {.from = no_type, .to = no_type, .outer = pair, .member = member};
  how_it_differs_ = std::move(how);
  return false;
}

bool Copier::compare(std::uint32_t pair) {
  const TypeId from = pairs_[pair].from;
  const TypeId to = pairs_[pair].to;
  const Node& left = source_->graph_[from];
  const Node& right = into_->graph_[to];
  if (mapped(from) == to && (to != no_type || from == no_type)) return true;
  if (pair != 0 && left.name == right.name) {
    const bool has_forward = left.kind == Kind::forward || right.kind == Kind::forward;
    const bool are_named = is_named(*source_, from) && is_named(*into_, to);
    if (tag_or_kind(left) == tag_or_kind(right) && (has_forward || are_named)) {
      if (are_named) wanted_.push_back(from);
      return true;
    }
  }
  if (pair != 0 && !assumed_.emplace(from, to).second) return true;

  const bool are_alike = has_tag(left.kind) && left.kind == right.kind && left.name == right.name;
  if (are_alike && !compare_parts(pair)) return false;
  if (are_alike && left.size != right.size) {
    return differ(pair, {},
                  format("has {} bytes in the source and {} here", left.size, right.size));
  }
  if (are_alike) return true;
  if (!same_outline(left, right) || left.member_count != right.member_count)
    return differ(pair, {}, {});
  if (left.target != no_type || right.target != no_type)
    pairs_.push_back({left.target, right.target, pair});
  for (std::uint32_t index = 0; index < left.member_count; ++index) {
    pairs_.push_back({source_->graph_.members_of(from)[index].type,
                      into_->graph_.members_of(to)[index].type, pair});
  }
  return true;
}

// Named parts may come in any order, and unnamed ones are paired in turn.
bool Copier::compare_parts(std::uint32_t pair) {
  const TypeId from = pairs_[pair].from;
  const TypeId to = pairs_[pair].to;
  const std::span lefts = source_->graph_.members_of(from);
  const std::span rights = into_->graph_.members_of(to);
  const auto is_unnamed = [](const Member& part) { return part.name.empty(); };
  auto unnamed = rights.begin();
  for (std::size_t index = 0; index < lefts.size(); ++index) {
    const Member left = unsliced(source_->graph_, lefts[index]);
    const Member* match = nullptr;
    if (left.name.empty()) {
      unnamed = std::find_if(unnamed, rights.end(), is_unnamed);
      if (unnamed != rights.end()) match = &*unnamed++;
    } else {
      const bool is_in_step = index < rights.size() && rights[index].name == left.name;
      match = is_in_step ? &rights[index] : into_->find_part(to, left.name.view());
    }
    if (match == nullptr) {
      return differ(
          pair, left.name,
          left.name.empty() ? "has more unnamed members in the source" : "is only in the source");
    }
    const Member right = unsliced(into_->graph_, *match);
    if (left.value != right.value) {
      return differ(
          pair, left.name,
          format("is {}{} in the source and {} here", left.role == Role::field ? "at bit " : "",
                 static_cast<std::int64_t>(left.value), static_cast<std::int64_t>(right.value)));
    }
    if (left.bit_size != right.bit_size) {
      return differ(pair, left.name,
                    format("has a bit-field width of {} in the source and {} here", left.bit_size,
                           right.bit_size));
    }
    if (left.role != Role::enumerator) pairs_.push_back({left.type, right.type, pair, left.name});
  }
  if (lefts.size() == rights.size()) return true;
  for (const Member& right : rights) {
    if (!right.name.empty() && source_->find_part(from, right.name.view()) == nullptr)
      return differ(pair, right.name, "is not in the source");
  }
  return differ(pair, {}, "has fewer members in the source");
}

void Copier::refuse_conflict() const {
  std::vector<std::string_view> members;  // from the inside out
  if (!difference_.member.empty()) members.push_back(difference_.member.view());
  std::optional<Pair> declared;  // the member's whole type says more than the part that differs
  for (std::uint32_t at = difference_.outer; at != 0; at = pairs_[at].outer) {
    const Pair& pair = pairs_[at];
    if (!pair.member.empty()) members.push_back(pair.member.view());
    if (!declared && (pair.outer == 0 || is_record(source_->graph_[pairs_[pair.outer].from].kind)))
      declared = pair;
  }
  std::string subject = members.empty() ? "it" : "member `";
  for (std::size_t index = members.size(); index-- != 0;)
    subject.append(members[index]).append(index == 0 ? "`" : ".");

  std::string how = how_it_differs_;
  if (how.empty()) {
    const Pair shown = declared.value_or(pairs_.front());
    const std::string left = spell(source_->graph_, shown.from);
    const std::string right = spell(into_->graph_, shown.to);
    how = left == right ? format("has another kind, size or encoding of `{}`", left)
                        : format("is `{}` in the source and `{}` here", left, right);
  }
  refuse(Refusal::conflict, "`{}` conflicts: {} {}", spell(source_->graph_, pairs_.front().from),
         subject, how);
}

}  // namespace dverg::types
