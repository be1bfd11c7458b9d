// Deduplication, second half: which types of one shape are the same type.
//
// They all are, unless they lead to a tag that has several definitions. Then units may disagree on
// what a pointer points to, and the shape is split into *versions*, which may split its users in
// turn. Versions form a tree: a tag, below it its definitions, below those their versions. Two on
// one branch do not disagree; the lower one just knows more. So a unit that only declares a struct
// agrees with one that defines it, and a type stays one type while no unit contradicts another. A
// unit that cannot tell two versions apart keeps the one above them, so nothing is guessed. Nor
// does a bare pointer learn its target from other units: that takes a shared name, of a struct or a
// typedef.
//
// Only shapes that lead to such a tag are looked at unit by unit.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "types/shapes.h"

namespace dverg::types {

// A sketch as one unit has it.
struct Instance {
  UnitNumber unit = 0;
  SketchId sketch = 0;
};

class Refinement {
 public:
  // A shape is its own first version. Others are numbered after the sketches.
  using Version = std::uint32_t;

  Refinement(const Shapes& shapes, std::span<const Sightings> sightings);

  std::size_t version_limit() const { return parents_.size(); }
  // Those that some unit has. Of a tag, none.
  void append_versions(SketchId shape, std::vector<Version>& versions) const;
  // What a version's references lead to, in the order of `for_each_reference`.
  void append_targets(SketchId shape, Version version, std::vector<Version>& targets) const;
  Version version_of(Instance instance) const;

 private:
  // What the uncertain references of an instance lead to, in its unit.
  using View = std::vector<Version>;
  struct Views {
    std::vector<View> distinct;
    std::vector<std::size_t> of_item;
  };
  struct Group {
    Version version;
    std::vector<Instance> instances{};
    View targets{};
  };
  using Key = std::pair<UnitNumber, SketchId>;

  bool is_tag(SketchId sketch) const { return (*shapes_)[sketch].node().kind == Kind::forward; }
  void make_uncertain(SketchId shape);
  void enqueue_users(SketchId shape);
  void refine(SketchId shape);
  void split(SketchId shape, std::size_t group, std::vector<Group>& groups);
  Views views_of(std::span<const Instance> instances) const;
  // Joins views that agree.
  Views camps_of(std::span<const View> views) const;
  bool agree(const View& one, const View& other) const;
  void learn(View& known, const View& more) const;
  Version observe(Instance instance) const;
  std::optional<Instance> definition_of(Instance tag) const;
  Version settle(SketchId shape) const;
  bool is_at_or_below(Version lower, Version upper) const;

  const Shapes* shapes_;
  std::vector<Version> parents_;  // by version; 0 at the top
  // By shape: what it leads to may depend on the unit.
  std::vector<bool> is_uncertain_;
  std::vector<bool> is_queued_;
  std::deque<SketchId> queue_;
  HashMap<SketchId, std::vector<Group>> groups_;
  HashMap<Key, Version> moved_;         // instances below their shape
  HashMap<Key, SketchId> definitions_;  // of uncertain tags
  HashMap<Key, Instance> redirects_;
};

}  // namespace dverg::types
