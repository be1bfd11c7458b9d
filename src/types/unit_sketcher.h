// Presents units of DWARF to the deduplicator.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dwarf/name_filter.h"
#include "types/dwarf_decoder.h"
#include "types/dwarf_import.h"
#include "types/sketches.h"
#include "types/unit_outline.h"

namespace dverg::types {

// What a unit yields besides its sketches.
struct UnitYield {
  struct FoundSymbol {
    Symbol symbol;  // its type is a sketch
    Origin origin;
  };
  // A tagged definition, with the tag by which this unit refers to it.
  struct Definition {
    Origin origin;
    SketchId tag;
    SketchId plain_tag;  // with ordinal 0
  };

  std::vector<FoundSymbol> symbols;
  std::vector<SketchId> declared;    // wanted by name, so kept even if nothing refers to them
  std::vector<Definition> foreign;   // in other units
  std::vector<Definition> numbered;  // its own, whose ordinal is not 0
  std::vector<const dwarf::Unit*> imports;
  std::optional<Error> damage;  // the first that it met
};

// For one thread.
class UnitSketcher final : DwarfDecoder {
 public:
  UnitSketcher(const ImportOptions& options, const dwarf::NameFilter& filter, DwarfNames& names,
               Sightings& sightings)
      : DwarfDecoder(names),
        options_(&options),
        filter_(&filter),
        sightings_(&sightings),
        outline_(names) {}

  // Damage becomes a warning, and costs only the types that lead to it.
  UnitYield read(const dwarf::Unit& unit, UnitNumber number);

 private:
  using Place = UnitOutline::Place;

  struct State {
    static constexpr SketchId in_progress = 0xffff'ffff;

    SketchId sketch = 0;  // by which it is referred to; so of a tagged type, its tag
    // The tagged definition that it is, or repeats.
    Place definition = UnitOutline::top;
    std::uint32_t ordinal = 0;
    bool is_queued = false;
    UnitOutline::Identity identity{};
  };
  struct TagCount {
    UnitNumber unit_after = 0;  // the count is of the unit before this one
    std::uint32_t count = 0;
  };

  TypeId refer(const dwarf::Unit& unit, const dwarf::Value& type, Use use) override;
  TypeId add(const Node& node) override { return sightings_->add(node); }

  State& state(Place place) {
    if (place >= states_.size()) states_.resize(outline_.size());
    return states_[place];
  }
  SketchId sketch(Place place);
  SketchId sketch_tagged(Place place, const dwarf::Entry& entry, Kind kind);
  SketchId sketch_untagged(Place place, const dwarf::Entry& entry);
  void take_root(Place place);
  bool is_wanted(Place place);
  void want_definition(Place place);
  void define_wanted();
  bool has_symbol(const dwarf::Entry& function);
  void take_symbol(const dwarf::Entry& entry);
  template <typename Work>
  void guard(const Work& work);

  const ImportOptions* options_;
  const dwarf::NameFilter* filter_;
  dwarf::Picker<At::name, At::specification> pick_name_;
  Sightings* sightings_;
  UnitOutline outline_;
  const dwarf::Unit* unit_ = nullptr;
  UnitNumber number_ = 0;
  UnitYield yield_;
  std::vector<State> states_;  // by place
  std::vector<Place> open_;    // being sketched, outermost first
  std::vector<Place> undefined_;
  SketchId void_ = 0;
  std::vector<TagCount> tag_counts_;       // by sketch
  std::vector<std::int8_t> wanted_names_;  // by name: 1, -1, or 0 if not yet asked
  std::vector<std::int8_t> symbol_names_;  // the same
};

}  // namespace dverg::types
