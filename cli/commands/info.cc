#include <map>
#include <string>

#include "base/json.h"
#include "dverg/debug_info.h"
#include "dverg/stacks.h"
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

struct Source {
  std::string_view path;
  std::string_view kind;
  std::vector<MappedModule> modules;
};

void add_source_json(Text& text, const Source& source) {
  JsonWriter json(text);
  json.begin_object();
  json.key("file").string(source.path);
  json.key("kind").string(source.kind);
  json.key("modules").begin_array();
  for (const MappedModule& module : source.modules) {
    json.begin_object();
    json.key("name").string(module.name);
    json.key("build_id").string_or_null(module.build_id);
    json.key("found").boolean(module.found);
    json.key("file").string_or_null(module.file);
    json.key("dwarf_file").string_or_null(module.dwarf_file);
    json.key("problem").string_or_null(module.problem);
    json.end_object();
  }
  json.end_array().end_object().end_line();
}

void add_source_lines(Text& text, const Source& source) {
  constexpr std::size_t name_column = 53;
  text.add("file:      ").name(source.path);
  text.add("\nkind:      ").add(source.kind);
  text.add("\nmodules:   ").decimal(source.modules.size()).add('\n');
  for (const MappedModule& module : source.modules) {
    const std::size_t start = text.size();
    text.add(module.found ? "  found    " : "  missing  ");
    text.add(module.build_id.empty() ? "no build id" : module.build_id).add("  ");
    text.pad_to(start + name_column).name(module.name);
    if (!module.file.empty() && module.file != module.name) text.add(" as ").name(module.file);
    if (module.found && module.dwarf_file.empty()) text.add(" (no debug info)");
    if (!module.problem.empty()) text.add("\n           ").name(module.problem);
    text.add('\n');
  }
}

void describe_source(Text& text, Invocation& invocation, const std::string& path,
                     const std::string& executable) {
  invocation.protect_input(path);
  invocation.protect_input(executable);
  StackReader& reader = invocation.keep(
      StackReader::open(path, {.modules = invocation.module_options(), .executable = executable}));
  const Source source{path, reader.is_recording() ? "recording" : "core", reader.modules()};
  (invocation.json() ? add_source_json : add_source_lines)(text, source);
  for (const Error& warning : reader.take_warnings()) report(warning.what());
}

ExitCode run(Invocation& invocation) {
  std::string executable;
  const Options own{{"exe", 0, "FILE", "the core's program, if it has moved", store(executable)}};
  const auto operands =
      invocation.parse({own, invocation.output_options(), invocation.debug_file_options()});
  if (operands.size() != 1) invocation.reject("info needs one FILE");
  const std::string path(operands[0]);
  Text text;
  if (StackReader::recognizes(path)) {
    describe_source(text, invocation, path, executable);
  } else {
    if (!executable.empty()) invocation.reject("--exe goes with a core file");
    (invocation.json() ? add_json : add_lines)(text, summarize(invocation.open_module(path)));
  }
  invocation.output().write(text);
  return ExitCode::success;
}

}  // namespace

constexpr Command info_command{
    .name = "info",
    .summary = "Show what a binary is, and where its debug info was looked for",
    .examples = R"(  dverg info /usr/bin/python3
  dverg info --json --debug-dir ./debug ./app
  dverg info perf.data
)",
    .operands = "FILE",
    .details =
        "For a perf recording or a core file, list its modules and whether each was found.\n",
    .run = run,
};

}  // namespace dverg::cli
