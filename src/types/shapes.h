// The sketches of a finished reading, indexed for refinement. A *shape* is a sketch with every
// ordinal in it taken out: types of different shapes differ, and those of one shape may be equal.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "types/sketches.h"

namespace dverg::types {

// A list for each sketch.
class SketchLists {
 public:
  SketchLists() = default;
  // `for_each_pair(add)` is called twice, and calls `add(key, value)` for the same pairs each time.
  template <typename ForEachPair>
  SketchLists(std::size_t keys, const ForEachPair& for_each_pair) : starts_(keys + 2) {
    for_each_pair([&](SketchId key, SketchId) { ++starts_[key + 2]; });
    for (std::size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    values_.resize(starts_.back());
    for_each_pair([&](SketchId key, SketchId value) { values_[starts_[key + 1]++] = value; });
  }

  std::span<const SketchId> operator[](SketchId key) const {
    return std::span(values_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<SketchId> values_;
};

class Shapes {
 public:
  Shapes(SketchTable& table, std::span<const Sightings> sightings);

  std::size_t size() const { return records_.size(); }
  Sketch operator[](SketchId id) const { return Sketch(records_[id]); }
  SketchId shape_of(SketchId sketch) const { return shapes_[sketch]; }
  // Of a tagged definition, with its ordinal. 0 for any other sketch.
  SketchId tag_of(SketchId sketch) const { return tags_[sketch]; }

  // The shapes that some unit has, in the order in which the input first has them. The lists below
  // are in that order too.
  std::span<const SketchId> in_order() const { return in_order_; }
  Origin origin(SketchId shape) const { return firsts_[shape].origin; }
  std::span<const SketchId> sketches_of(SketchId shape) const { return sketches_[shape]; }
  std::span<const SketchId> definitions_of(SketchId tag_shape) const {
    return definitions_[tag_shape];
  }
  std::span<const SketchId> users_of(SketchId shape) const { return users_[shape]; }

  // In rising order.
  std::vector<UnitNumber> units_with(SketchId sketch) const;

 private:
  void find_shapes_and_tags(SketchTable& table);

  std::span<const Sightings> sightings_;
  std::vector<const Interned*> records_;
  std::vector<SketchId> shapes_;
  std::vector<SketchId> tags_;
  std::vector<Sightings::First> firsts_;
  std::vector<SketchId> in_order_;
  SketchLists sketches_;
  SketchLists definitions_;
  SketchLists users_;
};

}  // namespace dverg::types
