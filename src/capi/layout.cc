#include "dverg/c/layout.h"

#include "capi/handles.h"
#include "capi/result.h"
#include "dverg/layout.h"

using namespace dverg;
using namespace dverg::capi;

struct dverg_layouts {
  Layouts layouts;
};

namespace {

static_assert(is_twin(DVERG_ROLE_VARIANT, MemberRole::variant));
static_assert(is_twin(DVERG_ALIGNMENT_GUESSED, AlignmentBasis::guessed));

struct LayoutCopier {
  Result& result;
  std::size_t layout_size;
  std::size_t member_size;

  const dverg_bit_range* copy(const std::vector<BitRange>& ranges) const {
    return result.array<dverg_bit_range>(ranges, sizeof(dverg_bit_range), [](BitRange range) {
      return dverg_bit_range{range.bit_offset, range.bit_size};
    });
  }

  dverg_layout_member copy(const MemberLayout& member) const {
    return {result.text(member.name),
            result.text(member.type),
            result.text(member.discriminant),
            member.inner ? copy(*member.inner) : nullptr,
            or_none(member.bit_offset),
            or_none(member.bit_size),
            member.stated_alignment,
            member.type_id,
            static_cast<std::uint8_t>(member.role),
            member.is_bit_field,
            member.is_overlaid,
            member.is_niche};
  }

  dverg_layout* copy(const Layout& layout) const {
    const auto to_member = [&](const MemberLayout& each) { return copy(each); };
    const auto to_enumerator = [&](const Enumerator& each) {
      return dverg_layout_enumerator{result.text(each.name), result.text(each.value)};
    };
    return result.one<dverg_layout>(
        {result.text(layout.name), result.text(layout.typedef_of), result.text(layout.file),
         or_none(layout.size), or_none(layout.alignment), layout.padding_bits,
         result.array<dverg_layout_member>(layout.members, member_size, to_member),
         layout.members.size(),
         result.array<dverg_layout_enumerator>(layout.enumerators, sizeof(dverg_layout_enumerator),
                                               to_enumerator),
         layout.enumerators.size(), copy(layout.holes), layout.holes.size(), copy(layout.opaque),
         layout.opaque.size(), layout.line, static_cast<std::uint8_t>(layout.kind),
         static_cast<std::uint8_t>(layout.alignment_basis), layout.is_packed, layout.is_partial},
        layout_size);
  }
};

}  // namespace

dverg_error* dverg_layouts_new(const dverg_types* types, dverg_layouts** layouts) {
  return guarded([&] {
    auto& made = output(layouts, "layouts");
    made = new dverg_layouts{Layouts(types_of(types))};
  });
}

void dverg_layouts_free(dverg_layouts* layouts) { delete layouts; }

dverg_error* dverg_layouts_find(const dverg_layouts* layouts, const char* pattern,
                                dverg_type_id** ids, size_t* count) {
  return guarded([&] {
    const ArrayOutput found(ids, sizeof(dverg_type_id), count);
    found.set(required(layouts, "layouts").layouts.find(text(pattern, "pattern")));
  });
}

dverg_error* dverg_layouts_get(dverg_layouts* layouts, dverg_type_id id, uint32_t view,
                               dverg_layout** layout, size_t layout_size, size_t member_size) {
  return guarded([&] {
    auto& made = output(layout, "layout");
    Layouts& known = required(layouts, "layouts").layouts;
    const std::optional<Layout> found =
        choice(view, DVERG_LAYOUT_REORDERED, "view") == DVERG_LAYOUT_REORDERED
            ? known.reorder(id).smaller
            : known.layout(id, view == DVERG_LAYOUT_EXPANDED);
    if (!found) return;
    made = hand_over([&](Result& result) {
      return LayoutCopier{result, layout_size, member_size}.copy(*found);
    });
  });
}

dverg_error* dverg_layouts_waste(dverg_layouts* layouts, bool with_system_types,
                                 dverg_waste** wastes, size_t waste_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput found(wastes, waste_size, count);
    found.set(required(layouts, "layouts").layouts.waste(with_system_types),
              [](Result& result, const Waste& waste) {
                return dverg_waste{result.text(waste.name),
                                   result.text(waste.file),
                                   waste.line,
                                   waste.type_id,
                                   waste.size,
                                   waste.holes,
                                   waste.hole_bits,
                                   waste.padding_bits,
                                   or_none(waste.reordered_size)};
              });
  });
}
