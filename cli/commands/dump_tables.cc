#include "commands/dump_tables.h"

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>

#include "base/format.h"
#include "base/json.h"
#include "frame_text.h"

namespace dverg::cli {
namespace {

constexpr std::size_t offset_digits = 8;

// Spares a new string for each of millions of attributes.
template <typename Constant>
std::string_view cached_name(Constant constant) {
  thread_local std::unordered_map<Constant, std::string> names;
  const auto [known, is_new] = names.try_emplace(constant);
  if (is_new) known->second = name(constant);
  return known->second;
}

std::string language_of(const Unit& unit) {
  const std::optional<Language> language = unit.language();
  return language ? name(*language) : "";
}

std::string_view main_program_of(const Unit& unit) {
  const std::optional<Entry> main = unit.main_program();
  return main ? main->name() : "";
}

struct ValueAsText {
  Text* text;

  void operator()(bool value) const { text->add(value ? "true" : "false"); }
  void operator()(std::uint64_t value) const { text->decimal(value); }
  void operator()(std::int64_t value) const { text->decimal(value); }
  void operator()(Attribute::Address address) const { text->hex(address.value); }
  void operator()(Attribute::SectionOffset offset) const { text->hex(offset.value, offset_digits); }
  void operator()(std::string_view value) const { text->add('"').name(value).add('"'); }
  void operator()(Bytes block) const { text->add('[').add(to_hex(block)).add(']'); }
  void operator()(const Entry& entry) const {
    text->add('<').hex(entry.offset(), offset_digits).add('>');
  }
  void operator()(Attribute::Unresolved where) const { text->add("unresolved ").hex(where.value); }
};

struct ValueAsJson {
  JsonWriter* json;

  void operator()(bool value) const { json->boolean(value); }
  void operator()(std::uint64_t value) const { json->number(value); }
  void operator()(std::int64_t value) const { json->number(value); }
  void operator()(Attribute::Address address) const { json->hex(address.value); }
  void operator()(Attribute::SectionOffset offset) const { json->hex(offset.value); }
  void operator()(std::string_view value) const { json->string(value); }
  void operator()(Bytes block) const { json->string(to_hex(block)); }
  void operator()(const Entry& entry) const { json->hex(entry.offset()); }
  void operator()(Attribute::Unresolved) const { json->null(); }
};

std::string_view file_of(const LineRow& row, const std::vector<std::string_view>& files) {
  return row.file < files.size() ? files[row.file] : std::string_view{};
}

}  // namespace

void add_unit_text(Text& text, const Unit& unit) {
  text.add("unit ").hex(unit.offset(), offset_digits).add(' ').name(or_unknown(unit.name()));
  text.add(" (").add(name(unit.type())).add(", DWARF ").decimal(unit.version());
  if (unit.is_dwarf64()) text.add(", 64-bit format");
  if (const std::string language = language_of(unit); !language.empty()) {
    text.add(", ").add(language);
  }
  text.add(", ").decimal(unit.size()).add(" bytes)");
  if (const std::string_view main = main_program_of(unit); !main.empty()) {
    text.add(" with main program ").name(main);
  }
  if (!unit.directory().empty()) text.add(" in ").name(unit.directory());
  if (!unit.producer().empty()) text.add(" by ").name(unit.producer());
  text.add('\n');
}

void add_unit_json(Text& text, const Unit& unit) {
  JsonWriter json(text);
  json.begin_object();
  json.key("offset").hex(unit.offset());
  json.key("size").number(unit.size());
  json.key("version").number(unit.version());
  json.key("type").string(name(unit.type()));
  json.key("address_size").number(unit.address_size());
  json.key("dwarf64").boolean(unit.is_dwarf64());
  json.key("name").string_or_null(unit.name());
  json.key("directory").string_or_null(unit.directory());
  json.key("language").string_or_null(language_of(unit));
  json.key("producer").string_or_null(unit.producer());
  json.key("main_program").string_or_null(main_program_of(unit));
  json.key("ranges").begin_array();
  for (const CodeRange& range : unit.code_ranges()) {
    json.begin_object().key("begin").hex(range.begin).key("end").hex(range.end).end_object();
  }
  json.end_array().end_object().end_line();
}

void add_entries_text(Text& text, const Unit& unit) {
  add_unit_text(text, unit);
  unit.root().walk([&](const Entry& entry, unsigned depth) {
    // Without a limit, the output for a deeply nested unit would grow with its size squared.
    const std::size_t indent = 1 + 2 * std::min(depth, 64U);
    text.hex(entry.offset(), offset_digits).repeat(' ', indent);
    text.add(cached_name(entry.tag())).add('\n');
    for (const Attribute& attribute : entry.attributes()) {
      text.repeat(' ', offset_digits + 4 + indent).add(cached_name(attribute.name)).add(": ");
      std::visit(ValueAsText{&text}, attribute.value);
      text.add('\n');
    }
    return Walk::enter;
  });
}

void add_entries_json(Text& text, const Unit& unit) {
  JsonWriter json(text);
  unit.root().walk([&](const Entry& entry, unsigned depth) {
    json.begin_object();
    json.key("unit").hex(unit.offset());
    json.key("offset").hex(entry.offset());
    json.key("depth").number(depth);
    json.key("tag").string(cached_name(entry.tag()));
    json.key("attributes").begin_array();
    for (const Attribute& attribute : entry.attributes()) {
      json.begin_object();
      json.key("name").string(cached_name(attribute.name));
      json.key("form").string(cached_name(attribute.form));
      std::visit(ValueAsJson{&json.key("value")}, attribute.value);
      json.end_object();
    }
    json.end_array().end_object().end_line();
    return Walk::enter;
  });
}

void add_lines_text(Text& text, const Unit& unit) {
  add_unit_text(text, unit);
  const std::vector<std::string_view> files = unit.source_files();
  // Growing step by step would touch twice the memory, which costs more than this pass.
  constexpr std::size_t usual_rest = 48;
  std::size_t size = 0;
  unit.for_each_line_row(
      [&](const LineRow& row) { size += file_of(row, files).size() + usual_rest; });
  text.reserve(size);
  std::optional<std::uint32_t> file;
  Text spelled;  // of that file, as most rows have that of the row before
  unit.for_each_line_row([&](const LineRow& row) {
    if (std::exchange(file, row.file) != row.file) {
      spelled.clear();
      spelled.add(' ').name(or_unknown(file_of(row, files))).add(':');
    }
    text.hex(row.address).add(spelled.view()).decimal(row.line).add(':').decimal(row.column);
    if (row.discriminator != 0) text.add(" discriminator=").decimal(row.discriminator);
    if (row.is_statement) text.add(" statement");
    if (row.prologue_end) text.add(" prologue_end");
    if (row.epilogue_begin) text.add(" epilogue_begin");
    if (row.end_sequence) text.add(" end_sequence");
    text.add('\n');
  });
}

void add_lines_json(Text& text, const Unit& unit) {
  const std::vector<std::string_view> files = unit.source_files();
  JsonWriter json(text);
  unit.for_each_line_row([&](const LineRow& row) {
    json.begin_object();
    json.key("unit").hex(unit.offset());
    json.key("address").hex(row.address);
    json.key("file").string_or_null(file_of(row, files));
    json.key("line").number(row.line);
    json.key("column").number(row.column);
    json.key("discriminator").number(row.discriminator);
    json.key("statement").boolean(row.is_statement);
    json.key("prologue_end").boolean(row.prologue_end);
    json.key("epilogue_begin").boolean(row.epilogue_begin);
    json.key("end_sequence").boolean(row.end_sequence);
    json.end_object().end_line();
  });
}

}  // namespace dverg::cli
