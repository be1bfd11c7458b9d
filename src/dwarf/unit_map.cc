#include "dwarf/unit_map.h"

#include <algorithm>

#include "base/parallel.h"
#include "dwarf/function_index.h"
#include "dwarf/limits.h"
#include "dwarf/line_index.h"
#include "dwarf/ranges.h"
#include "dwarf/unit_claims.h"

namespace dverg::dwarf {
namespace {

Claim read_arange_set(Contribution set, std::uint64_t start, const Context& context) {
  Cursor& data = set.data;
  if (data.u16() != 2) data.fail(ErrorCode::malformed, "unknown version");
  Claim claim{.unit_offset = data.number(set.offset_size)};
  const std::uint64_t size = data.u8();
  if ((size != 4 && size != 8) || data.u8() != 0) {
    data.fail(ErrorCode::malformed, "unknown address or segment size");
  }
  const std::uint64_t header_size = data.offset() - start;
  data.skip(align_up(header_size, 2 * size) - header_size);
  claim.ranges.reserve(data.remaining() / (2 * size));
  // A discarded function leaves a pair of zeros that looks like the end, so read on to the length.
  while (data.remaining() >= 2 * size) {
    const std::uint64_t begin = data.number(size);
    const std::uint64_t end = begin + data.number(size);
    if (begin < end && context.code().holds(begin)) claim.ranges.push_back({begin, end});
  }
  return claim;
}

std::vector<Claim> claims_of_aranges(const File& file) {
  const Region& section = file.sections()[SectionId::aranges];
  Warnings& warnings = file.context().warnings();
  std::vector<Claim> claims;
  warnings.guard([&] {
    for (std::uint64_t offset = 0; offset < section.size();) {
      const Contribution set = read_contribution(section, offset);
      if (!set.data.at_end()) {
        warnings.guard([&] { claims.push_back(read_arange_set(set, offset, file.context())); });
      }
      offset = set.data.offset() + set.data.remaining();
    }
  });
  std::ranges::stable_sort(claims, {}, &Claim::unit_offset);
  return claims;
}

std::vector<Range> ranges_of(const Unit& unit) {
  const Entry root = unit.root();
  if (root.tag() == Tag::partial_unit) return {};
  const auto [high, list] = root.values<At::high_pc, At::ranges>();
  if (high || list) return code_ranges(root);
  std::vector<Range> ranges;
  for (const RangeIndex::Range& sequence : unit.line_index().ranges().ranges()) {
    ranges.push_back({sequence.begin, sequence.end});
  }
  if (unit.line_program() != nullptr) return ranges;
  for (const FunctionIndex::Function& function : unit.function_index().functions()) {
    append_code_ranges(unit.entry_at(function.offset), ranges);
  }
  return ranges;
}

std::vector<Claim> claims_of_units(const File& file) {
  constexpr std::size_t units_per_task = 16;
  const auto slots = file.units();
  std::vector<Claim> claims(slots.size());
  const std::size_t tasks = (slots.size() + units_per_task - 1) / units_per_task;
  parallel_for(tasks, file.context().threads(), [&](std::size_t task, unsigned) {
    const std::size_t end = std::min(slots.size(), (task + 1) * units_per_task);
    for (std::size_t i = task * units_per_task; i < end; ++i) {
      const UnitHeader& header = slots[i]->header();
      if (header.is_type_unit() || header.type == UnitType::partial) continue;
      file.context().warnings().guard(
          [&] { claims[i] = {header.offset, ranges_of(slots[i]->open())}; });
    }
  });
  return claims;
}

}  // namespace

std::vector<Claim> read_claims(const File& file, UnitMap::Source source) {
  return source == UnitMap::Source::aranges ? claims_of_aranges(file) : claims_of_units(file);
}

UnitMap::Table::Table(const File& file, Source source) : file_(&file) {
  const std::vector<Claim> claims = read_claims(file, source);
  std::size_t count = 0;
  for (const Claim& claim : claims) count += claim.ranges.size();
  std::vector<RangeIndex::Range> ranges;
  ranges.reserve(count);
  for (const Claim& claim : claims) {
    if (claim.ranges.empty()) continue;
    const auto number = static_cast<std::uint32_t>(offsets_.size());
    for (const Range& range : claim.ranges) ranges.push_back({range.begin, range.end, number});
    offsets_.push_back(claim.unit_offset);
  }
  ranges_ = RangeIndex(ranges, file.context().arena());
  units_ = file.context().arena().make_array<LazyPointer<Unit>>(offsets_.size());
}

UnitMap::Table::Numbers UnitMap::Table::all_at(std::uint64_t address) const {
  Numbers numbers;
  ranges_.for_each_holding(address, [&](auto& range) { numbers.push_back(range.value); });
  if (numbers.size() > limits::units_at_an_address) {
    std::ranges::nth_element(numbers, numbers.begin() + limits::units_at_an_address);
    numbers.resize(limits::units_at_an_address);
    file_->context().warnings().add(file_->sections()[SectionId::info].error(
        ErrorCode::limit, 0, "too many units claim one address; the later ones are not searched"));
  }
  std::ranges::sort(numbers);
  return numbers;
}

const Unit& UnitMap::Table::unit(std::uint32_t number) const {
  return units_[number].get([&] { return &file_->unit_starting_at(offsets_[number]).open(); });
}

}  // namespace dverg::dwarf
