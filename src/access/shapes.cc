#include "access/shapes.h"

#include <algorithm>

#include "access/limits.h"
#include "base/limits.h"
#include "base/stack.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::access {
namespace {

using Kind = Shape::Kind;

// Sums of offsets and sizes below it cannot overflow.
constexpr std::uint64_t largest = std::uint64_t{1} << 48;

std::int64_t bounded(std::uint64_t size) {
  return size < largest ? static_cast<std::int64_t>(size) : 0;
}

void add_virtual_base(Shape& record, ShapeId base) {
  auto& bases = record.virtual_bases;
  if (bases.size() < limits::nested_fields && std::ranges::find(bases, base) == bases.end())
    bases.push_back(base);
}

// Rust and Go have no characters of one byte.
bool is_byte(const types::Node& node) {
  const std::string_view name = node.name.view();
  return node.is_char || name == "std::byte" || name == "u8" || name == "uint8";
}

// The nodes of libstdc++'s containers keep their values in these, as arrays of bytes.
bool is_storage_for_argument(std::string_view name) {
  return name.starts_with("__gnu_cxx::__aligned_membuf<") ||
         name.starts_with("__gnu_cxx::__aligned_buffer<");
}

}  // namespace

ShapeId Shapes::of(const dwarf::Entry& entry) {
  // The copies of an inlined function share their variables' origins.
  const auto [type, origin] = entry.values<At::type, At::abstract_origin>();
  const std::optional<dwarf::Entry> key =
      type || origin ? entry.unit().reference(type ? type : origin) : entry;
  if (!key) return 0;
  const auto known = by_origin_.find(key->identity());
  if (known != by_origin_.end()) return known->second;
  return by_origin_[key->identity()] = of(types_.type_of(entry));
}

ShapeId Shapes::of(TypeId type, unsigned depth) {
  if (const auto known = by_type_.find(type); known != by_type_.end()) return known->second;
  const types::Graph& graph = types_.graph();
  TypeId named = no_type;
  TypeId plain = type;
  for (; types::is_alias(graph[plain].kind) && depth < limits::type_depth; ++depth) {
    if (graph[plain].kind == TypeKind::typedef_) named = plain;
    plain = graph[plain].target;
  }
  check_stack(depth);
  const ShapeId id = depth < limits::type_depth ? make(named, plain, depth + 1) : 0;
  return by_type_[type] = id;
}

ShapeId Shapes::intern(const Key& key, Shape shape) {
  const auto [known, is_new] = by_key_.try_emplace(key, static_cast<ShapeId>(shapes_.size()));
  if (is_new) shapes_.push_back(std::move(shape));
  return known->second;
}

ShapeId Shapes::make(TypeId named, TypeId type, unsigned depth) {
  if (types_.graph()[type].declares == TypeKind::enum_) types_.complete(type);
  const types::Node node = types_.graph()[type];
  const auto scalar = [&](Kind kind) {
    const std::int64_t size = bounded(types::size_of(types_.graph(), type).value_or(0));
    return intern({kind, node.name.id(), node.name.empty() ? type : size},
                  {.kind = kind,
                   .is_byte = size == 1 && is_byte(node),
                   .is_read = true,
                   .type = node.name.empty() && named != no_type ? named : type,
                   .size = size});
  };
  switch (node.kind) {
    case TypeKind::integer:
    case TypeKind::enum_:
    case TypeKind::member_pointer:
      return scalar(Kind::integer);
    case TypeKind::floating:
      return scalar(Kind::floating);
    case TypeKind::pointer:
    case TypeKind::reference:
    case TypeKind::rvalue_reference: {
      const ShapeId target = of(node.target, depth);
      return intern({Kind::pointer, target, 0}, {.kind = Kind::pointer,
                                                 .is_read = true,
                                                 .type = type,
                                                 .target = target,
                                                 .size = types_.graph().model.pointer_size});
    }
    case TypeKind::array: {
      const ShapeId element = of(node.target, depth);
      return intern(
          {Kind::array, element, node.size},
          {.kind = Kind::array, .is_open = node.size == 0, .type = type, .target = element});
    }
    case TypeKind::function:
      return intern({Kind::function, type, 0},
                    {.kind = Kind::function, .is_read = true, .type = type});
    case TypeKind::struct_:
    case TypeKind::union_:
    case TypeKind::forward:
      if (is_storage_for_argument(node.name.view())) {
        if (const TypeId value = first_template_argument(type); value != no_type)
          return of(value, depth);
      }
      return make_record(named, type);
    default:
      return 0;
  }
}

TypeId Shapes::first_template_argument(TypeId record) {
  const std::optional<dwarf::Entry> entry = types_.entry_of(record);
  if (!entry) return no_type;
  for (dwarf::Walker walker(*entry); walker.next(); walker.skip_children()) {
    if (walker.abbreviation().tag == Tag::template_type_parameter)
      return types_.type_of(walker.entry());
  }
  return no_type;
}

ShapeId Shapes::make_record(TypeId named, TypeId type) {
  const types::Graph& graph = types_.graph();
  if (!graph[type].name.empty() || named == no_type) named = type;
  const Shape shape{.kind = Kind::record, .type = named};
  if (graph[named].name.empty() || graph[named].is_local)
    return intern({Kind::record, 0, type}, shape);

  const std::uint64_t name = graph[named].name.id();
  const auto stated_size = [&](TypeId id) {
    const std::optional<dwarf::Entry> entry = types_.entry_of(types::resolve(graph, id));
    return entry ? entry->value(At::byte_size).number : 0;
  };
  const ShapeId first = intern({Kind::record, name, 0}, shape);
  const std::uint64_t size = stated_size(type);
  const std::uint64_t first_size = stated_size(shapes_[first].type);
  if (size == 0 || size == first_size) return first;
  // Units of C may each give a name its own meaning.
  if (first_size != 0 || shapes_[first].is_read) return intern({Kind::record, name, size}, shape);
  shapes_[first].type = named;
  return first;
}

void Shapes::read(ShapeId id, unsigned depth) {
  Shape& shape = shapes_[id];
  if (std::exchange(shape.is_read, true) || depth > limits::nested_fields) return;
  if (shape.kind == Kind::record) read_parts(shape, depth);
  if (shape.kind != Kind::array) return;
  read(shape.target, depth + 1);
  std::uint64_t size = 0;
  if (!__builtin_mul_overflow(types_.graph()[shape.type].size, shapes_[shape.target].size, &size))
    shape.size = bounded(size);
}

void Shapes::read_parts(Shape& record, unsigned depth) {
  const TypeId type = types_.complete(record.type);
  const types::Node node = types_.graph()[type];
  if (!types::is_record(node.kind)) return;
  std::vector<Part> parts;
  for (std::uint32_t i = 0; i < node.member_count; ++i) {
    const types::Member member = types_.graph().members_of(type)[i];
    Part part{.name = member.name.view(),
              .offset = bounded(member.bit_offset() / 8),
              .shape = of(member.type),
              .is_base = member.role == types::Role::base,
              .is_bit_field = member.bit_size != 0,
              .is_variant = node.kind == TypeKind::union_ || member.role >= types::Role::variant};
    read(part.shape, depth + 1);
    const Shape& inner = shapes_[part.shape];
    const bool is_virtual = member.role == types::Role::virtual_base;
    if (is_virtual) add_virtual_base(record, part.shape);
    if ((is_virtual || part.is_base) && &inner != &record) {
      for (const ShapeId base : inner.virtual_bases) add_virtual_base(record, base);
    }
    if (is_virtual) continue;
    part.size = part.is_bit_field ? bounded(((member.bit_offset() % 8) + member.bit_size + 7) / 8)
                                  : inner.size;
    // One that is still being read holds itself.
    if (inner.kind != Kind::array && inner.size == 0) continue;
    parts.push_back(part);
  }
  std::ranges::stable_sort(parts, {}, &Part::offset);
  record.size = bounded(node.size);
  if (node.name.view().starts_with("alloc::raw_vec::RawVec<")) {
    if (const TypeId element = first_template_argument(type); element != no_type)
      record.erased_pointer = of(types_.pointer_to(element));
  }
  // An array of one element is the old way to end in a flexible one.
  for (Part& part : parts) {
    const Shape& inner = shapes_[part.shape];
    if (&part != &parts.back() && !part.is_variant) continue;
    if (inner.kind == Kind::array && inner.size != 0 && inner.size == shapes_[inner.target].size) {
      part.shape = intern({Kind::array, inner.target, largest}, {.kind = Kind::array,
                                                                 .is_open = true,
                                                                 .is_read = true,
                                                                 .type = inner.type,
                                                                 .target = inner.target,
                                                                 .size = inner.size});
    }
    record.is_open |= shapes_[part.shape].is_open;
  }
  record.parts = std::move(parts);
}

const std::string& Shapes::name(ShapeId id) {
  Shape& shape = shapes_[id];
  if (!shape.name.empty()) return shape.name;
  // Pointers that differ in qualifiers and typedefs have one shape, so its name has none of them.
  std::size_t stars = 0;
  ShapeId target = id;
  for (; kind(target) == Kind::pointer; target = pointee(target)) ++stars;
  if (stars != 0 && kind(target) != Kind::function && kind(target) != Kind::array)
    return shape.name = (target != 0 ? name(target) : "void") + ' ' + std::string(stars, '*');
  const TypeId type = (*this)[id].type;
  return shape.name = types::spell(types_.graph(), type);
}

template <typename Visit>
bool Shapes::any_holding(ShapeId id, std::int64_t offset, const Visit& visit) {
  unsigned budget = limits::tried_fields;
  return any_holding(id, offset, visit, budget, 0);
}

template <typename Visit>
bool Shapes::any_holding(ShapeId id, std::int64_t offset, const Visit& visit, unsigned& budget,
                         unsigned depth) {
  if (budget == 0 || depth > limits::nested_fields) return false;
  const Shape& shape = (*this)[id];
  if (offset < 0 || (offset >= shape.size && !shape.is_open && offset != 0)) return false;
  --budget;
  if (visit(id, offset)) return true;
  if (shape.kind == Kind::array) {
    const std::int64_t step = (*this)[shape.target].size;
    return step != 0 && any_holding(shape.target, offset % step, visit, budget, depth + 1);
  }
  for (const Part& part : shape.parts) {
    if (part.offset > offset) break;
    const bool may_run_on = part.is_variant || &part == &shape.parts.back();
    if (part.is_bit_field || (offset >= part.offset + part.size && !may_run_on)) continue;
    if (any_holding(part.shape, offset - part.offset, visit, budget, depth + 1)) return true;
  }
  return false;
}

Shapes::Ids Shapes::starting_at(ShapeId outer, std::int64_t offset) {
  Ids found;
  any_holding(outer, offset, [&](ShapeId id, std::int64_t within) {
    if (within == 0) found.push_back(id);
    return false;
  });
  return found;
}

bool Shapes::embeds(ShapeId outer, std::int64_t offset, ShapeId inner) {
  if (outer == inner) return offset == 0;
  const auto [known, is_new] = embeddings_.try_emplace({outer, offset, inner});
  if (!is_new) return known->second;
  return known->second = any_holding(outer, offset, [&](ShapeId id, std::int64_t within) {
           return id == inner && within == 0;
         });
}

bool Shapes::is_link(ShapeId id) {
  return std::ranges::any_of((*this)[id].parts,
                             [&](const Part& part) { return pointee(part.shape) == id; });
}

bool Shapes::has_array_at(ShapeId outer, std::int64_t offset, std::int64_t stride) {
  return any_holding(outer, offset, [&](ShapeId id, std::int64_t within) {
    const Shape& shape = shapes_[id];
    const std::int64_t step = shape.kind == Kind::array ? (*this)[shape.target].size : 0;
    return step != 0 && stride % step == 0 &&
           (shape.is_open || within + stride <= shape.size || within >= stride);
  });
}

}  // namespace dverg::access
