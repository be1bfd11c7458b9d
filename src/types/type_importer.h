// Reads single types from DWARF, as questions need them. A pointer does not pull in what it points
// to: that stays a forward until it is asked for.
#pragma once

#include <functional>
#include <string>

#include "base/hash_map.h"
#include "module/module.h"
#include "types/dwarf_decoder.h"
#include "types/unit_outline.h"

namespace dverg::types {

// For one thread. It borrows the module. Ids stay valid, but references into the graph do not
// outlive the next call. Equal types of different units get different ids. Damage is a warning, and
// gives `no_type`.
class TypeImporter final : DwarfDecoder {
 public:
  // From a qualified name to the entry that defines it. One who completes many types keeps an
  // index.
  using DefinitionFinder = std::function<std::optional<dwarf::Entry>(std::string_view name)>;

  explicit TypeImporter(const module::Module& module, DefinitionFinder finder = nullptr);

  const Graph& graph() const { return graph_; }

  // For one who will import much from this unit: one pass over it spares a search for each type.
  // It must come before any import.
  void outline(const dwarf::Unit& unit);

  // What a variable, parameter or member is, or a function returns. It is complete if its unit
  // defines it.
  TypeId type_of(const dwarf::Entry& entry);
  // The type that the entry itself describes. A struct, union or enum is still a forward.
  TypeId type_at(const dwarf::Entry& entry);
  // Of a function, with its parameters' names.
  TypeId prototype_of(const dwarf::Entry& function);

  TypeId pointer_to(TypeId id) { return add({.target = id, .kind = Kind::pointer}); }

  // Defines the struct, union or enum that the type is or is an array of, in place. One that its
  // unit only declares is taken from the others if they agree on it; as that reads them all, it is
  // not done for its members. Returns the id past typedefs and qualifiers, which is still a forward
  // if that fails.
  TypeId complete(TypeId id);
  // Where to find what the graph leaves out: static members, the offsets of virtual bases.
  std::optional<dwarf::Entry> entry_of(TypeId id) const;

 private:
  TypeId refer(const dwarf::Unit& unit, const dwarf::Value& type, Use use) override;
  TypeId add(const Node& node) override { return graph_.add(node); }
  TypeId import(UnitOutline::Place place);
  void define(TypeId id, bool from_any_unit);
  std::optional<dwarf::Entry> find_definition(const Node& forward, const dwarf::Entry& declaration);
  template <typename Work>
  TypeId guard(const Work& work);

  const module::Module* module_;
  DefinitionFinder finder_;
  Graph graph_;
  DwarfNames own_names_;
  UnitOutline outline_;
  unsigned depth_ = 0;
  TypeId void_ = no_type;
  HashMap<UnitOutline::Place, TypeId> ids_;
  HashMap<TypeId, dwarf::Entry> entries_;
  HashMap<std::uint32_t, std::optional<dwarf::Entry>> definitions_;  // by name
};

}  // namespace dverg::types
