#include "access/uses.h"

#include <algorithm>
#include <utility>

namespace dverg::access {
namespace {

bool is_plain(const Value& value) {
  return value.is(Value::Kind::unknown) && value.stride == 1 && is_moderate(value.offset);
}

}  // namespace

void Uses::used_as(const Value& number, ShapeId shape, std::int64_t offset) {
  if (shape != 0 && is_plain(number))
    by_name_[number.name()].uses.push_back({shape, offset - number.offset});
}

void Uses::accessed(const Value& address, std::uint32_t size) {
  if (is_plain(address)) by_name_[address.name()].accesses.push_back({address.offset, size});
}

std::optional<Value> Uses::type_by(const Evidence& evidence) {
  Shapes& shapes = *shapes_;
  // Of an object and its first member, the object.
  Use outer = evidence.uses.front();
  for (const Use& use : evidence.uses) {
    if (shapes[use.shape].size > shapes[outer.shape].size ||
        shapes.embeds(use.shape, use.offset - outer.offset, outer.shape))
      outer = use;
  }
  const Shape& shape = shapes[outer.shape];
  for (const Use& use : evidence.uses) {
    const std::int64_t start = outer.offset - use.offset;
    const bool overlaps = start < shape.size && start + shapes[use.shape].size > 0;
    if (overlaps && !shapes[use.shape].is_byte && !shapes.embeds(outer.shape, start, use.shape))
      return std::nullopt;
  }
  Value pointer = Value::pointer(outer.shape, outer.offset, AccessEvidence::use);
  // A scalar may be a member of anything, unless all the accesses are of its size.
  const auto is_odd = [&](Access one) { return std::cmp_not_equal(one.size, shape.size); };
  pointer.is_alone =
      shape.is_scalar() && (outer.offset != 0 || std::ranges::any_of(evidence.accesses, is_odd));
  bool explains_any = false;
  for (const Access access : evidence.accesses) {
    const std::int64_t offset = outer.offset + access.offset;
    const bool fits =
        fits_->find({outer.shape, offset, 0, access.size, pointer.is_alone, false}) != nullptr;
    if (!fits && offset >= 0 && offset + access.size <= shape.size) return std::nullopt;
    explains_any |= fits;
  }
  return explains_any ? std::optional(pointer) : std::nullopt;
}

bool Uses::conclude() {
  // In a fixed order, as reading a record may decide which unit's copy of another is used.
  std::vector<std::uint64_t> names;
  for (const auto& [name, evidence] : by_name_) {
    if (!evidence.uses.empty() && !evidence.accesses.empty()) names.push_back(name);
  }
  std::ranges::sort(names);
  const std::size_t known = types_.size();
  for (const std::uint64_t name : names) {
    if (const std::optional<Value> pointer = type_by(by_name_[name]))
      types_.try_emplace(name, *pointer);
  }
  by_name_.clear();
  return types_.size() > known;
}

}  // namespace dverg::access
