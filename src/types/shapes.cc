#include "types/shapes.h"

#include <algorithm>

#include "base/huge_pages.h"
#include "base/radix_sort.h"

namespace dverg::types {

Shapes::Shapes(SketchTable& table, std::span<const Sightings> sightings) : sightings_(sightings) {
  find_shapes_and_tags(table);

  struct Seen {
    Sightings::First first;
    SketchId sketch;
  };
  std::vector<Seen> seen;
  reserve_huge(seen, size());
  for (SketchId sketch = 1; sketch < size(); ++sketch) {
    Sightings::First first;
    for (const Sightings& some : sightings) {
      if (some.first(sketch).order < first.order) first = some.first(sketch);
    }
    if (first.order != Sightings::First{}.order) seen.push_back({first, sketch});
  }
  radix_sort(std::span(seen), [](const Seen& one) { return one.first.order; });

  reserve_huge(firsts_, size());
  firsts_.resize(size());
  for (const auto& [first, sketch] : seen) {
    if (first.order >= firsts_[shapes_[sketch]].order) continue;
    firsts_[shapes_[sketch]] = first;
    in_order_.push_back(shapes_[sketch]);
  }
  sketches_ = SketchLists(size(), [&](const auto& add) {
    for (const Seen& one : seen) add(shapes_[one.sketch], one.sketch);
  });
  definitions_ = SketchLists(size(), [&](const auto& add) {
    for (const SketchId shape : in_order_) {
      if (tags_[shape] != 0) add(tags_[shape], shape);
    }
  });
  users_ = SketchLists(size(), [&](const auto& add) {
    for (const SketchId shape : in_order_) {
      const Sketch sketch = (*this)[shape];
      for_each_reference(sketch.node(), sketch.members(), [&](SketchId used) { add(used, shape); });
    }
  });
}

void Shapes::find_shapes_and_tags(SketchTable& table) {
  std::vector<char> buffer;
  std::vector<Member> members;
  // Interning shapes and tags adds sketches, which need their own.
  while (records_.size() < table.size()) {
    records_ = table.by_id();
    for (auto id = static_cast<SketchId>(shapes_.size()); id < records_.size(); ++id) {
      const Sketch sketch = (*this)[id];
      Node node = sketch.node();
      tags_.push_back(is_tagged_definition(node)
                          ? table.intern(types::tag_of(node), {}, sketch.ordinal(), buffer).id
                          : 0);
      bool is_shape = sketch.ordinal() == 0;
      for_each_reference(node, sketch.members(),
                         [&](SketchId used) { is_shape &= shapes_[used] == used; });
      if (!is_shape) {
        members.assign(sketch.members().begin(), sketch.members().end());
        for_each_reference(node, std::span(members), [&](SketchId& used) { used = shapes_[used]; });
      }
      shapes_.push_back(is_shape ? id : table.intern(node, members, 0, buffer).id);
    }
  }
}

std::vector<UnitNumber> Shapes::units_with(SketchId sketch) const {
  std::vector<UnitNumber> units;
  for (const Sightings& some : sightings_) some.append_units_with(sketch, units);
  std::ranges::sort(units);
  return units;
}

}  // namespace dverg::types
