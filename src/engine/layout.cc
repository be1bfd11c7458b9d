#include "dverg/layout.h"

#include <array>

#include "base/format.h"
#include "base/hash_map.h"
#include "btf/btf.h"
#include "ctf/ctf.h"
#include "ctf/lower.h"
#include "engine/type_source.h"
#include "module/module.h"
#include "types/c_names.h"
#include "types/layout.h"
#include "types/layout_diff.h"
#include "types/layout_order.h"
#include "types/layout_search.h"
#include "types/merge.h"

namespace dverg {
namespace {

template <typename Enum>
std::string_view word_for(Enum value, std::initializer_list<std::string_view> words) {
  return words.begin()[static_cast<std::size_t>(value)];
}

// What is left of the types after a trip through CTF, but for where they were declared.
Types as_from_ctf(const engine::TypeSource& source) {
  types::LoweringReport ignored;
  types::Lowering::Result lowered = ctf::lower(source.graph, ignored);
  lowered.graph.symbols.clear();
  const std::string bytes = ctf::write(lowered.graph);
  const Region region({.file = source.path}, as_bytes(bytes), std::endian::native);
  const std::vector read = ctf::read(region, {.pointer_size = source.graph.model.pointer_size});
  types::Merged merged = types::merge(std::array{read.front().graph.get()});

  std::vector<types::Origin> origins(merged.graph.nodes.size());
  for (TypeId id = 1; id < source.type_origins.size(); ++id) {
    const TypeId now = merged.ids.front()[lowered.ids[id]];
    if (origins[now].unit == nullptr && merged.graph[now].kind == source.graph[id].kind)
      origins[now] = source.type_origins[id];
  }
  return Types(std::make_shared<const engine::TypeSource>(engine::TypeSource{
      source.path, TypeFormat::ctf, source.module, std::move(merged.graph), std::move(origins)}));
}

// The same for BTF, whose ids are not those of any graph, so origins go by name.
Types as_from_btf(const engine::TypeSource& source) {
  const std::string bytes = btf::write(source.graph, {}).bytes;
  const Region region({.file = source.path}, as_bytes(bytes), std::endian::native);
  types::Graph read = btf::read(*btf::open(region)).graph;
  read.model = source.graph.model;
  types::Graph graph = types::merge(std::array{&std::as_const(read)}).graph;

  HashMap<std::pair<TypeKind, std::string>, types::Origin> known;
  for (TypeId id = 1; id < source.type_origins.size(); ++id) {
    const types::Node& node = source.graph[id];
    if (!node.name.empty())
      known.try_emplace({node.kind, types::c::to_identifier(node.name.view())},
                        source.type_origins[id]);
  }
  std::vector<types::Origin> origins;
  origins.reserve(graph.nodes.size());
  for (const types::Node& node : graph.nodes)
    origins.push_back(known[{node.kind, std::string(node.name.view())}]);
  return Types(std::make_shared<const engine::TypeSource>(engine::TypeSource{
      source.path, TypeFormat::btf, source.module, std::move(graph), std::move(origins)}));
}

}  // namespace

std::string_view name(MemberRole role) {
  return word_for(role, {"field", "base", "virtual_base", "discriminant", "variant"});
}
std::string_view name(AlignmentBasis basis) {
  return word_for(basis, {"stated", "natural", "guessed"});
}
std::string_view name(Difference::Subject subject) {
  return word_for(subject, {"size", "alignment", "type", "member", "contents", "enumerator"});
}
std::string_view name(TypeChange::Kind kind) {
  return word_for(kind, {"changed", "added", "removed"});
}

struct Layouts::State {
  explicit State(Types source)
      : types(std::move(source)),
        spaces(types.state().graph, types.format() != TypeFormat::dwarf),
        declarations(types.state().graph, types.state().type_origins) {}

  void check(TypeId id) const {
    if (!spaces.graph().has(id))
      throw Error(ErrorCode::invalid_argument, format("no type has the id {}", id));
  }
  void locate(Layout& layout, TypeId id) const {
    const SourceLine line = declarations.line(id);
    layout.file = line.file;
    layout.line = line.line;
  }
  types::Build build() { return {&spaces, &declarations}; }

  Types types;
  types::Spaces spaces;
  types::Declarations declarations;
};

Layouts::Layouts(const Types& types) : state_(std::make_unique<State>(types)) {}
Layouts::Layouts(Layouts&&) noexcept = default;
Layouts& Layouts::operator=(Layouts&&) noexcept = default;
Layouts::~Layouts() = default;

std::vector<TypeId> Layouts::find(std::string_view pattern) const {
  return types::find_types(state_->spaces.graph(), pattern);
}

std::vector<std::string> Layouts::near_names(std::string_view pattern) const {
  return types::near_type_names(state_->spaces.graph(), pattern);
}

Layout Layouts::layout(TypeId id, bool expand) {
  state_->check(id);
  Layout result = types::describe_layout(state_->spaces, id, expand);
  state_->locate(result, id);
  return result;
}

Reordering Layouts::reorder(TypeId id) {
  state_->check(id);
  Reordering result = types::suggest_order(state_->spaces, id);
  if (result.smaller) state_->locate(*result.smaller, id);
  return result;
}

std::vector<Waste> Layouts::waste(bool with_system_types) {
  const std::optional<Module>& module = state_->types.state().module;
  return types::find_waste(state_->spaces, state_->declarations, with_system_types,
                           module ? module->state()->options().threads : 1);
}

std::vector<TypeChange> Layouts::changes_to(Layouts& after, std::span<const std::string> patterns,
                                            bool with_system_types) {
  std::array sides{state_.get(), after.state_.get()};
  const std::array formats{sides[0]->types.format(), sides[1]->types.format()};
  std::array<std::optional<State>, 2> lowered;
  for (std::size_t side = 0; side < 2; ++side) {
    const TypeFormat other = formats.at(1 - side);
    if (other == TypeFormat::dwarf || other == formats.at(side)) continue;
    const auto lower = other == TypeFormat::ctf ? as_from_ctf : as_from_btf;
    sides.at(side) = &lowered.at(side).emplace(lower(sides.at(side)->types.state()));
  }
  std::vector<TypeChange> changes =
      types::diff_layouts(sides[0]->build(), sides[1]->build(), patterns, with_system_types);
  // What a damaged side lacks may only have been lost.
  std::erase_if(changes, [&](const TypeChange& change) {
    const Layouts& lacking = change.kind == TypeChange::Kind::added ? *this : after;
    return change.kind != TypeChange::Kind::changed && lacking.state_->types.damaged_units() != 0;
  });
  return changes;
}

}  // namespace dverg
