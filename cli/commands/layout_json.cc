#include "base/json.h"
#include "layout_print.h"

namespace dverg::cli {
namespace {

void add_number(JsonWriter& json, std::optional<std::uint64_t> value) {
  value ? json.number(*value) : json.null();
}

void add_ranges(JsonWriter& json, const std::vector<BitRange>& ranges) {
  json.begin_array();
  for (const BitRange& range : ranges) {
    json.begin_object().key("bit_offset").number(range.bit_offset);
    json.key("bit_size").number(range.bit_size).end_object();
  }
  json.end_array();
}

void add_contents(JsonWriter& json, const Layout& layout) {
  add_ranges(json.key("holes"), layout.holes);
  json.key("padding_bits").number(layout.padding_bits);
  if (!layout.opaque.empty()) add_ranges(json.key("opaque"), layout.opaque);
  json.key("members").begin_array();
  for (const MemberLayout& member : layout.members) {
    json.begin_object();
    json.key("name").string_or_null(member.name);
    json.key("type").string(member.type);
    add_number(json.key("bit_offset"), member.bit_offset);
    add_number(json.key("bit_size"), member.bit_size);
    json.key("role").string(name(member.role));
    if (member.is_bit_field) json.key("bit_field").boolean(true);
    if (member.stated_alignment != 0) json.key("alignment").number(member.stated_alignment);
    if (member.is_overlaid) json.key("overlaid").boolean(true);
    if (member.bit_offset && !member.bit_size) json.key("incomplete").boolean(true);
    if (member.role == MemberRole::discriminant) json.key("niche").boolean(member.is_niche);
    if (member.role == MemberRole::variant)
      json.key("discriminant").string_or_null(member.discriminant);
    if (member.inner) add_contents(json, *member.inner);
    json.end_object();
  }
  json.end_array();
}

void add_keys(JsonWriter& json, const Layout& layout, const LayoutStyle& style) {
  json.key("name").string(layout.name);
  json.key("kind").string(name(layout.kind));
  if (!layout.typedef_of.empty()) json.key("typedef_of").string(layout.typedef_of);
  json.key("file").string_or_null(layout.file);
  json.key("line").number_or_null(layout.line);
  json.key("incomplete").boolean(!layout.size);
  add_number(json.key("size"), layout.size);
  add_number(json.key("alignment"), layout.alignment);
  json.key("alignment_basis").string_or_null(layout.alignment ? name(layout.alignment_basis) : "");
  json.key("packed").boolean(layout.is_packed);
  if (layout.is_partial) json.key("partial").boolean(true);
  if (layout.size) json.key("cache_lines").number(cache_lines(*layout.size, style));
  add_contents(json, layout);
  if (layout.kind != TypeKind::enum_) return;
  json.key("enumerators").begin_array();
  for (const Enumerator& enumerator : layout.enumerators) {
    json.begin_object().key("name").string(enumerator.name);
    json.key("value").string(enumerator.value).end_object();
  }
  json.end_array();
}

void add_side(JsonWriter& json, const Difference& difference,
              const std::optional<Difference::Side>& side) {
  if (!side) {
    json.null();
  } else if (difference.subject == Difference::Subject::member ||
             difference.subject == Difference::Subject::contents) {
    json.begin_object().key("type").string(side->text);
    add_number(json.key("bit_offset"), side->bit_offset);
    add_number(json.key("bit_size"), side->bit_size);
    json.end_object();
  } else {
    json.string(side->text);
  }
}

}  // namespace

void add_layout_json(Text& text, const LayoutAnswer& answer, const LayoutStyle& style) {
  JsonWriter json(text);
  add_keys(json.begin_object(), answer.layout, style);
  if (answer.reordering) {
    json.key("reordered");
    if (answer.reordering->smaller) {
      add_keys(json.begin_object(), *answer.reordering->smaller, style);
      json.key("assumes_no_attributes").boolean(style.lacks_attributes).end_object();
    } else {
      json.null();
    }
    json.key("reorder_obstacle").string_or_null(answer.reordering->obstacle);
  }
  json.end_object().end_line();
}

void add_waste_json(Text& text, const Waste& waste, const Layout& layout,
                    const LayoutStyle& style) {
  JsonWriter json(text);
  add_keys(json.begin_object(), layout, style);
  json.key("wasted_bits").number(waste.hole_bits + waste.padding_bits);
  add_number(json.key("reordered_size"), waste.reordered_size);
  json.end_object().end_line();
}

void add_change_json(Text& text, const TypeChange& change) {
  JsonWriter json(text);
  json.begin_object();
  json.key("name").string(change.name);
  json.key("change").string(name(change.kind));
  json.key("file").string_or_null(change.file);
  json.key("line").number_or_null(change.line);
  json.key("differences").begin_array();
  for (const Difference& difference : change.differences) {
    json.begin_object().key("subject").string(name(difference.subject));
    json.key("name").string_or_null(difference.name);
    add_side(json.key("old"), difference, difference.before);
    add_side(json.key("new"), difference, difference.after);
    json.end_object();
  }
  json.end_array().end_object().end_line();
}

}  // namespace dverg::cli
