#include "profile/field_types.h"

#include <algorithm>

namespace dverg::profile {
namespace {

using Hits = std::vector<const Hit*>;

// An order that rests on fewer samples would rest on chance.
constexpr std::uint64_t samples_for_order = 30;
constexpr std::uint64_t hot_percent = 90;

std::uint64_t samples_of(const Hits& hits) {
  std::uint64_t samples = 0;
  for (const Hit* hit : hits) samples += hit->heat.samples;
  return samples;
}

// Members of a union, and bit-fields, share their bytes, so the name decides where there is one.
std::optional<std::size_t> member_of(const Layout& layout, const FieldHeat& field) {
  const std::string_view name =
      std::string_view(field.path).substr(0, field.path.find_first_of(".[,|"));
  std::optional<std::size_t> found;
  for (std::size_t index = 0; index < layout.members.size(); ++index) {
    const MemberLayout& member = layout.members[index];
    if (!member.bit_offset || *member.bit_offset / 8 >= field.offset + field.size) continue;
    const bool holds = *member.bit_offset + member.bit_size.value_or(0) > 8 * field.offset;
    const bool is_last = index + 1 == layout.members.size();
    if (member.name == name && (holds || is_last)) return index;
    if (holds && !found) found = index;
  }
  return found;
}

void add_line(FieldHeat& field, const Hit& hit) {
  const auto known = std::ranges::find_if(field.lines, [&](const LineHeat& line) {
    return line.line == hit.line.line && line.file == hit.line.file;
  });
  (known != field.lines.end() ? *known : field.lines.emplace_back(LineHeat{hit.line})).heat +=
      hit.heat;
}

// The first access to a line takes the time, and hides how much the others use that line. So what
// runs beside a hot access is hot too, or the new order might move it away.
std::vector<Extent> hot_extents(Hits hits, std::uint64_t samples, std::uint64_t cache_line) {
  std::ranges::stable_sort(hits, std::greater(), [](const Hit* hit) { return hit->heat.samples; });
  std::vector<Extent> hot;
  std::uint64_t covered = 0;
  for (const Hit* hit : hits) {
    if (covered * 100 >= samples * hot_percent) break;
    covered += hit->heat.samples;
    // No order helps code that clears or copies a large object whole.
    std::ranges::copy_if(hit->beside, std::back_inserter(hot), [&](const Extent& extent) {
      return extent.size <= cache_line || extent.is_indexed;
    });
  }
  return hot;
}

// The hits of each type and kind, hottest first.
std::vector<Hits> group(std::span<const Hit> hits) {
  std::vector<Hits> groups;
  HashMap<std::pair<const Hit::Type*, SampleKind>, std::size_t> numbers;
  for (const Hit& hit : hits) {
    if (hit.type == nullptr) continue;
    const auto [known, is_new] = numbers.try_emplace({hit.type, hit.kind}, groups.size());
    (is_new ? groups.emplace_back() : groups[known->second]).push_back(&hit);
  }
  std::ranges::stable_sort(groups, std::greater(), samples_of);
  return groups;
}

void add_layout(TypeHeat& type, const Blueprint& blueprint, std::uint64_t cache_line) {
  const Layout& layout = type.layout.emplace(blueprint.layout());
  type.has_certain_lines =
      layout.alignment >= cache_line && layout.alignment_basis != AlignmentBasis::guessed;
  for (FieldHeat& field : type.fields) field.member = member_of(layout, field);
}

}  // namespace

void add_types(std::span<const Hit> hits, std::span<const std::size_t> instructions,
               FieldProfile& profile) {
  std::vector<bool> is_contended(profile.instructions.size());
  for (const SharedLine& line : profile.false_sharing) {
    for (const SharedLine::Use& use : line.uses) is_contended[use.instruction] = true;
  }
  const auto key = [](const Hit* hit) {
    return std::tie(hit->variable, hit->extent.offset, hit->path, hit->through);
  };
  for (Hits& own : group(hits)) {
    std::ranges::stable_sort(own, {}, key);
    TypeHeat type{.kind = own.front()->kind, .name = own.front()->type->name};
    bool is_shared = false;
    for (std::size_t at = 0; at < own.size(); ++at) {
      const Hit& hit = *own[at];
      if (at == 0 || key(&hit) != key(own[at - 1])) {
        type.fields.push_back({.path = hit.path,
                               .variable = hit.variable,
                               .through = hit.through,
                               .offset = hit.extent.offset,
                               .is_indexed = hit.extent.is_indexed});
      }
      FieldHeat& field = type.fields.back();
      field.size = std::max(field.size, hit.extent.size);
      field.heat += hit.heat;
      type.heat += hit.heat;
      add_line(field, hit);
      const std::size_t instruction = instructions[&hit - hits.data()];
      profile.instructions[instruction].type = profile.types.size();
      profile.instructions[instruction].field = type.fields.size() - 1;
      is_shared |= is_contended[instruction];
    }
    for (FieldHeat& field : type.fields) {
      std::ranges::stable_sort(field.lines, std::greater(),
                               [](const LineHeat& line) { return line.heat.samples; });
    }
    if (const Blueprint* blueprint = own.front()->type->blueprint.get()) {
      add_layout(type, *blueprint, profile.cache_line);
      // Packing what threads fight over would make it worse.
      if (!is_shared && type.heat.samples >= samples_for_order)
        blueprint->suggest_order(hot_extents(own, type.heat.samples, profile.cache_line),
                                 profile.cache_line, type);
    }
    profile.types.push_back(std::move(type));
  }
}

}  // namespace dverg::profile
