// Deduplication, first half. Every unit repeats the types of its headers, so about 99% of those
// read are duplicates, and each is dropped as soon as it is read.
//
// A *sketch* is a type in which a reference to a named struct, union or enum is only its *tag*: a
// forward of that name. That cuts every cycle, so sketches can be interned from the leaves up, and
// it makes a type the same in the units that define its targets and in those that only declare
// them. Each unit notes which sketches it has. From that, the second half (refinement.h) finds what
// each tag meant in each unit.
//
// A unit may mean several types by one tag: two functions may each define a `struct state`. It
// tells them apart by an *ordinal*, which is 0 for the one that a declaration refers to.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/interner.h"
#include "types/graph.h"

namespace dverg::dwarf {
class Unit;
}

namespace dverg::types {

// The entry that a type was read from, if any.
struct Origin {
  const dwarf::Unit* unit = nullptr;
  std::uint32_t offset = 0;  // in the unit
};

// A sketch's references are `SketchId`s, and 0 is `no_type` here too. The ids depend on the
// threads, but a sketch's is above those that it refers to.
using SketchId = std::uint32_t;
using UnitNumber = std::uint32_t;

class Sketch {
 public:
  explicit Sketch(const Interned* record) : record_(record) {}

  const Node& node() const { return *reinterpret_cast<const Node*>(record_->data()); }
  // With the annotations.
  std::span<const Member> members() const {
    return {reinterpret_cast<const Member*>(&node() + 1),
            (record_->size - sizeof(Node)) / sizeof(Member)};
  }
  std::uint32_t ordinal() const { return node().first_member; }
  bool is(const Node& other, std::span<const Member> parts, std::uint32_t other_ordinal) const;

 private:
  const Interned* record_;
};

inline bool is_tagged_definition(const Node& node) {
  return has_tag(node.kind) && !node.name.empty();
}
// Of a tagged definition or a forward.
Node tag_of(const Node& node);

// Shared by all threads. Names must be of one pool.
class SketchTable {
 public:
  SketchTable();

  // `parts` are the members, then the annotations. `buffer` is scratch space.
  const Interned& intern(const Node& node, std::span<const Member> parts, std::uint32_t ordinal,
                         std::vector<char>& buffer);
  std::size_t size() const { return records_.size(); }
  // No thread may be interning.
  std::vector<const Interned*> by_id() const { return records_.by_id(); }

 private:
  Interner records_;
};

// What one thread has seen. It must take units in rising order.
class Sightings {
 public:
  // Where a sketch was first seen. The output is in this order, whichever thread saw it.
  struct First {
    std::uint64_t order = ~std::uint64_t{0};
    Origin origin{};
  };
  // In `unit`, the tag means what `other_tag` does in `other_unit`.
  struct Redirect {
    UnitNumber unit;
    SketchId tag;
    UnitNumber other_unit;
    SketchId other_tag;
  };

  explicit Sightings(SketchTable& table) : table_(&table) {}

  void begin_unit(UnitNumber unit) {
    units_.push_back(unit);
    order_ = std::uint64_t{unit} << 32;
  }
  SketchId add(const Node& node, std::span<const Member> parts = {}, std::uint32_t ordinal = 0,
               Origin origin = {});
  void redirect(const Redirect& redirect) { redirects_.push_back(redirect); }

  First first(SketchId sketch) const { return sketch < firsts_.size() ? firsts_[sketch] : First{}; }
  void append_units_with(SketchId sketch, std::vector<UnitNumber>& units) const;
  std::span<const Redirect> redirects() const { return redirects_; }

 private:
  // Neighbouring units mostly include the same headers, so runs of them keep this small. Units
  // count from 1 in `units_`, and `earlier` from 1 in `closed_runs_`.
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint32_t earlier = 0;
  };

  const Interned*& guess_for(const Node& node, std::span<const Member> parts);

  SketchTable* table_;
  std::vector<const Interned*> by_name_;
  std::vector<const Interned*> by_part_;
  std::vector<char> buffer_;
  std::vector<UnitNumber> units_;
  std::uint64_t order_ = 0;
  std::vector<Run> open_runs_;  // by sketch
  std::vector<Run> closed_runs_;
  std::vector<First> firsts_;  // by sketch
  std::vector<Redirect> redirects_;
};

}  // namespace dverg::types
