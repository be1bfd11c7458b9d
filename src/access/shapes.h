// Types as the analysis sees them: without typedefs and qualifiers, and each only once, whichever
// unit described it. A record's members are read when they are first needed.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "types/type_importer.h"

namespace dverg::access {

// 0 is void, and whatever is not known.
using ShapeId = std::uint32_t;

struct Part {
  std::string_view name;  // empty for a base, and for an unnamed struct or union
  std::int64_t offset = 0;
  std::int64_t size = 0;  // of a bit-field, the bytes that hold any of it
  ShapeId shape = 0;
  bool is_base = false;
  bool is_bit_field = false;
  bool is_variant = false;  // it shares its bytes with others, as in a union
};

struct Shape {
  enum class Kind : std::uint8_t { none, integer, floating, pointer, function, array, record };

  Kind kind = Kind::none;
  bool is_byte = false;  // a pointer to one says little about what is there
  bool is_open = false;  // an array that may run on past its size, or a record that ends in one
  bool is_read = false;
  TypeId type = no_type;  // in the importer's graph; of an unnamed record, its typedef
  ShapeId target = 0;     // of a pointer or an array
  // Of a record that keeps the address of its elements as a pointer to bytes: the true pointer.
  ShapeId erased_pointer = 0;
  std::int64_t size = 0;  // 0 if it is not known
  // Those of its bases too. They are no parts, as their places vary.
  absl::InlinedVector<ShapeId, 2> virtual_bases{};
  std::vector<Part> parts{};
  std::string name{};

  bool is_scalar() const { return kind >= Kind::integer && kind <= Kind::pointer; }
};

// For one thread. References to shapes stay valid.
class Shapes {
 public:
  using Ids = absl::InlinedVector<ShapeId, 8>;

  Shapes(const module::Module& module, types::TypeImporter::DefinitionFinder finder)
      : types_(module, std::move(finder)), shapes_(1) {}

  types::TypeImporter& types() { return types_; }

  ShapeId of(TypeId type) { return of(type, 0); }
  // Of a variable, or of what a function returns.
  ShapeId of(const dwarf::Entry& entry);

  const Shape& operator[](ShapeId id) {
    if (!shapes_[id].is_read) read(id, 0);
    return shapes_[id];
  }
  Shape::Kind kind(ShapeId id) const { return shapes_[id].kind; }
  // 0 unless it is a pointer or reference. Neither is read.
  ShapeId pointee(ShapeId id) const {
    return kind(id) == Shape::Kind::pointer ? shapes_[id].target : 0;
  }
  // As the source spells it.
  const std::string& name(ShapeId id);

  // The object itself and its parts that start at the offset, outermost first.
  Ids starting_at(ShapeId outer, std::int64_t offset);
  bool embeds(ShapeId outer, std::int64_t offset, ShapeId inner);
  // Whether it is a node of a list or tree: one of its own members points to its type.
  bool is_link(ShapeId id);
  // Whether the offset lies in an array whose elements such steps move through.
  bool has_array_at(ShapeId outer, std::int64_t offset, std::int64_t stride);

 private:
  using Key = std::tuple<Shape::Kind, std::uint64_t, std::uint64_t>;

  ShapeId of(TypeId type, unsigned depth);
  ShapeId make(TypeId named, TypeId type, unsigned depth);
  ShapeId make_record(TypeId named, TypeId type);
  TypeId first_template_argument(TypeId record);
  ShapeId intern(const Key& key, Shape shape);
  void read(ShapeId id, unsigned depth);
  void read_parts(Shape& record, unsigned depth);
  // Visits `(id, offset within it)` for each object that holds the byte, until that gives true.
  template <typename Visit>
  bool any_holding(ShapeId id, std::int64_t offset, const Visit& visit);
  template <typename Visit>
  bool any_holding(ShapeId id, std::int64_t offset, const Visit& visit, unsigned& budget,
                   unsigned depth);

  types::TypeImporter types_;
  std::deque<Shape> shapes_;
  HashMap<TypeId, ShapeId> by_type_;
  HashMap<const void*, ShapeId> by_origin_;
  HashMap<Key, ShapeId> by_key_;
  HashMap<std::tuple<ShapeId, std::int64_t, ShapeId>, bool> embeddings_;
};

}  // namespace dverg::access
