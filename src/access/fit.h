// Which fields of a type an access covers.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "access/shapes.h"
#include "base/hash_map.h"

namespace dverg::access {

// An access, from the start of an object.
struct Reach {
  ShapeId shape = 0;
  std::int64_t offset = 0;
  std::int64_t stride = 0;  // if not 0, an unknown multiple of it is added to the offset
  std::uint32_t size = 0;
  bool is_alone = false;  // the object is no element of an array
  bool is_floating = false;

  bool operator==(const Reach&) const = default;
  template <typename Hash>
  // NOLINTNEXTLINE(readability-identifier-naming): Abseil's name
  friend Hash AbslHashValue(Hash hash, const Reach& reach) {
    return Hash::combine(std::move(hash), reach.shape, reach.offset, reach.stride, reach.size);
  }
};

struct Fit {
  std::uint32_t id = 0;
  ShapeId shape = 0;        // the object's, or that of an element if it is an array
  std::int64_t offset = 0;  // within that
  // Paths such as "stats.hits" or "slots[].key", by offset. Where the arms of a union fit equally
  // well, one is "u.a|u.b". There are none if the access covers a scalar that is no member.
  std::vector<std::string> fields{};
  ShapeId pointer = 0;    // what is read, if that is one pointer
  ShapeId vtable_of = 0;  // the most derived class that is known to use it, if that is read
  bool is_exact = false;  // it starts and ends where fields do
};

// For one thread. It borrows the shapes. Results stay valid.
class Fits {
 public:
  explicit Fits(Shapes& shapes) : shapes_(&shapes) {}

  // Null if the access lies outside the type or in its padding, or steps through no array.
  const Fit* find(const Reach& reach);
  const Fit* by_id(std::uint32_t id) const { return id != 0 ? &fits_[id - 1] : nullptr; }

 private:
  const Fit* make(Reach reach);

  Shapes* shapes_;
  std::deque<Fit> fits_;
  HashMap<Reach, const Fit*> known_;
};

}  // namespace dverg::access
