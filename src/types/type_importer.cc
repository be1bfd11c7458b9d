#include "types/type_importer.h"

#include "base/limits.h"
#include "base/stack.h"
#include "dwarf/declarations.h"
#include "types/definition_search.h"
#include "types/dwarf_import.h"
#include "types/measure.h"
#include "types/name_pattern.h"

namespace dverg::types {

TypeImporter::TypeImporter(const module::Module& module, DefinitionFinder finder)
    : DwarfDecoder(own_names_),
      module_(&module),
      finder_(std::move(finder)),
      own_names_(*graph_.names, 1 << 18),
      outline_(own_names_) {
  const elf::File& binary = module.binary();
  graph_.model = {binary.address_size(), binary.machine(), binary.order()};
}

template <typename Work>
TypeId TypeImporter::guard(const Work& work) {
  TypeId id = no_type;
  if (module_->warnings().guard([&] { id = work(); })) return id;
  depth_ = 0;
  reset();
  return no_type;
}

void TypeImporter::outline(const dwarf::Unit& unit) {
  module_->warnings().guard([&] { outline_.read(unit, UnitOutline::Symbols::none); });
}

TypeId TypeImporter::type_of(const dwarf::Entry& entry) {
  return guard([&] {
    const dwarf::Inherited type =
        dwarf::inherited(entry, At::type).value_or(dwarf::Inherited{entry, {}});
    return refer(type.owner.unit(), type.value, Use::holds);
  });
}

TypeId TypeImporter::type_at(const dwarf::Entry& entry) {
  return guard([&] { return import(outline_.place_of(entry)); });
}

TypeId TypeImporter::prototype_of(const dwarf::Entry& function) {
  return guard([&] {
    return decode(function, [&](const Node& node, std::span<const Member> parts) {
      return graph_.add(node, parts);
    });
  });
}

TypeId TypeImporter::complete(TypeId id) {
  guard([&] {
    define(id, true);
    return id;
  });
  return resolve(graph_, id);
}

std::optional<dwarf::Entry> TypeImporter::entry_of(TypeId id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() ? std::optional(found->second) : std::nullopt;
}

TypeId TypeImporter::refer(const dwarf::Unit& unit, const dwarf::Value& type, Use use) {
  if (!type)
    return void_ != no_type ? void_
                            : void_ = add({.name = names().of("void"), .kind = Kind::void_});
  const TypeId id = import(outline_.find(unit, type));
  if (use == Use::holds) define(id, false);
  return id;
}

TypeId TypeImporter::import(UnitOutline::Place place) {
  // A type that leads to itself through no struct finds this entry.
  if (const auto [known, is_new] = ids_.try_emplace(place, no_type); !is_new) return known->second;
  if (place == UnitOutline::top) return no_type;
  const dwarf::Entry entry = outline_.entry(place);
  check_stack(depth_);
  if (++depth_ > limits::type_depth) entry.fail(ErrorCode::limit, "types nest too deeply");

  const Kind kind = kind_of(entry.tag());
  TypeId id = no_type;
  if (entry.abbreviation().has_signature)
    id = import(outline_.find(entry.unit(), entry.value(At::signature)));
  if (id == no_type && has_tag(kind)) {
    const UnitOutline::Identity identity = outline_.identify(place);
    id = add({.name = identity.name,
              .kind = Kind::forward,
              .declares = kind,
              .is_local = identity.is_local});
  } else if (id == no_type) {
    id = decode(entry, [&](Node& node, std::span<const Member> parts) {
      if (kind == Kind::typedef_) node.name = outline_.identify(place, node.name).name;
      return graph_.add(node, parts);
    });
  }
  --depth_;
  entries_.try_emplace(id, entry);
  return ids_[place] = id;
}

void TypeImporter::define(TypeId id, bool from_any_unit) {
  while (is_alias(graph_[id].kind) || graph_[id].kind == Kind::array) id = graph_[id].target;
  const Node forward = graph_[id];
  if (forward.kind != Kind::forward) return;
  std::optional<dwarf::Entry> entry = entries_.at(id);
  if (entry->abbreviation().is_declaration || entry->abbreviation().has_signature)
    entry = from_any_unit && !forward.is_local ? find_definition(forward, *entry) : std::nullopt;
  if (!entry) return;
  check_stack(depth_);
  if (++depth_ > limits::type_depth) entry->fail(ErrorCode::limit, "types nest too deeply");

  graph_.nodes[id].kind = Kind::unknown;  // in case it holds itself
  decode(*entry, [&](Node& node, std::span<const Member> parts) {
    node.name = forward.name;
    node.is_local = forward.is_local;
    graph_.add(node, parts);
    graph_.nodes[id] = graph_.nodes.back();
    graph_.nodes.pop_back();
    return id;
  });
  entries_.insert_or_assign(id, *entry);
  --depth_;
}

std::optional<dwarf::Entry> TypeImporter::find_definition(const Node& forward,
                                                          const dwarf::Entry& declaration) {
  const auto [known, is_new] = definitions_.try_emplace(forward.name.id());
  if (!is_new || forward.name.empty()) return known->second;
  if (finder_) return known->second = finder_(forward.name.view());
  known->second = find_plain_definition(*module_, declaration, forward.name.view());
  if (known->second) return known->second;
  const auto is_wanted = [&](std::string_view name) { return name == forward.name.view(); };
  const Imported all =
      import_dwarf(*module_, {.symbols = false,
                              .wanted = is_wanted,
                              .stems = {std::string(last_stem(forward.name.view()))}});
  for (TypeId id = 1; id < all.graph.nodes.size(); ++id) {
    const Node& node = all.graph[id];
    if (node.kind != forward.declares || node.name != forward.name || node.is_local) continue;
    if (known->second) return known->second = std::nullopt;
    known->second = all.type_origins[id].unit->entry_at(all.type_origins[id].offset);
  }
  return known->second;
}

}  // namespace dverg::types
