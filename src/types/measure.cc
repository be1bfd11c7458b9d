#include "types/measure.h"

#include <elf.h>

#include <algorithm>

#include "base/limits.h"
#include "base/stack.h"

namespace dverg::types {
namespace {

std::uint64_t lowest_bit(std::uint64_t value) { return value & -value; }

bool is_complex(FloatFormat format) {
  return format >= FloatFormat::complex && format <= FloatFormat::long_double_complex;
}

}  // namespace

TypeId resolve(const Graph& graph, TypeId id) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    if (!is_alias(graph[id].kind)) return id;
    id = graph[id].target;
  }
  return no_type;
}

std::optional<std::uint64_t> size_of(const Graph& graph, TypeId id) {
  std::uint64_t count = 1;
  const auto times = [&](std::uint64_t factor) {
    return !__builtin_mul_overflow(count, factor, &count);
  };
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const Node& node = graph[id];
    if (node.kind == Kind::array && !times(node.size)) break;
    if (node.kind == Kind::array || node.kind == Kind::slice || is_alias(node.kind)) {
      id = node.target;
      continue;
    }
    const bool is_pointer = node.kind >= Kind::pointer && node.kind <= Kind::member_pointer;
    const bool is_sized = is_pointer || has_tag(node.kind) || node.kind == Kind::integer ||
                          node.kind == Kind::floating ||
                          (node.kind == Kind::unknown && node.size != 0);
    if (is_sized && times(is_pointer && node.size == 0 ? graph.model.pointer_size : node.size))
      return count;
    break;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> size_by_itself(const Graph& graph, TypeId id) {
  const std::optional size = size_of(graph, id);  // only chains that end have one
  for (; size == 0 && (graph[id].kind == Kind::array || is_alias(graph[id].kind));
       id = graph[id].target) {
    if (graph[id].is_unbounded) return std::nullopt;
  }
  return size;
}

std::uint64_t Alignments::of_scalar(std::uint64_t size) const {
  const DataModel& model = graph_->model;
  const bool is_i386 = model.machine == EM_386 || (model.machine == 0 && model.pointer_size == 4 &&
                                                   model.order == std::endian::little);
  if (is_i386 && size == 8) return 4;
  return std::clamp<std::uint64_t>(lowest_bit(size), 1, 16);
}

std::optional<std::uint64_t> Alignments::of(TypeId id, unsigned depth) {
  const Node& node = (*graph_)[id];
  if (node.alignment.bytes() != 0) return node.alignment.bytes();
  check_stack(depth);
  if (depth > limits::type_depth) return std::nullopt;
  switch (node.kind) {
    case Kind::integer:
    case Kind::enum_:
      return of_scalar(node.size);
    case Kind::floating:
      return of_scalar(node.size / (is_complex(node.format) ? 2 : 1));
    case Kind::pointer:
    case Kind::reference:
    case Kind::rvalue_reference:
    case Kind::member_pointer:
      return graph_->model.pointer_size;
    case Kind::struct_:
    case Kind::union_:
      return measure(id, depth).alignment;
    case Kind::array:
    case Kind::atomic: {
      const std::optional inner = of(node.target, depth + 1);
      const std::uint64_t size = size_of(*graph_, id).value_or(0);
      const bool is_capped = node.kind == Kind::atomic || graph_->model.machine == EM_AARCH64;
      if (node.is_vector && inner)
        return std::max(*inner, is_capped ? of_scalar(size) : lowest_bit(size));
      const bool is_lock_free =
          node.kind == Kind::atomic && std::has_single_bit(size) && size <= 16;
      return inner && is_lock_free ? std::max(*inner, size) : inner;
    }
    default:
      return node.kind == Kind::slice || is_alias(node.kind) ? of(node.target, depth + 1)
                                                             : std::nullopt;
  }
}

std::optional<std::uint64_t> Alignments::of(const Member& member, unsigned depth) {
  const std::uint64_t stated = member.alignment.bytes();
  const std::optional natural = of(member.type, depth + 1);
  // clang states what an attribute says, even if the type needs more. Only packing lowers it.
  const bool is_overruled = natural > stated && member.bit_offset() / 8 % *natural == 0;
  return stated == 0 || is_overruled ? natural : stated;
}

Alignments::Record Alignments::measure(TypeId record, unsigned depth) {
  // A struct that holds itself finds this entry, and the search ends.
  if (const auto [known, is_new] = records_.try_emplace(record); !is_new) return known->second;
  const Node& node = (*graph_)[record];
  std::uint64_t asked = 1;
  std::uint64_t allowed = node.size != 0 ? lowest_bit(node.size) : ~std::uint64_t{0};
  std::uint64_t stated = 1;
  std::uint64_t end = 0;
  for (const Member& member : graph_->members_of(record)) {
    const std::uint64_t alignment = of(member, depth).value_or(1);
    const Node& type = (*graph_)[member.type];
    const bool is_slice = type.kind == Kind::slice;
    const std::uint64_t offset = member.bit_offset() + (is_slice ? type.bit_offset : 0);
    const std::uint64_t bits = is_slice ? type.bit_size : member.bit_size;
    asked = std::max(asked, alignment);
    if (bits != 0) {
      // Only packing lets a bit-field spill out of a unit of its type.
      const std::uint64_t unit = size_of(*graph_, member.type).value_or(alignment);
      if ((offset / 8 % alignment * 8) + (offset % 8) + bits > 8 * unit) allowed = 1;
    } else if (offset / 8 % alignment != 0) {
      allowed = std::min(allowed, lowest_bit(offset / 8));
    } else {
      stated = std::max(stated, member.alignment.bytes());
      // A gap shows that this member is aligned, even if another is packed.
      if (offset > end && offset - end < 8 * alignment)
        stated = std::max(stated, std::bit_floor((offset - end) / 8) * 2);
    }
    end =
        std::max(end, offset + (bits != 0 ? bits : 8 * size_of(*graph_, member.type).value_or(0)));
  }
  const std::uint64_t inferred =
      std::max(std::min(asked, allowed), std::min(stated, lowest_bit(node.size)));
  return records_[record] = {inferred, allowed < asked};
}

}  // namespace dverg::types
