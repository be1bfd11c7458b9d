// Merges the types of many units into one graph, exactly: two different structs of one name both
// survive, and pointers keep their true targets. See sketches.h and refinement.h for how.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "types/refinement.h"

namespace dverg::types {

class Deduplicator {
 public:
  struct Result {
    std::vector<TypeId> wanted;
    std::vector<Origin> origins;  // by type id
  };

  explicit Deduplicator(unsigned workers) : sightings_(workers, Sightings(table_)) {}

  Sightings& worker(unsigned number) { return sightings_[number]; }

  // Adds the distinct types to the graph, whose pool the names must be of, in the order in which
  // the units first have them. Returns the ids of the wanted instances.
  Result finish(Graph& graph, std::span<const Instance> wanted);

 private:
  SketchTable table_;
  std::vector<Sightings> sightings_;
};

}  // namespace dverg::types
