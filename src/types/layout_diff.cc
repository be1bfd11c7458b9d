#include "types/layout_diff.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "base/stack.h"
#include "dverg/error.h"
#include "types/layout.h"
#include "types/layout_parts.h"
#include "types/name_pattern.h"
#include "types/spelling.h"

namespace dverg::types {
namespace {

using Subject = Difference::Subject;

std::string title(const Graph& graph, TypeId id) {
  const bool is_nameless_enum = graph[id].name.empty() && graph[id].kind == Kind::enum_;
  return is_nameless_enum && graph[id].member_count != 0
             ? format("enum {{{}, ...}}", graph.members_of(id).front().name.view())
             : spell_leaf(graph, id);
}

// The named type whose definition a member holds: a tag, or the typedef of a nameless one.
TypeId held_definition(const Graph& graph, TypeId id) {
  TypeId named = no_type;
  for (unsigned depth = 0; depth < limits::type_depth; ++depth, id = graph[id].target) {
    if (!graph[id].name.empty()) named = id;
    if (!is_alias(graph[id].kind) && graph[id].kind != Kind::array) break;
  }
  return has_tag(graph[id].kind) ? named : no_type;
}

class Differ {
 public:
  // If `sees_all`, each definition gets its turn, so a typedef need not speak for the one it names.
  Differ(Build before, Build after, bool sees_all)
      : builds_{before, after},
        sees_all_(sees_all),
        old_(&before.spaces->graph()),
        new_(&after.spaces->graph()) {}

  // Of the versions of one name, those without an equal on the other side are paired in order.
  void compare_versions(const std::array<std::vector<TypeId>, 2>& versions, bool with_system) {
    std::array<std::vector<TypeId>, 2> left;
    for (const std::size_t side : {0U, 1U}) {
      const std::vector<TypeId>& others = versions[1 - side];
      for (std::size_t i = 0; i < versions[side].size(); ++i) {
        const TypeId id = versions[side][i];
        const auto is_equal = [&](TypeId other) {
          return !(side == 0 ? differs(id, other, 0) : differs(other, id, 0));
        };
        if (i < others.size() && is_equal(others[i])) continue;
        if (std::ranges::none_of(others | std::views::take(limits::type_versions), is_equal))
          left[side].push_back(id);
      }
    }
    const std::size_t pairs = std::min(left[0].size(), left[1].size());
    for (std::size_t i = 0; i < pairs; ++i) report(left[0][i], left[1][i]);
    for (const std::size_t side : {0U, 1U}) {
      for (const TypeId id : left[side] | std::views::drop(pairs)) {
        // Compilers differ in which typedefs they keep, and one that comes or goes moves nothing.
        const Graph& graph = builds_[side].spaces->graph();
        if (sees_all_ && graph[id].kind == Kind::typedef_ && held_definition(graph, id) != id)
          continue;
        if (!with_system && builds_[side].declarations->is_system(id)) continue;
        add_change(side, id).kind = side == 0 ? TypeChange::Kind::removed : TypeChange::Kind::added;
      }
    }
  }

  std::vector<TypeChange> take() { return std::move(changes_); }

 private:
  struct Comparison {
    std::vector<Difference> differences;
    std::vector<std::pair<TypeId, TypeId>> changed_inside;
  };

  TypeChange& add_change(std::size_t side, TypeId id) {
    const SourceLine line = builds_[side].declarations->line(id);
    return changes_.emplace_back(TypeChange{.name = title(builds_[side].spaces->graph(), id),
                                            .file = std::string(line.file),
                                            .line = line.line});
  }

  void report(TypeId before, TypeId after) {
    std::vector<std::pair<TypeId, TypeId>> waiting{{before, after}};
    for (std::size_t i = 0; i < waiting.size(); ++i) {
      const auto [old_id, new_id] = waiting[i];
      if (!reported_.emplace(old_id, new_id).second) continue;
      Comparison result = compare(old_id, new_id, 0);
      add_change(1, new_id).differences = std::move(result.differences);
      waiting.insert(waiting.end(), result.changed_inside.begin(), result.changed_inside.end());
    }
  }

  bool differs(TypeId before, TypeId after, unsigned depth) {
    check_stack(depth);
    if (depth > limits::type_depth) throw Error(ErrorCode::limit, "types nest too deeply");
    const std::pair key(before, after);
    if (const auto [known, is_new] = differs_.try_emplace(key, false); !is_new)
      return known->second;
    const bool result = !compare(before, after, depth).differences.empty();
    return differs_[key] = result;
  }

  // Whether both would be spelled alike, without typedefs and qualifiers. What a struct holds is
  // compared elsewhere.
  bool is_same_type(TypeId before, TypeId after, unsigned depth = 0) {
    before = resolve(*old_, before);
    after = resolve(*new_, after);
    const Node& a = (*old_)[before];
    const Node& b = (*new_)[after];
    const auto kind = [](const Node& n) { return n.kind == Kind::forward ? n.declares : n.kind; };
    if (kind(a) != kind(b)) return false;
    if (has_tag(kind(a)))
      return a.name == b.name || plain_name(a.name.view()) == plain_name(b.name.view());
    if (a.size != b.size || a.is_signed != b.is_signed || a.is_bool != b.is_bool ||
        a.format != b.format || a.member_count != b.member_count)
      return false;
    check_stack(depth);
    if (a.target == no_type || depth > limits::type_depth) return true;
    if (const auto known = same_.find(std::pair(before, after)); known != same_.end())
      return known->second;
    const auto is_same = [&](TypeId x, TypeId y) { return is_same_type(x, y, depth + 1); };
    const bool result = is_same(a.target, b.target) &&
                        std::ranges::equal(old_->members_of(before), new_->members_of(after),
                                           is_same, &Member::type, &Member::type);
    return same_[std::pair(before, after)] = result;
  }

  static Difference::Side side_of(const Graph& graph, const Part& part) {
    const Member& member = *part.member;
    if (member.role == Role::enumerator || member.role == Role::variant)
      return {.text = value_text(graph, part.owner, member)};
    if (member.role == Role::default_variant) return {.text = "any other value"};
    if (member.role == Role::virtual_base) return {.text = "virtual " + spell(graph, member.type)};
    return {spell(graph, member.type), part.bit_offset, bits_of(graph, member)};
  }

  static Subject subject_of(const Part& part) {
    const Role role = part.member->role;
    return role == Role::enumerator || is_variant(role) ? Subject::enumerator : Subject::member;
  }

  void compare_parts(const Part& before, const Part& after, unsigned depth, Comparison& result) {
    const Member& a = *before.member;
    const Member& b = *after.member;
    const auto add = [&](Subject subject) {
      result.differences.push_back(
          {subject, after.path, side_of(*old_, before), side_of(*new_, after)});
    };
    if (subject_of(after) == Subject::enumerator) {
      if (side_of(*old_, before).text != side_of(*new_, after).text) add(Subject::enumerator);
      return;
    }
    const std::optional old_bits = bits_of(*old_, a);
    const std::optional new_bits = bits_of(*new_, b);
    const bool has_same_type = is_vtable_pointer(a) || is_same_type(a.type, b.type);
    const bool is_changed = a.role != b.role || before.bit_offset != after.bit_offset ||
                            (old_bits && new_bits && old_bits != new_bits) || !has_same_type;
    if (is_changed) add(Subject::member);

    const TypeId old_held = held_definition(*old_, a.type);
    const TypeId new_held = held_definition(*new_, b.type);
    if (!has_same_type || old_held == no_type || new_held == no_type ||
        !differs(old_held, new_held, depth + 1))
      return;
    if (!is_changed) add(Subject::contents);
    result.changed_inside.emplace_back(old_held, new_held);
  }

  void compare_members(TypeId before, TypeId after, unsigned depth, Comparison& result) {
    const std::vector<Part> old_parts = parts_of(*old_, before);
    // Equal paths keep their order, so that repeated names are paired in turn.
    std::multimap<std::string_view, const Part*> unmatched;
    for (const Part& part : old_parts) unmatched.emplace(part.path, &part);
    for (const Part& part : parts_of(*new_, after)) {
      const auto match = unmatched.lower_bound(part.path);
      if (match == unmatched.end() || match->first != part.path) {
        result.differences.push_back({subject_of(part), part.path, {}, side_of(*new_, part)});
      } else {
        compare_parts(*match->second, part, depth, result);
        unmatched.erase(match);
      }
    }
    for (const auto& [path, part] : unmatched)
      result.differences.push_back({subject_of(*part), part->path, side_of(*old_, *part), {}});
  }

  Comparison compare(TypeId before, TypeId after, unsigned depth) {
    Comparison result;
    const auto add = [&](Subject subject, std::string old_text, std::string new_text) {
      result.differences.push_back({.subject = subject,
                                    .before = {{.text = std::move(old_text)}},
                                    .after = {{.text = std::move(new_text)}}});
    };
    const auto compare_numbers = [&](Subject subject, std::optional<std::uint64_t> a,
                                     std::optional<std::uint64_t> b) {
      if (a && b && a != b) add(subject, std::to_string(*a), std::to_string(*b));
    };
    const auto alignment = [](Spaces& spaces, TypeId id) {
      return spaces.alignment_basis(id) == AlignmentBasis::guessed ? std::nullopt
                                                                   : spaces.alignments().of(id);
    };
    const TypeId old_type = resolve(*old_, before);
    const TypeId new_type = resolve(*new_, after);
    if (!is_same_type(before, after))
      add(Subject::type, spell(*old_, old_type), spell(*new_, new_type));
    const TypeId held = held_definition(*old_, before);
    if (sees_all_ && held != no_type && held != before) return result;
    compare_numbers(Subject::size, size_of(*old_, before), size_of(*new_, after));
    compare_numbers(Subject::alignment, alignment(*builds_[0].spaces, before),
                    alignment(*builds_[1].spaces, after));
    if (has_tag((*old_)[old_type].kind) && has_tag((*new_)[new_type].kind))
      compare_members(old_type, new_type, depth, result);
    return result;
  }

  std::array<Build, 2> builds_;
  bool sees_all_;
  const Graph* old_;
  const Graph* new_;
  HashMap<std::pair<TypeId, TypeId>, bool> differs_;
  HashMap<std::pair<TypeId, TypeId>, bool> same_;
  HashSet<std::pair<TypeId, TypeId>> reported_;
  std::vector<TypeChange> changes_;
};

// All that have a name, and the nameless enums that only hold constants.
std::vector<TypeId> all_types(const Graph& graph) {
  std::vector<TypeId> ids = named_definitions(graph);
  std::vector<bool> is_held(graph.nodes.size());
  for (const Member& member : graph.members) is_held[element_of(graph, member.type)] = true;
  for (const TypeId id : ids) is_held[resolve(graph, id)] = true;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph[id];
    if (node.kind == Kind::forward || node.kind == Kind::typedef_ ||
        (node.kind == Kind::enum_ && node.name.empty() && !is_held[id]))
      ids.push_back(id);
  }
  return ids;
}

}  // namespace

std::vector<TypeChange> diff_layouts(Build before, Build after,
                                     std::span<const std::string> patterns,
                                     bool with_system_types) {
  std::map<std::pair<std::string, bool>, std::array<std::vector<TypeId>, 2>> by_name;
  for (const std::size_t side : {0U, 1U}) {
    const Graph& graph = (side == 0 ? before : after).spaces->graph();
    std::vector<TypeId> ids = patterns.empty() ? all_types(graph) : std::vector<TypeId>();
    for (const std::string& pattern : patterns) {
      const std::vector<TypeId> found = find_types(graph, pattern);
      ids.insert(ids.end(), found.begin(), found.end());
    }
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    for (const TypeId id : ids)
      by_name[{plain_name(title(graph, id)), graph[id].kind == Kind::typedef_}][side].push_back(id);
  }

  Differ differ(before, after, patterns.empty());
  for (auto& [name, versions] : by_name) {
    const auto drop_declarations = [](Build build, std::vector<TypeId>& ids) {
      const Graph& graph = build.spaces->graph();
      return std::erase_if(
                 ids, [&](TypeId id) { return graph[resolve(graph, id)].kind == Kind::forward; }) !=
                 0 &&
             ids.empty();
    };
    if (drop_declarations(before, versions[0]) || drop_declarations(after, versions[1])) continue;
    differ.compare_versions(versions, with_system_types || !patterns.empty());
  }
  return differ.take();
}

}  // namespace dverg::types
