#include <map>
#include <string>

#include "base/json.h"
#include "dverg/debug_info.h"
#include "invocation.h"
#include "messages.h"

namespace dverg::cli {
namespace {

using UnitCounts = std::map<std::string, std::size_t>;

struct Summary {
  std::string path;
  ModuleInfo info;
  std::vector<DebugFileAttempt> attempts;
  std::size_t units = 0;
  UnitCounts languages{};
};

Summary summarize(const Module& module) {
  Summary summary{.path = module.path(), .info = module.info(), .attempts = module.debug_files()};
  for (const Unit& unit : DebugInfo(module).units()) {
    ++summary.units;
    try {
      if (const auto language = unit.language()) ++summary.languages[name(*language)];
    } catch (const Error& error) {
      report(error.what());
    }
  }
  return summary;
}

std::string_view byte_order(const ModuleInfo& info) { return info.big_endian ? "big" : "little"; }

void add_json(Text& text, const Summary& summary) {
  const ModuleInfo& info = summary.info;
  JsonWriter json(text);
  json.begin_object();
  json.key("file").string(summary.path);
  json.key("kind").string(info.kind);
  json.key("machine").string(info.machine);
  json.key("address_size").number(info.address_size);
  json.key("byte_order").string(byte_order(info));
  json.key("build_id").string_or_null(info.build_id);
  json.key("symbols_file").string_or_null(info.symbols_file);
  json.key("dwarf_file").string_or_null(info.dwarf_file);
  json.key("units").number(summary.units);
  json.key("languages").begin_object();
  for (const auto& [language, units] : summary.languages) json.key(language).number(units);
  json.end_object();
  json.key("debug_files").begin_array();
  for (const DebugFileAttempt& attempt : summary.attempts) {
    json.begin_object();
    json.key("path").string(attempt.path);
    json.key("method").string(attempt.method);
    json.key("taken").boolean(attempt.taken);
    json.key("reason").string(attempt.reason);
    json.end_object();
  }
  json.end_array().end_object().end_line();
}

void add_lines(Text& text, const Summary& summary) {
  const ModuleInfo& info = summary.info;
  const auto or_none = [](std::string_view value) { return value.empty() ? "none" : value; };
  text.add("file:      ").name(summary.path);
  text.add("\nkind:      ").add(info.kind);
  text.add("\nmachine:   ").add(info.machine).add(", ").decimal(8 * info.address_size);
  text.add("-bit, ").add(byte_order(info)).add("-endian");
  text.add("\nbuild id:  ").add(or_none(info.build_id));
  text.add("\nsymbols:   ").name(or_none(info.symbols_file));
  text.add("\nDWARF:     ").name(or_none(info.dwarf_file));
  text.add("\nunits:     ").decimal(summary.units);
  std::string_view separator = "\nlanguages: ";
  for (const auto& [language, units] : summary.languages) {
    text.add(separator).add(language).add(" (").decimal(units).add(')');
    separator = ", ";
  }
  text.add(summary.attempts.empty() ? "\n" : "\ndebug files tried:\n");
  for (const DebugFileAttempt& attempt : summary.attempts) {
    text.add(attempt.taken ? "  taken    " : "  refused  ").name(attempt.path);
    text.add(" (").add(attempt.method).add("): ").name(attempt.reason).add('\n');
  }
}

ExitCode run(Invocation& invocation) {
  const auto operands =
      invocation.parse({invocation.output_options(), invocation.debug_file_options()});
  if (operands.size() != 1) invocation.reject("info needs one FILE");
  const Summary summary = summarize(invocation.open_module(operands[0]));
  Text text;
  (invocation.json() ? add_json : add_lines)(text, summary);
  invocation.output().write(text);
  return ExitCode::success;
}

}  // namespace

constexpr Command info_command{
    .name = "info",
    .summary = "Show what a binary is, and where its debug info was looked for",
    .examples = R"(  dverg info /usr/bin/python3
  dverg info --json --debug-dir ./debug ./app
)",
    .operands = "FILE",
    .run = run,
};

}  // namespace dverg::cli
