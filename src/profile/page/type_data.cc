#include "profile/page/parts.h"
#include "profile/spelling.h"

namespace dverg::profile::page {
namespace {

void write_heat(JsonWriter& json, const Heat& heat) {
  json.key("samples").number(heat.samples).key("reads").number(heat.reads);
  json.key("writes").number(heat.writes);
}

void write_line(JsonWriter& json, const CodeLine& line, Catalog& catalog) {
  json.key("file").number(catalog.file(line.file, line.line)).key("line").number(line.line);
  json.key("function").string(printable(line.function));
}

void write_field(JsonWriter& json, const FieldHeat& field, Catalog& catalog) {
  json.begin_object()
      .key("path")
      .string(printable(field.path))
      .key("variable")
      .string(printable(field.variable));
  json.key("through").string(printable(field.through));
  json.key("offset").number(field.offset).key("size").number(field.size);
  if (field.member) json.key("member").number(*field.member);
  write_heat(json, field.heat);
  json.key("lines").begin_array();
  for (const LineHeat& line : field.lines) {
    write_line(json.begin_object(), line, catalog);
    json.key("samples").number(line.heat.samples).end_object();
  }
  json.end_array().end_object();
}

void write_layout(JsonWriter& json, const Layout& layout) {
  json.key("layout").begin_object().key("size").number(layout.size.value_or(0));
  json.key("padding_bits").number(layout.padding_bits).key("members").begin_array();
  for (const MemberLayout& member : layout.members) {
    json.begin_object()
        .key("name")
        .string(printable(member.name))
        .key("type")
        .string(printable(member.type));
    if (member.bit_offset && member.bit_size)
      json.key("bit_offset").number(*member.bit_offset).key("bit_size").number(*member.bit_size);
    json.end_object();
  }
  json.end_array().key("holes").begin_array();
  for (const BitRange& hole : layout.holes) {
    json.begin_object().key("bit_offset").number(hole.bit_offset);
    json.key("bit_size").number(hole.bit_size).end_object();
  }
  json.end_array().end_object();
}

void write_order(JsonWriter& json, const SuggestedOrder& order) {
  json.key("order").begin_object().key("size").number(order.size);
  json.key("lines_before").number(order.lines_before).key("lines_after").number(order.lines_after);
  json.key("members").begin_array();
  for (const SuggestedOrder::Member& member : order.members) {
    json.begin_object().key("name").string(printable(member.name));
    json.key("declaration")
        .string(printable(member.declaration))
        .key("bit_offset")
        .number(member.bit_offset);
    json.key("is_hot").boolean(member.is_hot).end_object();
  }
  json.end_array().end_object();
}

void write_sharing(JsonWriter& json, const FieldProfile& fields, const SharedLine& line,
                   Catalog& catalog) {
  json.begin_object().key("address").hex(line.address).key("uses").begin_array();
  for (const SharedLine::Use& use : line.uses) {
    const InstructionHeat& instruction = fields.instructions[use.instruction];
    json.begin_object().key("tid").number(use.tid).key("thread").string(printable(use.thread));
    json.key("offset").number(use.offset).key("samples").number(use.samples);
    json.key("writes").boolean(use.writes);
    if (instruction.type)
      json.key("type").number(*instruction.type).key("field").number(instruction.field);
    write_line(json, instruction.line, catalog);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace

void write_types(JsonWriter& json, const FieldProfile& fields, Catalog& catalog) {
  json.key("cache_line").number(fields.cache_line);
  json.key("field_samples").number(fields.total.samples).key("types").begin_array();
  for (const TypeHeat& type : fields.types) {
    json.begin_object()
        .key("name")
        .string(printable(type.name))
        .key("obstacle")
        .string(type.obstacle);
    json.key("has_certain_lines").boolean(type.has_certain_lines);
    write_heat(json, type.heat);
    if (type.layout) write_layout(json, *type.layout);
    if (type.order) write_order(json, *type.order);
    json.key("fields").begin_array();
    for (const FieldHeat& field : type.fields) write_field(json, field, catalog);
    json.end_array().end_object();
  }
  json.end_array().key("false_sharing").begin_array();
  for (const SharedLine& line : fields.false_sharing) write_sharing(json, fields, line, catalog);
  json.end_array();
}

}  // namespace dverg::profile::page
