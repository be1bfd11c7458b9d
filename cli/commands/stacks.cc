#include "dverg/stacks.h"

#include <string>

#include "invocation.h"
#include "messages.h"
#include "sample_options.h"

namespace dverg::cli {
namespace {

struct Settings {
  StackOptions stacks;
  std::optional<StackFormat> format;
};

Options options_for(Settings& settings) {
  const auto set_format = [&](std::string_view word) {
    settings.format = choose<StackFormat>("format", word,
                                          {{"text", StackFormat::text},
                                           {"folded", StackFormat::folded},
                                           {"pprof", StackFormat::pprof},
                                           {"json", StackFormat::json}});
  };
  return {
      {"format", 'f', "FORMAT", "text (the default), folded, pprof or json", set_format},
      {"vars", 0, "", "show each frame's arguments and locals; for a core or -p",
       set(settings.stacks.variables, true)},
      {"no-inlines", 0, "", "leave out inlined functions", set(settings.stacks.inlines, false)},
      {"exe", 0, "FILE", "the core's program, if it has moved", store(settings.stacks.executable)},
  };
}

StackReader open_source(const Invocation& invocation, std::span<const std::string_view> operands,
                        StackOptions& options) {
  if (operands.size() > 1) invocation.reject("stacks takes one recording or core file");
  if (operands.empty() && !options.filter.pids.empty()) {
    const std::vector<std::int32_t> pids = std::exchange(options.filter.pids, {});
    if (pids.size() > 1) invocation.reject("without a file, --pid takes one process");
    return StackReader::snapshot(pids.front(), options);
  }
  const std::string path = recording_path(invocation, operands, options,
                                          "stacks needs a recording, a core file or -p PID");
  return StackReader::open(path, options);
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands = invocation.parse(
      {options_for(settings),
       sample_options(invocation, settings.stacks,
                      "look at this running process; with a file, keep these processes"),
       invocation.output_options(), invocation.debug_file_options()});
  invocation.protect_input(settings.stacks.executable);
  settings.stacks.modules = invocation.module_options();
  const StackFormat format =
      settings.format.value_or(invocation.json() ? StackFormat::json : StackFormat::text);
  if (invocation.json() && format != StackFormat::json) {
    invocation.reject("--json and --format contradict each other");
  }
  if (settings.stacks.variables && format != StackFormat::text && format != StackFormat::json) {
    invocation.reject("--vars needs the format text or json");
  }
  Output& output = invocation.output();
  if (format == StackFormat::pprof && output.is_terminal()) {
    invocation.reject("pprof output is binary; pass -o FILE or redirect it");
  }

  StackReader& reader = invocation.keep(open_source(invocation, operands, settings.stacks));
  const StackSummary summary =
      reader.write(format, [&](std::string_view bytes) { output.write(bytes); });
  for (const Error& warning : reader.take_warnings()) report(warning.what());
  for (const std::string& note : summary.notes) report(note);
  return ExitCode::success;
}

}  // namespace

constexpr Command stacks_command{
    .name = "stacks",
    .summary = "Show the call stacks of a perf recording, a core file or a running process",
    .examples = R"(  perf record --call-graph dwarf ./app && dverg stacks
  dverg stacks perf.data --format folded | flamegraph.pl > app.svg
  dverg stacks perf.data --format pprof -o app.pb.gz
  perf record -g -o - ./app | dverg stacks - --json
  dverg stacks core --exe ./app
  dverg stacks -p 1234
  dverg stacks core --vars
)",
    .operands = "[PERF_DATA | CORE | - | -p PID]",
    .details = R"(The default is ./perf.data. Every stack says whether it is complete, and the
summary on stderr says what to do about those that are not.
)",
    .run = run,
};

}  // namespace dverg::cli
