#include "dverg/fields.h"

#include <bit>
#include <numeric>

#include "base/format.h"
#include "fields_print.h"
#include "invocation.h"
#include "live_options.h"
#include "messages.h"
#include "sample_options.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Settings {
  ProfileOptions profile{.only_fields = true};
  std::vector<std::string> types;
  std::optional<std::uint64_t> top;
};

Options options_for(const Invocation& invocation, Settings& settings) {
  const auto set_top = [&](std::string_view word) {
    settings.top = parse_number(trimmed(word));
    if (!settings.top) invocation.reject(format("--top needs a number, not '{}'", word));
  };
  const auto set_cache_line = [&](std::string_view word) {
    settings.profile.analysis.cache_line = parse_number(trimmed(word)).value_or(0);
    if (!std::has_single_bit(settings.profile.analysis.cache_line))
      invocation.reject(format("--cache-line needs a power of two, not '{}'", word));
  };
  return {
      {"type", 't', "TYPE", "show only this type, in full; may be a glob (repeatable)",
       [&](std::string_view name) { settings.types.emplace_back(trimmed(name)); }},
      {"top", 0, "N", "show N types, or all for 0 (default: 10, and all in JSON)", set_top},
      {"cache-line", 0, "BYTES", "the size of a cache line (default: 64)", set_cache_line},
  };
}

FieldsView view_of(const FieldProfile& profile, const Settings& settings, bool json) {
  FieldsView view{.is_chosen = !settings.types.empty()};
  if (view.is_chosen) {
    view.types = find_types(profile, settings.types);
  } else {
    view.types.resize(profile.types.size());
    std::iota(view.types.begin(), view.types.end(), 0);
  }
  const std::uint64_t top = settings.top.value_or(json || view.is_chosen ? 0 : 10);
  if (top != 0 && top < view.types.size()) view.types.resize(top);
  return view;
}

// Empty if there is no command.
using ExitStatus = std::optional<int>;

std::pair<const FieldProfile*, ExitStatus> record(Invocation& invocation,
                                                  const ProfileOptions& options) {
  check_writable(invocation.output_path());
  Profiler& profiler = invocation.keep(Profiler(options));
  const auto stopper = stop_on_signal(options.source, profiler);
  const ProfileSummary& summary = profiler.run();
  const ExitStatus status = profiler.finish();
  for (const Error& warning : profiler.take_warnings()) report(warning.what());
  for (const std::string& note : summary.notes) report(note);
  return {&summary.fields, status};
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  ProfileOptions& options = settings.profile;
  StackOptions& samples = options.analysis.samples;
  options.source.command = invocation.take_command();
  const auto operands = invocation.parse(
      {options_for(invocation, settings), sampling_options(invocation, options.source),
       sample_options(invocation, samples, sampled_pid_help, sampled_event_help),
       invocation.output_options(), invocation.debug_file_options()});
  samples.modules = invocation.module_options();
  choose_source(invocation, "fields", operands, options);

  const std::string& path = options.source.recording;
  const auto [found, status] =
      path.empty() ? record(invocation, options)
                   : std::pair<const FieldProfile*, ExitStatus>(
                         &invocation.keep(profile_fields(path, options.analysis)), {});
  const FieldProfile& profile = *found;
  for (const Error& warning : profile.warnings) report(warning.what());
  for (const std::string& note : profile.notes) report(note);
  FieldsView view = view_of(profile, settings, invocation.json());
  view.palette = invocation.output().palette();
  Text text;
  (invocation.json() ? add_fields_json : add_fields_text)(text, profile, view);
  invocation.output().write(text);
  return static_cast<ExitCode>(status.value_or(0));
}

}  // namespace

constexpr Command fields_command{
    .name = "fields",
    .summary = "Show which types and fields a program spends its time on",
    .examples = R"(  dverg fields -- ./app
  dverg fields -p 1234 --duration 5
  dverg fields perf.data --type 'struct node'
  perf record --user-regs ./threads && dverg fields     # finds false sharing too
  dverg fields perf.data --thread worker --json
)",
    .operands = "[PERF_DATA | - | -p PID | -- COMMAND...]",
    .details = R"(The default is ./perf.data. It needs no hardware counters and no call graphs. A
timer's sample lands after the slow instruction, so it is moved back; the result
is time stalled at each access, not a count of cache misses.
)",
    .run = run,
};

}  // namespace dverg::cli
