#include "access/fit.h"

#include <algorithm>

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
    if (budget_ == 0) return;
    --budget_;
    const Shape& shape = shapes_[id];
    if (shape.kind == Kind::array) {
      visit_array(id, offset, stride, path, leaves);
    } else if (shape.kind == Kind::record) {
      visit_record(id, offset, stride, path, leaves);
    } else if (stride == 0) {
      leaves.push_back({path, -offset, shape.size - offset, id});
    }
  }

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
    const bool steps_through =
        stride != 0 &&
        (stride % step == 0 || (element.is_scalar() && size_ == step && stride == 1));
    // `next[i - 1]` looks like an index from the last element of what lies before `next`.
    if (steps_through && !array.is_open && offset >= step && offset + stride >= array.size) return;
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
  unsigned budget_ = limits::tried_fields;
  const std::string none_{};
  const std::string* enclosing_ = &none_;  // the path of the record whose part is being visited
};

}  // namespace

const Fit* Fits::find(const Reach& reach) {
  const auto [known, is_new] = known_.try_emplace(reach);
  if (is_new) known->second = make(reach);
  return known->second;
}

const Fit* Fits::make(Reach reach) {
  Shapes& shapes = *shapes_;
  const bool is_array = shapes.kind(reach.shape) == Kind::array;
  if (is_array) {
    const Shape& array = shapes[reach.shape];
    const bool is_bounded = reach.is_alone && !array.is_open;
    if (is_bounded && (reach.offset < 0 || reach.offset >= array.size)) return nullptr;
    if (is_bounded && reach.stride != 0 && reach.offset >= reach.stride &&
        reach.offset + reach.stride >= array.size)
      return nullptr;
    while (shapes.kind(reach.shape) == Kind::array) reach.shape = shapes[reach.shape].target;
  }
  const Shape& shape = shapes[reach.shape];
  if (shape.size == 0 && !shape.is_open) return nullptr;
  const std::int64_t size = reach.size;
  Fit fit{.id = static_cast<std::uint32_t>(fits_.size() + 1), .shape = reach.shape};

  if (shape.is_scalar()) {
    const bool is_one = reach.is_alone && !is_array;
    if (is_one && (reach.stride != 0 || reach.offset < 0 || reach.offset + size > shape.size))
      return nullptr;
    fit.offset = wrap(reach.offset, shape.size);
    fit.is_exact = fit.offset == 0 && size % shape.size == 0;
    // Code reaches fields of every type through pointers to bytes.
    if (shape.is_byte && !is_array && size != 1) return nullptr;
    if (!fit.is_exact && (fit.offset + size > shape.size || reach.stride % shape.size != 0))
      return nullptr;
    if (fit.is_exact && size == shape.size && shape.kind == Kind::pointer)
      fit.pointer = reach.shape;
    return &fits_.emplace_back(std::move(fit));
  }

  // Past one record there may be another, or a larger one that starts with it, or other data. Only
  // steps of its size show that it is an array.
  const bool steps_by_records =
      reach.stride != 0 && shape.size != 0 && reach.stride % shape.size == 0 && !shape.is_open;
  if (shape.size != 0 && (is_array || (steps_by_records && !reach.is_alone))) {
    reach.offset = wrap(reach.offset, shape.size);
    if (steps_by_records) reach.stride = 0;
  } else if (reach.offset < 0 || (reach.offset + size > shape.size && !shape.is_open)) {
    return nullptr;
  }
  Search search(shapes, reach);
  Leaves leaves;
  search.visit(reach.shape, reach.offset, reach.stride, "", leaves);
  if (leaves.empty()) return nullptr;
  fit.offset = reach.offset;
  fit.is_exact = search.is_exact(leaves);
  if (fit.is_exact && leaves.size() == 1) {
    if (leaves.front().is_vtable) {
      const Shapes::Ids owners = shapes.starting_at(reach.shape, reach.offset);
      const auto is_record = [&](ShapeId id) { return shapes.kind(id) == Kind::record; };
      if (const auto* owner = std::ranges::find_if(owners, is_record); owner != owners.end())
        fit.vtable_of = *owner;
    } else if (shapes.kind(leaves.front().shape) == Kind::pointer) {
      fit.pointer = leaves.front().shape;
    }
  }
  for (Leaf& leaf : leaves) fit.fields.push_back(std::move(leaf.path));
  return &fits_.emplace_back(std::move(fit));
}

}  // namespace dverg::access
