#include "probe/result.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/traits.h"
#include "types/measure.h"

namespace dverg::probe {
namespace {

using types::Kind;
using variables::Piece;
using variables::Term;

// Whether it is made of aligned integers and pointers, which go to general registers.
bool is_all_integers(const types::Graph& graph, TypeId type, std::size_t& budget) {
  if (budget == 0) return false;
  --budget;
  const TypeId id = types::resolve(graph, type);
  const types::Node& node = graph[id];
  if (node.kind == Kind::array)
    return !node.is_vector && is_all_integers(graph, node.target, budget);
  if (!types::is_record(node.kind)) {
    return node.kind == Kind::integer || node.kind == Kind::enum_ || node.kind == Kind::pointer ||
           node.kind == Kind::reference || node.kind == Kind::rvalue_reference;
  }
  return !types::Alignments(graph).is_packed(id) &&
         std::ranges::all_of(graph.members_of(id), [&](const types::Member& member) {
           return is_all_integers(graph, member.type, budget);
         });
}

// A compiler that sees every call may drop a result that none of them uses.
bool has_own_convention(const Site& site) {
  return site.is_clone_entry || (site.point && dwarf::has_own_convention(site.point->instance));
}

}  // namespace

variables::Object find_result(const Target& target, types::TypeImporter& types, const Site& site) {
  const arch::ProbeRegisters& registers = target.registers();
  const Term first = Term::leaf(Term::Kind::register_, registers.result);
  const TypeId type = site.point ? types.type_of(site.point->instance) : no_type;
  const auto missing = [&](std::string reason) {
    return variables::Object{type, {Piece::missing(std::move(reason))}};
  };
  if (has_own_convention(site))
    return missing("from a copy of the function that may not return it");
  if (!site.point) return {type, {{Piece::Kind::register_, first}}};

  const types::Graph& graph = types.graph();
  const Kind kind = graph[types::resolve(graph, type)].kind;
  const std::uint64_t size = types::size_of(graph, type).value_or(0);
  std::size_t budget = limits::type_depth;
  const bool is_integers = is_all_integers(graph, type, budget);
  if (kind == Kind::void_) return missing("void");
  if (kind == Kind::floating)
    return missing("in a floating-point register, which a probe cannot read");
  if (!types::is_record(kind) && is_integers && size <= 8)
    return {type, {{Piece::Kind::register_, first}}};

  // Whether a small class comes back in memory depends on its constructors, and other languages
  // have no fixed rules.
  const Language language = site.point->instance.unit().language().value_or(Language{});
  const bool is_c = dwarf::is_c(language);
  if (is_integers && size <= 16 && is_c) {
    const Term second = Term::leaf(Term::Kind::register_, registers.second_result);
    return {type, {{Piece::Kind::register_, first, 64}, {Piece::Kind::register_, second, 64}}};
  }
  if (is_integers && size > 16 && registers.returns_result_address &&
      (is_c || dwarf::is_cpp(language)))
    return {type, {{Piece::Kind::memory, first}}};
  return missing("returned in a place that its type alone does not tell");
}

}  // namespace dverg::probe
