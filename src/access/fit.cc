#include "access/fit.h"

#include <algorithm>
#include <optional>
#include <span>

#include "access/limits.h"

namespace dverg::access {
namespace {

using Kind = Shape::Kind;

std::int64_t wrap(std::int64_t offset, std::int64_t size) {
  return ((offset % size) + size) % size;
}

// A field that the access overlaps. Its bounds count from the start of the access.
struct Leaf {
  std::string path;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  ShapeId shape = 0;
  bool is_vtable = false;
};
using Leaves = absl::InlinedVector<Leaf, 2>;

class Search {
 public:
  Search(Shapes& shapes, const Reach& reach)
      : shapes_(shapes), size_(reach.size), is_floating_(reach.is_floating) {}

  // The access starts `offset` bytes into the object, or before it.
  void visit(ShapeId id, std::int64_t offset, std::int64_t stride, const std::string& path,
             Leaves& leaves) {
    if (budget_ == 0 || depth_ > limits::nested_fields) return;
    --budget_;
    ++depth_;
    const Shape& shape = shapes_[id];
    if (shape.kind == Kind::array) {
      visit_array(id, offset, stride, path, leaves);
    } else if (shape.kind == Kind::record) {
      visit_record(id, offset, stride, path, leaves);
    } else if (stride == 0) {
      leaves.push_back({path, -offset, shape.size - offset, id});
    }
    --depth_;
  }

  // Whether the stride was found to be the very size of an array's elements.
  bool steps_by_one() const { return steps_by_one_; }
  // Whether one step would leave that array.
  bool starts_at_end() const { return starts_at_end_; }

  bool is_exact(const Leaves& leaves) const {
    return leaves.front().begin == 0 && std::ranges::max(leaves, {}, &Leaf::end).end == size_;
  }

 private:
  void visit_array(ShapeId id, std::int64_t offset, std::int64_t stride, const std::string& path,
                   Leaves& leaves) {
    const Shape& array = shapes_[id];
    const Shape& element = shapes_[array.target];
    const std::int64_t step = element.size;
    if (step == 0 || (offset < 0 && stride != 0)) return;
    const bool steps_through = stride != 0 && stride % step == 0;
    if (stride != 0 && !array.is_open && stride >= array.size) return;
    steps_by_one_ |= stride == step;
    starts_at_end_ |= steps_through && !array.is_open && offset + stride >= array.size;
    const std::int64_t within = offset % step;
    if (offset < 0 || within + size_ > step) {
      const std::int64_t end = array.is_open ? size_ : std::min(size_, array.size - offset);
      if (stride == 0 || steps_through)
        leaves.push_back({path + "[]", offset < 0 ? -offset : -within, end, id});
      return;
    }
    const std::string index = stride == 0 ? std::to_string(offset / step) : "";
    visit(array.target, within, steps_through ? 0 : stride, path + '[' + index + ']', leaves);
  }

  void visit_record(ShapeId id, std::int64_t offset, std::int64_t stride, const std::string& path,
                    Leaves& leaves) {
    const Shape& record = shapes_[id];
    Leaves own;
    Leaves variants;
    int best = 0;
    for (const Part& part : record.parts) {
      if (part.offset >= offset + size_) break;
      const bool runs_on =
          shapes_[part.shape].is_open && (part.is_variant || &part == &record.parts.back());
      if (!runs_on && (part.offset + part.size <= offset || part.size == 0)) continue;
      if (!part.is_variant) {
        visit_part(part, offset, stride, path, own);
        continue;
      }
      Leaves arm;
      visit_part(part, offset, stride, path, arm);
      const int score = rate(arm);
      if (score > best) {
        variants = std::move(arm);
        best = score;
      } else if (score == best && score != 0) {
        add_alternative(variants, arm);
      }
    }
    if (own.empty()) own = std::move(variants);  // A discriminant may lie within its variants.
    if (record.erased_pointer != 0 && own.size() == 1 &&
        shapes_[shapes_.pointee(own.front().shape)].is_byte)
      own.front().shape = record.erased_pointer;
    const bool is_covered = offset <= 0 && offset + size_ >= record.size && stride == 0;
    if (is_covered && own.size() > 1 && !path.empty() && path != *enclosing_) {
      leaves.push_back({path, -offset, record.size - offset, id});
    } else {
      std::ranges::move(own, std::back_inserter(leaves));
    }
  }

  void visit_part(const Part& part, std::int64_t offset, std::int64_t stride,
                  const std::string& path, Leaves& leaves) {
    const std::string inner =
        part.name.empty() ? path : path + (path.empty() ? "" : ".") + std::string(part.name);
    const std::int64_t begin = part.offset - offset;
    if (part.is_bit_field || part.name.starts_with("_vptr")) {
      if (stride == 0) leaves.push_back({inner, begin, begin + part.size, 0, !part.is_bit_field});
      return;
    }
    const std::string* const outer = std::exchange(enclosing_, &path);
    visit(part.shape, -begin, stride, inner, leaves);
    enclosing_ = outer;
  }

  // How well an arm of a union explains the access; 0 if not at all.
  int rate(const Leaves& arm) {
    if (arm.empty() || arm.front().begin > 0) return 0;
    const Kind kind = shapes_.kind(arm.front().shape);
    const int sort = is_floating_ && kind == Kind::floating ? 4 : 0;
    if (!is_exact(arm)) return arm.size() == 1 && arm.front().end >= size_ ? 2 : 1;
    return sort + (arm.size() == 1 && kind != Kind::array && kind != Kind::record ? 4 : 3);
  }

  // An integer is seldom followed as a pointer, so only two pointers leave the type in doubt.
  void add_alternative(Leaves& known, const Leaves& arm) {
    if (known.size() > 1) {
      known.front().end = known.back().end;
      known.front().shape = 0;
      for (const Leaf& leaf : std::span(known).subspan(1)) known.front().path += ',' + leaf.path;
      known.resize(1);
    }
    Leaf& leaf = known.front();
    for (const Leaf& other : arm) leaf.path += (&other == &arm.front() ? '|' : ',') + other.path;
    const ShapeId other = arm.size() == 1 ? arm.front().shape : 0;
    if (shapes_.kind(other) != Kind::pointer || other == leaf.shape) return;
    const bool is_first_pointer = leaf.shape != 0 && shapes_.kind(leaf.shape) != Kind::pointer;
    leaf.shape = is_first_pointer ? other : 0;
  }

  Shapes& shapes_;
  std::int64_t size_;
  bool is_floating_;
  bool steps_by_one_ = false;
  bool starts_at_end_ = false;
  unsigned depth_ = 0;
  unsigned budget_ = limits::tried_fields;
  std::string none_;
  const std::string* enclosing_ = &none_;  // the path of the record whose part is being visited
};

struct Covered {
  std::int64_t offset;
  Leaves leaves;
  bool is_exact;
  bool steps_by_one;
  bool starts_at_end;

  bool names_same(const Covered& other) const {
    return std::ranges::equal(leaves, other.leaves, {}, &Leaf::path, &Leaf::path);
  }
};

std::optional<Covered> cover(Shapes& shapes, const Reach& reach, std::int64_t offset) {
  const Shape& record = shapes[reach.shape];
  if (offset < 0 || (offset + reach.size > record.size && !record.is_open)) return std::nullopt;
  Search search(shapes, reach);
  Leaves leaves;
  search.visit(reach.shape, offset, reach.stride, "", leaves);
  if (leaves.empty()) return std::nullopt;
  const bool is_exact = search.is_exact(leaves);
  return Covered{offset, std::move(leaves), is_exact, search.steps_by_one(),
                 search.starts_at_end()};
}

// A compiler folds the constant of `a[i - 1]` into the offset, which then lies beside the array. So
// unless it lies well within one whose elements have the stride's size, those nearby must agree.
std::optional<Covered> cover_with_index(Shapes& shapes, const Reach& reach) {
  std::optional<Covered> found = cover(shapes, reach, reach.offset);
  if (reach.stride <= 1 || (found && found->steps_by_one && !found->starts_at_end)) return found;
  for (const int steps : {1, 2, -1, -2}) {
    std::optional<Covered> near = cover(shapes, reach, reach.offset + (steps * reach.stride));
    if (!near || !near->steps_by_one || !near->is_exact) continue;
    if (found && !found->names_same(*near)) return std::nullopt;
    if (!found) found = std::move(near);
  }
  return found;
}

bool misses_array(const Shape& array, const Reach& reach) {
  if (!reach.is_alone || array.is_open) return false;
  if (reach.offset < 0 || reach.offset >= array.size) return true;
  // `next[i - 1]` looks like an index from the last element of what lies before `next`.
  return reach.stride != 0 && reach.offset >= reach.stride &&
         reach.offset + reach.stride >= array.size;
}

std::optional<Fit> fit_scalar(const Shape& scalar, const Reach& reach, bool is_array) {
  const std::int64_t size = reach.size;
  const bool is_in_first = reach.offset >= 0 && reach.offset + size <= scalar.size;
  if (reach.is_alone && !is_array && (reach.stride != 0 || !is_in_first)) return std::nullopt;
  // Code reaches fields of every type through pointers to bytes.
  if (scalar.is_byte && !is_array && size != 1) return std::nullopt;

  Fit fit{.shape = reach.shape, .offset = wrap(reach.offset, scalar.size)};
  fit.is_exact = fit.offset == 0 && size % scalar.size == 0;
  const bool is_part_of_one = fit.offset + size <= scalar.size && reach.stride % scalar.size == 0 &&
                              (is_array || is_in_first);
  if (!fit.is_exact && !is_part_of_one) return std::nullopt;
  if (fit.is_exact && size == scalar.size && scalar.kind == Kind::pointer)
    fit.pointer = reach.shape;
  return fit;
}

std::optional<Fit> fit_record(Shapes& shapes, Reach reach, bool is_array) {
  // Past one record there may be another, or a larger one that starts with it, or other data. Only
  // steps of its size show that it is an array.
  const Shape& record = shapes[reach.shape];
  if (record.size != 0) {
    const bool steps_by_records =
        reach.stride != 0 && reach.stride % record.size == 0 && !record.is_open;
    if (is_array || (steps_by_records && !reach.is_alone)) {
      reach.offset = wrap(reach.offset, record.size);
      if (steps_by_records) reach.stride = 0;
    }
  }
  std::optional<Covered> covered = cover_with_index(shapes, reach);
  if (!covered) return std::nullopt;

  Fit fit{.shape = reach.shape, .offset = covered->offset, .is_exact = covered->is_exact};
  const Leaf& first = covered->leaves.front();
  if (fit.is_exact && covered->leaves.size() == 1) {
    if (first.is_vtable) {
      const Shapes::Ids owners = shapes.starting_at(fit.shape, fit.offset);
      const auto is_record = [&](ShapeId id) { return shapes.kind(id) == Kind::record; };
      if (const auto* owner = std::ranges::find_if(owners, is_record); owner != owners.end())
        fit.vtable_of = *owner;
    } else if (shapes.kind(first.shape) == Kind::pointer) {
      fit.pointer = first.shape;
    }
  }
  for (Leaf& leaf : covered->leaves) fit.fields.push_back(std::move(leaf.path));
  return fit;
}

}  // namespace

const Fit* Fits::find(const Reach& reach) {
  const auto [known, is_new] = known_.try_emplace(reach);
  if (is_new) known->second = make(reach);
  return known->second;
}

const Fit* Fits::make(Reach reach) {
  Shapes& shapes = *shapes_;
  const bool is_array = shapes.kind(reach.shape) == Kind::array;
  if (is_array && misses_array(shapes[reach.shape], reach)) return nullptr;
  while (shapes.kind(reach.shape) == Kind::array) reach.shape = shapes[reach.shape].target;
  const Shape& shape = shapes[reach.shape];
  if (shape.size == 0 && !shape.is_open) return nullptr;
  std::optional<Fit> fit =
      shape.is_scalar() ? fit_scalar(shape, reach, is_array) : fit_record(shapes, reach, is_array);
  if (!fit) return nullptr;
  fit->id = static_cast<std::uint32_t>(fits_.size() + 1);
  return &fits_.emplace_back(*std::move(fit));
}

}  // namespace dverg::access
