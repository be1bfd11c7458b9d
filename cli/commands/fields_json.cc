// Each sample is in exactly one line.
#include "base/json.h"
#include "fields_print.h"

namespace dverg::cli {
namespace {

void add_heat(JsonWriter& json, const Heat& heat) {
  json.key("samples").number(heat.samples).key("weight").number(heat.weight);
  json.key("reads").number(heat.reads).key("writes").number(heat.writes);
}

void begin_label(JsonWriter& json, std::string_view kind, const Heat& heat) {
  json.begin_object().key("kind").string(kind);
  json.key("type").null().key("field").null().key("offset").null();
  add_heat(json, heat);
}

// The cache lines in which an instruction that passes the test takes part.
template <typename Test>
void add_false_sharing(JsonWriter& json, const FieldProfile& profile, const Test& is_wanted) {
  json.key("false_sharing").begin_array();
  for (const SharedLine& line : profile.false_sharing) {
    const auto takes_part = [&](const SharedLine::Use& use) {
      return is_wanted(profile.instructions[use.instruction]);
    };
    if (std::ranges::none_of(line.uses, takes_part)) continue;
    json.begin_object().key("pid").number(line.pid).key("address").hex(line.address);
    json.key("uses").begin_array();
    for (const SharedLine::Use& use : line.uses) {
      json.begin_object().key("tid").number(use.tid).key("offset").number(use.offset);
      json.key("size").number(use.size).key("samples").number(use.samples);
      json.key("writes").boolean(use.writes).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

void add_order(JsonWriter& json, const SuggestedOrder& order) {
  json.begin_object().key("size").number(order.size);
  json.key("lines_before").number(order.lines_before).key("lines_after").number(order.lines_after);
  json.key("members").begin_array();
  for (const SuggestedOrder::Member& member : order.members) {
    json.begin_object().key("name").string_or_null(member.name);
    json.key("declaration").string(member.declaration).key("bit_offset").number(member.bit_offset);
    json.key("hot").boolean(member.is_hot).end_object();
  }
  json.end_array().end_object();
}

void add_field(JsonWriter& json, const FieldProfile& profile, std::size_t type_index,
               std::size_t field_index) {
  const TypeHeat& type = profile.types[type_index];
  const FieldHeat& field = type.fields[field_index];
  json.begin_object().key("kind").string(name(type.kind)).key("type").string(type.name);
  json.key("field").string_or_null(field.path).key("offset").number(field.offset);
  add_heat(json, field.heat);
  json.key("size").number(field.size).key("variable").string_or_null(field.variable);
  json.key("through").string_or_null(field.through);
  json.key("rank").number(type_index + 1).key("type_samples").number(type.heat.samples);
  json.key("type_size").number_or_null(type.layout ? type.layout->size.value_or(0) : 0);
  json.key("cache_line");
  type.layout && !field.is_indexed ? json.number(field.offset / profile.cache_line) : json.null();
  json.key("cache_line_certain").boolean(type.has_certain_lines && !field.is_indexed);
  json.key("lines").begin_array();
  for (const LineHeat& line : field.lines) {
    json.begin_object().key("file").string_or_null(line.file).key("line").number_or_null(line.line);
    json.key("function").string_or_null(line.function);
    json.key("samples").number(line.heat.samples).end_object();
  }
  json.end_array();
  add_false_sharing(json, profile, [&](const InstructionHeat& instruction) {
    return instruction.type == type_index && instruction.field == field_index;
  });
  json.key("suggested_order");
  if (type.order) {
    add_order(json, *type.order);
  } else {
    json.null();
  }
  json.end_object().end_line();
}

}  // namespace

void add_fields_json(Text& text, const FieldProfile& profile, const FieldsView& view) {
  JsonWriter json(text);
  for (const std::size_t type : view.types) {
    for (std::size_t field = 0; field < profile.types[type].fields.size(); ++field)
      add_field(json, profile, type, field);
  }
  if (view.is_chosen) return;
  if (const Heat rest = view.rest(profile); rest.samples != 0) {
    begin_label(json, "other_types", rest);
    json.end_object().end_line();
  }
  for (auto index = static_cast<std::size_t>(SampleKind::stack); index < sample_kind_count;
       ++index) {
    if (profile.kinds[index].samples == 0) continue;
    const auto kind = static_cast<SampleKind>(index);
    begin_label(json, name(kind), profile.kinds[index]);
    add_false_sharing(json, profile, [&](const InstructionHeat& one) { return one.kind == kind; });
    json.end_object().end_line();
  }
}

}  // namespace dverg::cli
