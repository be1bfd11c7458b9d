#include "access/pointers.h"

#include <algorithm>

#include "access/arithmetic.h"

namespace dverg::access {
namespace {

using Kind = Value::Kind;
using Evidence = AccessEvidence;

Value pointer_for(Claim claim) {
  return Value::pointer(claim.shape, claim.offset, Evidence::debug_info);
}

Value into(ShapeId shape, std::int64_t start, const Value& address) {
  Value pointer = Value::pointer(shape, address.plus(-start).offset, address.evidence);
  pointer.stride = address.stride;
  pointer.is_alone = true;
  return pointer;
}

Value join_numbers(const Value& left, const Value& right, const Value& fresh) {
  constexpr std::int64_t largest_start = 4096;
  Value number = fresh;
  number.stride = std::max(common_stride(left, right), 1);
  number.is_alone = left.is(Kind::constant) && right.is(Kind::constant);
  // Null, or some pointer; or a count, whose start tells where in an array it begins.
  const bool is_count = left.is(Kind::constant) && left.offset >= 0 && left.offset <= largest_start;
  if (number.stride != 1 || is_count) number.offset = left.offset;
  return number;
}

}  // namespace

// Empty if the object is not in that frame.
std::optional<std::int64_t> Pointers::start_of(const FrameObject& object, std::uint32_t frame,
                                               Moment moment) const {
  if (object.base == code::no_register)
    return frame == 0 ? std::optional<std::int64_t>(object.offset) : std::nullopt;
  const Registers* registers = &moment.registers;
  if (object.kind == FrameObject::Kind::home) {
    const auto anchor = anchors_.find(object.anchor);
    if (anchor == anchors_.end()) return std::nullopt;
    registers = &anchor->second;
  }
  const Value& base = (*registers)[object.base];
  if (!base.is(Kind::frame) || base.id != frame || base.stride != 0 || !is_moderate(base.offset))
    return std::nullopt;
  return base.offset + object.offset;
}

Pointers::Located Pointers::locate_in_frame(const Value& address, Moment moment) {
  Located found;
  absl::InlinedVector<std::pair<const FrameObject*, std::int64_t>, 8> there;
  for (const FrameObject& object : locals_->frame()) {
    if (moment.instruction - object.first >= object.end - object.first) continue;
    const std::optional start = start_of(object, address.id, moment);
    if (!start || address.offset < *start) continue;
    if (object.kind == FrameObject::Kind::spill) {
      if (address.offset == *start && address.stride == 0) found.spilled = object.shape;
    } else if (address.offset < *start + (*shapes_)[object.shape].size &&
               !locals_->is_unborn(object, moment.instruction)) {
      there.emplace_back(&object, *start);
    }
  }
  if (there.empty()) return found;

  // Variables and temporaries whose lives do not overlap may share their room, even in one scope.
  // The most credible is taken, or what holds it.
  std::ranges::stable_sort(there, {}, [](const auto& one) { return one.first->kind; });
  const auto lies_in = [&](const auto& inner, const auto& outer) {
    return shapes_->embeds(outer.first->shape, inner.second - outer.second, inner.first->shape);
  };
  auto best = there.front();
  for (const auto& other : there) {
    const bool adds_name = best.first->name.empty() && !other.first->name.empty();
    if (lies_in(best, other) && (adds_name || !lies_in(other, best))) best = other;
  }
  found.is_in_doubt = std::ranges::any_of(there, [&](const auto& other) {
    return other.first->kind == there.front().first->kind && !lies_in(other, best) &&
           !(other.first->kind == FrameObject::Kind::temporary &&
             (*shapes_)[other.first->shape].is_byte);
  });
  if (found.is_in_doubt) return found;
  found.start = best.second;
  found.pointer = into(best.first->shape, found.start, address);
  found.name = best.first->name;
  return found;
}

Pointers::Located Pointers::locate(const Value& address, Moment moment) {
  if (address.is(Kind::pointer)) return {address};
  if (address.is(Kind::frame))
    return is_moderate(address.offset) ? locate_in_frame(address, moment) : Located{};
  Value global = address;
  if (address.is(Kind::own_base)) {
    const std::optional own = program_->own_address(address.offset);
    if (!own) return {};
    global.offset = *own;
  } else if (!address.is(Kind::global)) {
    return {};
  }
  const Object* object = outside_->object_at(global.offset);
  if (object == nullptr) return {};
  return {object->shape != 0 ? into(object->shape, object->address, global) : Value{}, object->name,
          object->address};
}

const Fit* Pointers::fit(const Value& pointer, std::uint32_t size, bool is_floating) {
  if (!pointer.is(Kind::pointer) || !is_moderate(pointer.offset)) return nullptr;
  return fits_->find(
      {pointer.id, pointer.offset, std::abs(pointer.stride), size, pointer.is_alone, is_floating});
}

Touch Pointers::touch_either(const Value& address, std::uint32_t size, bool is_floating) {
  Touch best{.evidence = Evidence::outside};
  bool is_tied = false;
  for (const Claim claim : locals_->statement(address.id)) {
    Value pointer = pointer_for(claim).plus(address.offset);
    pointer.stride = address.stride;
    const Fit* found = fit(pointer, size, is_floating);
    if (found == nullptr) continue;
    const auto rank = [](const Fit* one) { return std::pair(one->is_exact, !one->fields.empty()); };
    if (best.fit == nullptr || rank(found) > rank(best.fit)) {
      best = {AccessKind::field, address.evidence, found};
      is_tied = false;
    } else if (rank(found) == rank(best.fit)) {
      is_tied |= found->shape != best.fit->shape || found->offset != best.fit->offset;
    }
  }
  return is_tied ? Touch{.evidence = Evidence::conflict} : best;
}

Touch Pointers::touch_object(const Value& address, std::uint32_t size, bool is_floating,
                             Moment moment) {
  const Located object = locate(address, moment);
  if (const Fit* found = fit(object.pointer, size, is_floating)) {
    const bool is_scalar = found->fields.empty();
    if (is_scalar && object.name.empty()) return {AccessKind::stack, address.evidence, found};
    return {is_scalar ? AccessKind::variable : AccessKind::field, address.evidence, found, nullptr,
            object.name};
  }
  if (object.is_in_doubt) return {.evidence = Evidence::conflict};
  if (address.is(Kind::frame)) {
    // With an index it is an array, of which nothing is known.
    if (address.stride != 0)
      return {.evidence = object.name.empty() ? Evidence::untyped : Evidence::outside};
    return {.kind = AccessKind::stack, .evidence = address.evidence, .spilled = object.spilled};
  }
  if (object.pointer.is(Kind::pointer))
    return {.evidence = Evidence::outside, .variable = object.name};
  const Program::Area area =
      address.is(Kind::global) ? program_->area_at(address.offset) : Program::Area::none;
  if (area == Program::Area::linkage || object.name.starts_with("_ZTV") ||
      object.name.starts_with("_ZTT"))
    return {AccessKind::linkage, address.evidence};
  if (area == Program::Area::constants || area == Program::Area::code)
    return {AccessKind::constant, address.evidence};
  return {.variable = object.name};
}

Touch Pointers::touch(const Value& address, std::uint32_t size, bool is_floating, Moment moment) {
  switch (address.kind) {
    case Kind::pointer: {
      Value pointer = address;
      const Fit* found = fit(pointer, size, is_floating);
      if (found == nullptr && pointer.offset < 0)
        found = fit(pointer = find_container(pointer, size), size, is_floating);
      if (found == nullptr) {
        const bool is_only_declared = (*shapes_)[pointer.id].size == 0;
        return {.evidence = is_only_declared ? Evidence::untyped : Evidence::outside};
      }
      // Compilers share code between paths whose objects agree only in the size of the access. A
      // scalar fits any such access, so it says nothing of the paths that have no type.
      if (pointer.evidence == Evidence::merge && found->fields.empty()) return {};
      return {AccessKind::field, pointer.evidence, found, fits_->by_id(pointer.detail)};
    }
    case Kind::either:
      return touch_either(address, size, is_floating);
    case Kind::vtable:
      return {AccessKind::linkage, address.evidence};
    case Kind::conflict:
      return {.evidence = Evidence::conflict};
    case Kind::own_base:
      if (address.stride == 0 && address.offset == program_->abi().canary)
        return {AccessKind::stack, address.evidence};
      if (address.stride == 0 && address.offset == 0 && !program_->is_kernel())
        return {AccessKind::linkage, address.evidence};
      [[fallthrough]];
    case Kind::frame:
    case Kind::global:
      return touch_object(address, size, is_floating, moment);
    default:
      return {};
  }
}

Value Pointers::find_container(const Value& pointer, std::uint32_t size) {
  if (pointer.stride != 0 || !is_moderate(pointer.offset) ||
      shapes_->kind(pointer.id) != Shape::Kind::record)
    return pointer;
  // A sum says where the container starts. An access does not, so there the member must be the only
  // one of its type, and not of one that lists of all kinds are made of.
  if (size != 0 && shapes_->is_link(pointer.id)) return pointer;
  // A field may as well point to the end of an array, as a vector's does.
  if (size != 0 && pointer.detail != 0 && -pointer.offset <= (*shapes_)[pointer.id].size)
    return pointer;
  std::optional<Value> found;
  for (const ShapeId outer : locals_->mentioned()) {
    for (const Part& part : (*shapes_)[outer].parts) {
      if (part.shape != pointer.id || part.offset < -pointer.offset ||
          (size == 0 && part.offset != -pointer.offset))
        continue;
      if (found) return pointer;
      found = Value::pointer(outer, part.offset + pointer.offset, pointer.evidence)
                  .by(Evidence::container);
    }
  }
  if (!found) return pointer;
  const Fit* access = size != 0 ? fit(*found, size, false) : nullptr;
  return size == 0 || (access != nullptr && access->is_exact) ? *found : pointer;
}

// Whether the object of `inner` lies in that of `outer`, if both are the same address.
bool Pointers::holds(const Value& outer, const Value& inner) {
  if (!is_moderate(outer.offset) || !is_moderate(inner.offset)) return false;
  std::int64_t start = outer.offset - inner.offset;
  const Shape& owner = (*shapes_)[outer.id];
  if (outer.stride != 0 && owner.size != 0 && outer.stride % owner.size == 0 && !outer.is_alone &&
      !owner.is_open) {
    start = ((start % owner.size) + owner.size) % owner.size;
  } else if (outer.stride != 0 && !shapes_->has_array_at(outer.id, start, std::abs(outer.stride))) {
    return false;
  }
  if (shapes_->embeds(outer.id, start, inner.id)) return true;
  // A pointer to a scalar is often cast from one to a field of another type.
  const Shape& held = (*shapes_)[inner.id];
  if (!held.is_scalar() || owner.is_scalar()) return false;
  const Fit* first =
      fits_->find({outer.id, start, 0, static_cast<std::uint32_t>(held.size), true, false});
  return first != nullptr && (first->is_exact || held.is_byte);
}

Value Pointers::refine(const Value& value, const Value& stated, Moment moment) {
  if (value.is(Kind::constant) || value.is(Kind::vtable)) return value;
  if (value.is(Kind::pointer) && value.id == stated.id) {
    Value same = stated;
    same.detail = value.detail;
    same.evidence = std::min(value.evidence, stated.evidence);
    return same;
  }
  const Located object = locate(value, moment);
  // An owner that only some paths are known to have is given up.
  const bool is_sure = !value.is(Kind::pointer) || value.evidence != Evidence::merge;
  if (is_sure && object.pointer.is(Kind::pointer) && holds(object.pointer, stated)) {
    Value kept = value;
    if (value.evidence != Evidence::container)
      kept.evidence = std::min(value.evidence, Evidence::flow);
    return kept;
  }
  // Literals and tables of the linker's have no type that the source would name.
  if (value.is(Kind::global) && !object.pointer.is(Kind::pointer) && (*shapes_)[stated.id].is_byte)
    return value;
  return stated;
}

Value Pointers::refine(const Value& value, std::uint32_t statement, Moment moment) {
  const Statement& claims = locals_->statement(statement);
  if (claims.size() == 1) return refine(value, pointer_for(claims.front()), moment);
  if (value.is(Kind::constant)) return value;
  const Value known = locate(value, moment).pointer;
  if (known.is(Kind::pointer) &&
      std::ranges::all_of(claims, [&](Claim claim) { return holds(known, pointer_for(claim)); }))
    return value;
  return {.id = statement, .kind = Kind::either, .evidence = Evidence::debug_info};
}

bool Pointers::steps_through_array(const Value& pointer) {
  const Shape& shape = (*shapes_)[pointer.id];
  if (!pointer.is_alone && shape.size != 0 &&
      (shape.is_scalar() || pointer.stride % shape.size == 0))
    return true;
  return is_moderate(pointer.offset) &&
         shapes_->has_array_at(pointer.id, pointer.offset, pointer.stride);
}

Value Pointers::without_owner(const Value& pointer) {
  if (!is_moderate(pointer.offset)) return pointer;
  Shapes::Ids inner = shapes_->starting_at(pointer.id, pointer.offset);
  if (pointer.offset == 0 && shapes_->kind(pointer.id) != Shape::Kind::array) {
    // A variable that starts with a buffer is often used as that, in turn with one on the heap.
    const auto is_buffer = [&](ShapeId id) {
      return shapes_->kind(id) == Shape::Kind::array && (*shapes_)[(*shapes_)[id].target].is_byte;
    };
    if (!pointer.is_alone) return pointer;
    inner.erase(inner.begin(), std::ranges::find_if(inner, is_buffer));
  }
  if (inner.empty()) return pointer;
  Value part = Value::pointer(inner.front(), 0, pointer.evidence);
  part.is_alone = (*shapes_)[part.id].is_scalar() && pointer.stride == 0;
  while (shapes_->kind(part.id) == Shape::Kind::array) part.id = (*shapes_)[part.id].target;
  return part;
}

// Only what both point to is certain: an owner that just one of them has is given up.
Value Pointers::join_pointers(const Value& left, const Value& right) {
  Value both = left.by(right.evidence);
  both.is_alone &= right.is_alone;
  if (left.detail != right.detail) both.detail = 0;
  if (left.id == right.id) {
    both.stride = common_stride(left, right);
    // These are fields of two containers, and not steps through an array of links.
    const bool is_outside = left.offset < 0 || right.offset < 0;
    if (is_outside && left.offset != right.offset && shapes_->is_link(left.id) &&
        both.stride != (*shapes_)[left.id].size)
      return {};
    if (left.offset == right.offset || steps_through_array(both)) return both;
  }
  if (!is_moderate(left.offset) || !is_moderate(right.offset)) return {};
  if (left.id != right.id) {
    if (holds(right, left)) return both;
    if (holds(left, right)) return right.by(left.evidence);
  }
  const Shapes::Ids others = shapes_->starting_at(right.id, right.offset);
  for (const ShapeId inner : shapes_->starting_at(left.id, left.offset)) {
    if (std::ranges::find(others, inner) == others.end()) continue;
    Value part = Value::pointer(inner, 0, both.evidence);
    part.is_alone = (*shapes_)[inner].is_scalar();
    return part;
  }
  return left.id == right.id ? both : Value{};
}

Value Pointers::join_with_untyped(const Value& address, const Value& pointer) {
  Value typed = without_owner(pointer).by(Evidence::merge);
  typed.is_alone &= (*shapes_)[typed.id].is_scalar() && address.offset != 0;
  typed.detail = 0;
  return typed;
}

Value Pointers::join(const Value& left, const Value& right, const Value& fresh, Moment moment) {
  if (left == right) return left;
  if (left.is(Kind::conflict) || right.is(Kind::conflict)) return {};
  if (left.is_number() && right.is_number()) return join_numbers(left, right, fresh);
  if (left.is_number()) return join(right, left, fresh, moment);
  if (right.is(Kind::constant)) return left;  // null, or the code of an error

  const bool is_same_base =
      left.kind == right.kind && left.id == right.id && !left.is(Kind::pointer);
  if (is_same_base && left.offset == right.offset) {
    Value both = left.by(right.evidence);
    both.stride = common_stride(left, right);
    return both;
  }
  const Located one = locate(left, moment);
  const Located other = locate(right, moment);
  const bool has_one = one.pointer.is(Kind::pointer);
  const bool has_other = other.pointer.is(Kind::pointer);
  if (is_same_base) {
    Value both = left.by(right.evidence);
    both.stride = common_stride(left, right);
    Value inside = one.pointer;
    inside.stride = both.stride;
    if (has_one ? one.start == other.start && steps_through_array(inside) : !has_other) return both;
  }
  if (has_one && has_other) return join_pointers(one.pointer, other.pointer);
  if (has_one) return right.is(Kind::either) ? Value{} : join_with_untyped(left, one.pointer);
  if (has_other) return left.is(Kind::either) ? Value{} : join_with_untyped(right, other.pointer);
  return left.is(Kind::vtable) && right.is(Kind::vtable)
             ? Value{.kind = Kind::vtable, .evidence = Evidence::flow}
             : fresh;
}

std::int64_t Pointers::extent_in_frame(const Value& address, Moment moment) {
  constexpr std::int64_t usual_temporary = 32;
  const Located object = locate(address, moment);
  return object.pointer.is(Kind::pointer)
             ? (*shapes_)[object.pointer.id].size - object.pointer.offset
             : usual_temporary;
}

}  // namespace dverg::access
