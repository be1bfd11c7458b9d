#include <string>

#include "base/json.h"
#include "dverg/address_index.h"
#include "invocation.h"
#include "messages.h"

namespace dverg::cli {
namespace {

void add_json(Text& text, const IndexInfo& index) {
  JsonWriter json(text);
  json.begin_object();
  json.key("path").string(index.path);
  json.key("size").number(index.size);
  json.key("dwarf_file").string_or_null(index.dwarf_file);
  json.key("build_id").string_or_null(index.build_id);
  json.key("problem").string_or_null(index.problem);
  json.end_object().end_line();
}

void add_line(Text& text, const IndexInfo& index) {
  text.name(index.path).add("  ").decimal(index.size).add(" bytes");
  if (!index.dwarf_file.empty()) text.add("  of ").name(index.dwarf_file);
  if (!index.problem.empty()) text.add("  (ignored: ").name(index.problem).add(')');
  text.add('\n');
}

ExitCode run(Invocation& invocation) {
  bool list = false;
  bool clear = false;
  const Options own{
      {"list", 0, "", "list the indexes, and say which are stale or damaged", set(list, true)},
      {"clear", 0, "", "remove the index of each FILE, or else all", set(clear, true)},
  };
  const auto operands =
      invocation.parse({own, invocation.output_options(), invocation.debug_file_options()});
  const ModuleOptions& options = invocation.module_options();
  if (list && (clear || !operands.empty())) invocation.reject("--list takes no FILE or --clear");
  if (!list && !clear && operands.empty()) invocation.reject("index needs a FILE");
  if (!options.debug_file.empty() && operands.size() != 1)
    invocation.reject("--debug-file goes with one FILE");
  for (const std::string_view path : operands) invocation.protect_input(std::string(path));

  Output& output = invocation.output();
  const auto print = [&](const std::vector<IndexInfo>& indexes) {
    Text text;
    for (const IndexInfo& index : indexes) {
      if (clear && !invocation.json()) text.add("removed ");
      (invocation.json() ? add_json : add_line)(text, index);
    }
    output.write(text);
  };
  if (operands.empty()) print(list ? list_indexes() : clear_indexes());

  ExitCode code = ExitCode::success;
  for (const std::string_view operand : operands) {
    const std::string path(operand);
    std::vector<IndexInfo> indexes;
    try {
      indexes = clear ? clear_index(path, options) : std::vector{write_index(path, options)};
    } catch (const Error& error) {
      if (operands.size() == 1) throw;  // which leaves the file of -o as it was
      report(error.what());
      code = ExitCode::failure;
      continue;
    }
    if (!clear) {
      for (const Error& warning : indexes.front().warnings) report(warning.what());
    }
    print(indexes);
  }
  return code;
}

}  // namespace

constexpr Command index_command{
    .name = "index",
    .summary = "Index a large debug file, so that look-ups of addresses start at once",
    .examples = R"(  dverg index /usr/bin/ceph-osd vmlinux
  dverg index --list
  dverg index --clear
)",
    .operands = "FILE... | --list | --clear [FILE...]",
    .details =
        R"(Indexes are kept in $XDG_CACHE_HOME/dverg, by default ~/.cache/dverg. Every command then uses them,
with the same answers. One that is stale or damaged is ignored; 'dverg info FILE' says why.
)",
    .run = run,
};

}  // namespace dverg::cli
