#include <algorithm>
#include <span>

#include "base/format.h"
#include "base/json.h"
#include "dverg/probes.h"
#include "input.h"
#include "invocation.h"
#include "messages.h"

namespace dverg::cli {
namespace {

void report_omission(std::string_view spec, const ProbeOmission& omission, std::size_t site_count) {
  const std::size_t count = omission.addresses.size();
  std::string sites = format("{} of {} sites", count, site_count);
  if (count == 1) sites = format("the site at {:#x}", omission.addresses.front());
  std::string what = format("left out {}", sites);
  if (!omission.value.empty()) {
    what = format("left out '{}'", omission.value);
    if (count < site_count) what += format(" at {}", sites);
  }
  report(format("{}: {}: it {}", spec.substr(0, spec.find(' ')), what, omission.reason));
}

void add_json(Text& text, const ProbeDefinition& definition, std::string_view file) {
  JsonWriter json(text);
  json.begin_object().key("definition").string(definition.text).key("file").string(file);
  json.key("group").string(definition.group).key("event").string(definition.event);
  json.key("address").hex(definition.address).key("function").string_or_null(definition.function);
  json.end_object().end_line();
}

ExitCode run(Invocation& invocation) {
  std::vector<std::string> folders;
  const auto operands = invocation.parse(
      {{source_dir_option(folders)}, invocation.output_options(), invocation.debug_file_options()});
  if (operands.empty()) invocation.reject("probe needs a FILE");
  Probes& probes = invocation.keep(Probes(invocation.open_module(operands.front()), folders));

  ExitCode code = ExitCode::success;
  Text text;
  const auto define = [&](std::string_view spec) {
    if (spec.empty() || spec.starts_with('#')) return;
    try {
      const ProbeSet set = probes.define(spec);
      for (const ProbeOmission& omission : set.omissions)
        report_omission(spec, omission, set.site_count);
      for (const ProbeDefinition& definition : set.definitions) {
        if (invocation.json()) {
          add_json(text, definition, probes.events_file());
        } else {
          text.add(definition.text).add('\n');
        }
      }
      if (!set.is_served) code = std::max(code, ExitCode::not_found);
    } catch (const Error& error) {
      report(error.what());
      const bool is_missing = error.code() == ErrorCode::not_found;
      code = std::max(code, is_missing ? ExitCode::not_found : ExitCode::failure);
    }
  };
  read_questions(std::span(operands).subspan(1), define, [&] {
    invocation.output().write(text);
    text.clear();
  });
  return code;
}

}  // namespace

constexpr Command probe_command{
    .name = "probe",
    .summary = "Print kprobe and uprobe definitions that read variables at a point in the source",
    .examples = R"(  dverg probe vmlinux 'vfs_read file->f_path.dentry->d_name.name:string'
  dverg probe ./app 'parse $params' 'parse%return $retval' 'main.c:120 total'
  dverg probe ./app 'Cache::get key this->size' >>/sys/kernel/tracing/uprobe_events
)",
    .operands = "FILE [SPEC...]",
    .details =
        "A SPEC is [[GROUP:]EVENT=]POINT [[NAME=]EXPR[:TYPE]...]; without any, they are read from\n"
        "stdin. A POINT is FUNC, FUNC:LINES, FUNC+BYTES, FUNC%return, FUNC@FILE, FILE:LINE,\n"
        "FUNC;PATTERN or %PROVIDER:MARKER. An EXPR is as in C, or $params, $vars, $retval or a "
        "raw\n"
        "fetch argument. Append to tracefs with >>, as > removes everybody's probes.\n",
    .run = run,
};

}  // namespace dverg::cli
