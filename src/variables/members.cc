#include "variables/members.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "types/measure.h"
#include "variables/path.h"

namespace dverg::variables {
namespace {

using types::Member;
using types::Role;

bool is_base(const Member& member) {
  return member.role == Role::base || member.role == Role::virtual_base;
}

class MemberSearch {
 public:
  MemberSearch(types::TypeImporter& types, std::string_view name, NearNames& near)
      : types_(&types), name_(split_name(name)), near_(&near) {}

  std::vector<MemberRoute> run(TypeId record) {
    search(record, name_.scope.empty());
    std::vector<MemberRoute> distinct;
    for (const MemberRoute& route : found_) {
      const auto hides = [&](const MemberRoute& other) { return dominates(other, route); };
      const auto repeats = [&](const MemberRoute& other) { return is_same(other, route); };
      if (std::ranges::none_of(found_, hides) && std::ranges::none_of(distinct, repeats))
        distinct.push_back(route);
    }
    return distinct;
  }

 private:
  bool may_go_on(std::size_t depth) {
    return depth < limits::type_depth && ++visits_ < limits::searched_classes;
  }

  void search(TypeId type, bool is_in_scope) {
    const TypeId record = types_->complete(type);
    if (!types::is_record(graph()[record].kind) || !may_go_on(steps_.size())) return;
    is_in_scope = is_in_scope || is_named_scope(record);
    // A copy, as the graph grows.
    const std::span listed = graph().members_of(record);
    const std::vector<Member> members(listed.begin(), listed.end());
    const auto enter = [&](const Member& member) {
      steps_.push_back(member);
      search(member.type, is_in_scope);
      steps_.pop_back();
    };

    const std::size_t before = found_.size();
    for (const Member& member : members) {
      if (member.role != Role::field || !is_in_scope) continue;
      if (member.name.empty()) {
        enter(member);
      } else if (is_wanted(member.name.view())) {
        found_.push_back({.steps = steps_, .owner = record});
        found_.back().steps.push_back(member);
        return;
      }
    }
    if (is_in_scope && found_.size() == before) search_statics(record);
    if (found_.size() != before) return;
    for (const Member& member : members) {
      if (is_base(member)) enter(member);
    }
  }

  void search_statics(TypeId record) {
    const std::optional<dwarf::Entry> entry = types_->entry_of(record);
    if (!entry) return;
    dwarf::for_each_child(*entry, [&](const dwarf::Entry& child) {
      const bool is_static = child.tag() == Tag::variable ||
                             (child.tag() == Tag::member && child.abbreviation().is_declaration);
      if (is_static && is_wanted(dwarf::bare_name(child)))
        found_.push_back({steps_, child, record});
    });
  }

  bool is_wanted(std::string_view name) {
    if (name != name_.bare) near_->consider(name);
    return name == name_.bare;
  }

  bool is_named_scope(TypeId record) const {
    const std::string_view own = graph()[record].name.view();
    const std::string suffix =
        format("{}{}", name_.scope.starts_with("::") ? "" : "::", name_.scope);
    const auto [outer, bare] = split_name(own);
    return format("::{}::", own).ends_with(suffix) ||
           format("::{}{}::", outer, bare.substr(0, bare.find('<'))).ends_with(suffix);
  }

  // All that inherit a base virtually share it, so the way to the last such base does not matter.
  static std::span<const Member> shared_part(const MemberRoute& route) {
    for (std::size_t i = route.steps.size(); i-- > 0;) {
      if (route.steps[i].role == Role::virtual_base) return std::span(route.steps).subspan(i);
    }
    return {};
  }

  // By name, as a class has an id for each unit.
  bool is_same_class(TypeId one, TypeId other) const {
    return graph()[types::resolve(graph(), one)].name ==
           graph()[types::resolve(graph(), other)].name;
  }

  bool is_same(const MemberRoute& first, const MemberRoute& second) const {
    if (!is_same_class(first.owner, second.owner)) return false;
    const auto is_same_step = [&](const Member& one, const Member& other) {
      return one.value == other.value && is_same_class(one.type, other.type);
    };
    return first.static_member ||
           (!shared_part(first).empty() &&
            std::ranges::equal(shared_part(first), shared_part(second), is_same_step));
  }

  // A class hides the members of its virtual bases, by whichever way those are reached.
  bool dominates(const MemberRoute& first, const MemberRoute& second) {
    const std::span shared = shared_part(second);
    return !shared.empty() && has_virtual_base(first.owner, shared.front().type, 0);
  }

  bool has_virtual_base(TypeId record, TypeId base, unsigned depth) {
    if (!may_go_on(depth)) return false;
    record = types_->complete(record);
    for (std::size_t i = 0; i < graph().members_of(record).size(); ++i) {
      const Member member = graph().members_of(record)[i];
      if (member.role == Role::virtual_base && is_same_class(member.type, base)) return true;
      if (is_base(member) && has_virtual_base(member.type, base, depth + 1)) return true;
    }
    return false;
  }

  const types::Graph& graph() const { return types_->graph(); }

  types::TypeImporter* types_;
  QualifiedName name_;
  NearNames* near_;
  std::vector<Member> steps_;
  std::vector<MemberRoute> found_;
  std::size_t visits_ = 0;
};

}  // namespace

std::vector<MemberRoute> find_members(types::TypeImporter& types, TypeId record,
                                      std::string_view name, NearNames& near) {
  return MemberSearch(types, name, near).run(record);
}

}  // namespace dverg::variables
