#include "dverg/profile.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/format.h"
#include "invocation.h"
#include "live_options.h"
#include "messages.h"
#include "profile_print.h"
#include "sample_options.h"
#include "stop_on_signal.h"

namespace dverg::cli {
namespace {

enum class Format : std::uint8_t { html, folded, pprof };

struct Settings {
  ProfileOptions profile;
  ReportOptions report;
  Format format = Format::html;
  std::string pprof;
};

Options options_for(const Invocation& invocation, Settings& settings) {
  const auto set_stack_size = [&](std::string_view word) {
    settings.profile.source.stack_bytes =
        positive_number(invocation, "--stack-size", word, INT32_MAX);
  };
  const auto set_format = [&](std::string_view word) {
    settings.format = choose<Format>(
        "format", word,
        {{"html", Format::html}, {"folded", Format::folded}, {"pprof", Format::pprof}});
  };
  return {
      {"stack-size", 0, "BYTES", "of each sample (default: up to 65528)", set_stack_size},
      {"off-cpu", 0, "", "weight stacks by how long they were blocked",
       set(settings.profile.source.is_off_cpu, true)},
      {"format", 'f', "FORMAT", "html (the default), folded or pprof", set_format},
      {"pprof", 0, "FILE", "also save the profile as pprof, for --baseline", store(settings.pprof)},
      {"baseline", 'b', "FILE", "compare with this pprof profile",
       store(settings.profile.baseline)},
      source_dir_option(settings.report.source_dirs),
      {"no-source", 0, "", "embed no source in the report",
       set(settings.report.embeds_source, false)},
  };
}

// The first name that is free, or that an earlier page has. Other formats bear no mark of who wrote
// them, and may be kept as baselines.
std::string default_path(Format kind) {
  constexpr std::string_view endings[] = {"html", "folded", "pprof"};
  for (unsigned number = 1;; ++number) {
    std::string path = format("dverg-profile{}.{}", number == 1 ? "" : format("-{}", number),
                              endings[static_cast<std::size_t>(kind)]);
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) return path;
    if (kind == Format::html && S_ISREG(status.st_mode) && Profiler::is_report(path)) return path;
  }
}

bool is_same_place(const std::string& first, const std::string& second) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return same_regular_file(first, second) ||
         (::access(first.c_str(), F_OK) != 0 && resolved(first) == resolved(second));
}

// A long run must not be lost to a mistyped path.
void choose_outputs(Invocation& invocation, const Settings& settings) {
  const ProfileSource& source = settings.profile.source;
  const bool is_default = invocation.output_path().empty();
  if (is_default) {
    const bool is_stdout_free = source.command.empty() && !invocation.json();
    invocation.set_output_path(
        settings.format != Format::html && is_stdout_free ? "-" : default_path(settings.format));
  }
  const std::string& path = invocation.output_path();
  if (path == "-" && settings.format == Format::pprof && ::isatty(STDOUT_FILENO) != 0)
    invocation.reject("pprof output is binary; pass -o FILE or redirect it");
  if (is_default && path != "-" && ::access(".", W_OK) != 0)
    invocation.reject(format("cannot write {} in this folder; pass -o FILE", path));
  invocation.protect_input(settings.profile.baseline);
  check_writable(path);
  if (settings.pprof.empty()) return;
  if (settings.pprof == "-") invocation.reject("--pprof needs a file; try --format pprof -o -");
  if (is_same_place(settings.pprof, path)) invocation.reject("--pprof and -o name the same file");
  const StackOptions& samples = settings.profile.analysis.samples;
  std::vector<std::string> inputs = source.command;
  inputs.insert(inputs.end(),
                {source.recording, samples.modules.debug_file, samples.vmlinux, samples.kallsyms});
  for (const std::string& input : inputs) {
    if (same_regular_file(settings.pprof, input))
      invocation.reject(format("--pprof would overwrite the input {}", input));
  }
  check_writable(settings.pprof);
}

Settings parse(Invocation& invocation) {
  Settings settings;
  ProfileOptions& options = settings.profile;
  options.source.command = invocation.take_command();
  const auto operands = invocation.parse(
      {sampling_options(invocation, options.source), options_for(invocation, settings),
       invocation.output_options(),
       sample_options(invocation, options.analysis.samples, sampled_pid_help, sampled_event_help),
       invocation.debug_file_options()});
  options.analysis.samples.modules = invocation.module_options();
  choose_source(invocation, "profile", operands, options);
  for (const std::string& folder : settings.report.source_dirs) {
    if (::access((folder + "/.").c_str(), F_OK) != 0)
      invocation.reject(format("--source-dir needs a folder, not '{}'", folder));
  }
  choose_outputs(invocation, settings);
  return settings;
}

// The files are opened only now, so the command never sees their temporary names.
ProfileOutcome write_files(Invocation& invocation, const Settings& settings,
                           const Profiler& profiler) {
  ProfileOutcome outcome{.pprof = settings.pprof};
  const auto sink_of = [](Output& output) {
    return [&output](std::string_view bytes) { output.write(bytes); };
  };
  if (!settings.pprof.empty()) {
    Output saved(settings.pprof);
    profiler.write_pprof(sink_of(saved));
    saved.finish();
  }
  Output& output = invocation.output();
  switch (settings.format) {
    case Format::html:
      outcome.source = profiler.write_html(settings.report, sink_of(output));
      break;
    case Format::folded:
      profiler.write_folded(sink_of(output));
      break;
    case Format::pprof:
      profiler.write_pprof(sink_of(output));
      break;
  }
  output.finish();
  if (invocation.output_path() != "-") outcome.report = invocation.output_path();
  return outcome;
}

ExitCode run(Invocation& invocation) {
  const Settings settings = parse(invocation);
  const ProfileSource& source = settings.profile.source;
  Profiler& profiler = invocation.keep(Profiler(settings.profile));
  const auto stopper = stop_on_signal(source, profiler);
  const ProfileSummary& summary = profiler.run();
  // First, in case the command will not end.
  ProfileOutcome outcome = write_files(invocation, settings, profiler);
  outcome.exit_status = profiler.finish();

  for (const Error& warning : profiler.take_warnings()) report(warning.what());
  const bool is_stdout_taken =
      !source.command.empty() || outcome.report.empty() || outcome.report == "/dev/stdout";
  Output screen(Descriptor(::dup(is_stdout_taken ? STDERR_FILENO : STDOUT_FILENO)),
                is_stdout_taken ? "standard error" : "standard output");
  Text text;
  if (invocation.json()) {
    add_profile_json(text, summary, outcome);
  } else {
    add_profile_text(text, summary, outcome, screen.palette());
  }
  screen.write(text);
  return static_cast<ExitCode>(outcome.exit_status.value_or(0));
}

}  // namespace

constexpr Command profile_command{
    .name = "profile",
    .summary = "Run a program, and report its hot stacks, lines and fields",
    .examples = R"(  dverg profile -- ./app input.txt            # then open dverg-profile.html
  dverg profile -p 1234 --duration 10 -o server.html
  dverg profile --off-cpu -- ./app            # where it waits
  dverg profile --pprof old.pprof -- ./app    # change the program, and then:
  dverg profile --baseline old.pprof -- ./app
  dverg profile perf.data
)",
    .operands = "(PERF_DATA | -p PID | -- COMMAND...)",
    .details = R"(It needs no perf, frame pointers or root; build with -g for lines and fields.
Ctrl-C ends the recording and still writes the report. COMMAND keeps its stdin,
stdout and exit status, so the summary goes to stderr; one that outlasts the
recording gets SIGTERM. The report is ./dverg-profile.html unless -o is given.
)",
    .run = run,
};

}  // namespace dverg::cli
