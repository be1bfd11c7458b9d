#include "types/layout_space.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/stack.h"

namespace dverg::types {
namespace {

std::optional<std::uint64_t> in_bits(std::optional<std::uint64_t> bytes) {
  return bytes && *bytes < limits::laid_out_size ? std::optional(8 * *bytes) : std::nullopt;
}

// Sorted, with no two touching and none empty.
std::vector<BitRange> merged(std::vector<BitRange> ranges) {
  std::ranges::sort(ranges, {}, &BitRange::bit_offset);
  std::vector<BitRange> result;
  for (const BitRange& range : ranges) {
    if (range.bit_size == 0) continue;
    if (result.empty() || result.back().end() < range.bit_offset) result.push_back(range);
    BitRange& last = result.back();
    last.bit_size = std::max(last.end(), range.end()) - last.bit_offset;
  }
  return result;
}

bool overlaps(const std::vector<BitRange>& sorted, std::uint64_t begin, std::uint64_t end) {
  const auto next = std::ranges::upper_bound(sorted, begin, {}, &BitRange::end);
  return begin < end && next != sorted.end() && next->bit_offset < end;
}

// Whether an incomplete member may reach into the gap: nothing else starts between them.
bool may_reach(const std::vector<std::uint64_t>& incomplete,
               const std::vector<std::uint64_t>& starts, const BitRange& gap) {
  const auto after = std::ranges::lower_bound(incomplete, gap.end());
  if (after == incomplete.begin()) return false;
  const auto next = std::ranges::lower_bound(starts, after[-1]);
  return next == starts.end() || *next >= gap.end();
}

}  // namespace

std::optional<std::uint64_t> bits_of(const Graph& graph, const Member& member) {
  return member.bit_size != 0 ? member.bit_size : in_bits(size_of(graph, member.type));
}

TypeId element_of(const Graph& graph, TypeId id) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    if (!is_alias(graph[id].kind) && graph[id].kind != Kind::array) return id;
    id = graph[id].target;
  }
  return no_type;
}

std::uint64_t Space::hole_bits() const {
  std::uint64_t sum = 0;
  for (const BitRange& hole : holes) sum += hole.bit_size;
  return sum;
}

bool Spaces::is_base(const Member& member) const {
  constexpr std::string_view prefix = "__base";
  const std::string_view name = member.name.view();
  return member.role == Role::base ||
         (is_lowered_ && name.starts_with(prefix) && name != prefix &&
          name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos &&
          is_record((*graph_)[resolve(*graph_, member.type)].kind));
}

// The least that the member can take.
std::optional<std::uint64_t> Spaces::data_bits(const Member& member, unsigned depth) {
  const std::optional bits = bits_of(*graph_, member);
  const TypeId type = resolve(*graph_, member.type);
  if (!bits || !is_record((*graph_)[type].kind) || member.bit_size != 0) return bits;
  const Summary inner = summary(type, depth + 1);
  const bool has_unseen_end = inner.has_virtual_bases || inner.has_incomplete_base;
  return has_unseen_end && !is_base(member) ? *bits : std::min(*bits, inner.data_bits);
}

Spaces::Summary Spaces::summary(TypeId record, unsigned depth) {
  const Node& node = (*graph_)[record];
  const std::uint64_t size = in_bits(node.size).value_or(0);
  const Summary unknown{.data_bits = size, .is_irregular = true};
  check_stack(depth);
  if (depth > limits::type_depth) return unknown;
  // A struct that holds itself finds this entry, and the search ends.
  if (const auto [known, is_new] = summaries_.try_emplace(record, unknown); !is_new)
    return known->second;

  Summary result{.is_irregular = node.is_partial || alignments_.is_packed(record)};
  const std::uint64_t pointer_bits = std::uint64_t{8} * graph_->model.pointer_size;
  std::uint64_t end = 0;  // with the members' own padding
  for (const Member& member : graph_->members_of(record)) {
    const TypeId type = resolve(*graph_, member.type);
    if (is_base(member) || member.role == Role::virtual_base) {
      const Summary base = is_record((*graph_)[type].kind) ? summary(type, depth + 1)
                                                           : Summary{.has_incomplete_base = true};
      result.has_virtual_bases |= base.has_virtual_bases || member.role == Role::virtual_base;
      result.has_incomplete_base |= base.has_incomplete_base;
    }
    // The vtable pointer may be a virtual base's, and then its place is empty.
    const bool follows_pointer = end == 0 && member.bit_offset() >= pointer_bits;
    result.has_virtual_bases |=
        is_lowered_ && (is_vtable_pointer(member) || follows_pointer) && member.role == Role::field;
    result.is_irregular |= alignment_basis(member.type, depth + 1) == AlignmentBasis::guessed;
    if (member.role == Role::virtual_base) continue;
    const std::uint64_t offset = std::min(member.bit_offset(), size);
    const std::uint64_t bits = data_bits(member, depth).value_or(size - offset);
    // An empty field has a byte of its own, unless it shares one.
    const bool is_own_byte =
        bits == 0 && member.role == Role::field && !is_base(member) && size > 8;
    const std::uint64_t whole = bits_of(*graph_, member).value_or(bits);
    if (bits != 0 || is_own_byte)
      result.data_bits = std::max(result.data_bits, offset + (is_own_byte ? whole : bits));
    result.is_irregular |=
        !result.has_virtual_bases && offset > round_up(end, 8 * alignments_.of(member).value_or(1));
    end = std::max(end, offset + whole);
  }
  result.has_virtual_bases |= is_lowered_ && result.data_bits == 0 && size >= pointer_bits;
  if (result.has_virtual_bases) {
    result.is_irregular |= is_lowered_;
    result.data_bits = std::max(result.data_bits, pointer_bits);
  } else if (size > 8) {
    result.is_irregular |= size > round_up(end, 8 * alignments_.of(record).value_or(1));
  }
  result.data_bits = node.is_partial ? size : std::min(size, round_up(result.data_bits, 8));
  return summaries_[record] = result;
}

AlignmentBasis Spaces::alignment_basis(TypeId id, unsigned depth) {
  for (; depth < limits::type_depth; ++depth) {
    const Node& node = (*graph_)[id];
    if (node.alignment.bytes() != 0) return AlignmentBasis::stated;
    if (!is_alias(node.kind) && node.kind != Kind::array) {
      // 32-bit machines differ in how they align what is wider.
      const DataModel& model = graph_->model;
      const bool needs_machine = model.machine == 0 && model.pointer_size == 4 && node.size > 4;
      const bool is_guess = is_record(node.kind) ? summary(id, depth).is_irregular
                                                 : needs_machine || !alignments_.of(id);
      return is_guess ? AlignmentBasis::guessed : AlignmentBasis::natural;
    }
    id = node.target;
  }
  return AlignmentBasis::guessed;
}

// What a struct takes if another member starts at `limit`. Its last member keeps its own padding,
// unless that too is in the way.
std::uint64_t Spaces::bits_within(TypeId record, std::uint64_t limit) {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  for (unsigned depth = 0; depth < limits::type_depth && record != no_type; ++depth) {
    const std::uint64_t own_start = start;
    for (const Member& member : graph_->members_of(std::exchange(record, no_type))) {
      if (member.role == Role::virtual_base) continue;
      const TypeId type = resolve(*graph_, member.type);
      const bool has_parts = is_record((*graph_)[type].kind);
      const Summary inner = has_parts ? summary(type) : Summary();
      const std::uint64_t offset = own_start + member.bit_offset();
      const std::uint64_t whole_end = round_up(offset + bits_of(*graph_, member).value_or(0), 8);
      if (whole_end <= limit &&
          !(is_base(member) && (inner.has_virtual_bases || inner.data_bits == 0))) {
        end = std::max(end, whole_end);
      } else if (inner.data_bits != 0) {
        record = type;
        start = offset;
      }
    }
  }
  return end;
}

// What is surely in use. A Rust variant spans its whole enum, so there only the fields count.
std::vector<BitRange> Spaces::data_ranges(TypeId record, Space& space) {
  std::vector<BitRange> ranges;
  std::optional<BitRange> discriminant;
  for (const Member& member : graph_->members_of(record)) {
    const std::optional bits =
        member.role == Role::virtual_base ? std::nullopt : data_bits(member, 0);
    space.member_bits.push_back(bits);
    if (!bits) continue;
    const TypeId type = resolve(*graph_, member.type);
    if (member.role == Role::discriminant) {
      discriminant = {member.bit_offset(), *bits};
    } else if (is_variant(member.role) && is_record((*graph_)[type].kind)) {
      for (const Member& field : graph_->members_of(type))
        ranges.push_back({field.bit_offset(), bits_of(*graph_, field).value_or(*bits)});
    } else {
      ranges.push_back({member.bit_offset(), *bits});
    }
  }
  if (discriminant) {
    space.has_niche = overlaps(merged(ranges), discriminant->bit_offset, discriminant->end());
    ranges.push_back(*discriminant);
  }
  return ranges;
}

Space Spaces::of(TypeId record) {
  const Node& node = (*graph_)[record];
  const std::uint64_t size = in_bits(node.size).value_or(0);
  const std::span members = graph_->members_of(record);
  Space space;
  std::vector<BitRange> used = data_ranges(record, space);
  const std::vector<BitRange> data = merged(used);

  std::vector<std::uint64_t> starts;
  std::vector<std::uint64_t> incomplete;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    std::optional<std::uint64_t>& bits = space.member_bits[i];
    const std::uint64_t offset = member.bit_offset();
    if (!bits && member.role != Role::virtual_base) incomplete.push_back(offset);
    if (!bits || is_variant(member.role)) continue;
    if (*bits != 0) starts.push_back(offset);
    const std::uint64_t whole = bits_of(*graph_, member).value_or(*bits);
    if (whole == *bits) continue;
    const auto next = std::ranges::upper_bound(data, offset + *bits, {}, &BitRange::end);
    const std::uint64_t limit =
        std::max(offset + *bits, next == data.end() ? size : next->bit_offset);
    const TypeId type = resolve(*graph_, member.type);
    const bool is_short_base = is_base(member) && (*bits == 0 || summary(type).has_virtual_bases);
    if (!is_short_base && (node.kind == Kind::union_ || offset + whole <= limit)) {
      bits = whole;
    } else if (*bits != 0) {
      bits = std::max(*bits, bits_within(type, limit - offset));
    }
    used.push_back({offset, *bits});
  }
  std::ranges::sort(starts);
  std::ranges::sort(incomplete);

  const Summary own = summary(record);
  const bool has_unseen_bases = own.has_virtual_bases || own.has_incomplete_base;
  space.opaque_is_virtual_bases = own.has_virtual_bases && !own.has_incomplete_base &&
                                  !is_lowered_ && !node.is_partial && incomplete.empty();
  std::uint64_t end = 0;
  const auto add_gap = [&](std::uint64_t next, bool is_last) {
    if (next <= end) return;
    const BitRange gap{end, next - end};
    // Virtual bases come last, but one that has just a vtable pointer may come first.
    if (node.is_partial || (has_unseen_bases && (is_last || end == 0)) ||
        may_reach(incomplete, starts, gap)) {
      space.opaque.push_back(gap);
    } else if (is_last) {
      space.padding_bits = gap.bit_size;
    } else {
      space.holes.push_back(gap);
    }
  };
  for (const BitRange& range : merged(std::move(used))) {
    add_gap(std::min(range.bit_offset, size), false);
    end = range.end();
  }
  // What precedes a flexible array is a hole.
  if (!members.empty() && (*graph_)[resolve(*graph_, members.back().type)].kind == Kind::array) {
    const std::uint64_t start = std::min(members.back().bit_offset(), size);
    add_gap(start, false);
    end = std::max(end, start);
  }
  add_gap(size, true);
  return space;
}

}  // namespace dverg::types
