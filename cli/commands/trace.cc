#include "dverg/trace.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/format.h"
#include "invocation.h"
#include "live_options.h"
#include "messages.h"
#include "stop_on_signal.h"
#include "words.h"

namespace dverg::cli {
namespace {

Options trace_options(const Invocation& invocation, TraceOptions& options) {
  const auto set_pid = [&](std::string_view value) {
    if (options.pid) invocation.reject("--pid takes one process");
    options.pid = positive_number(invocation, "--pid", value, INT32_MAX);
  };
  const auto set_max_hits = [&](std::string_view value) {
    options.max_hits = positive_number(invocation, "--max-hits", value, UINT64_MAX);
  };
  const auto add_condition = [&](std::string_view value) {
    options.condition = options.condition.empty()
                            ? std::string(value)
                            : format("({}) && ({})", options.condition, value);
  };
  return {
      {"pid", 'p', "PID", "trace this process and its descendants", set_pid},
      {"all", 'a', "", "trace the whole system", set(options.whole_system, true)},
      {"if", 0, "EXPR", "keep the hits for which EXPR holds (repeatable)", add_condition},
      {"count-by", 0, "EXPR", "print only how many hits had each value of EXPR",
       store(options.count_by)},
      {"max-hits", 'n', "N", "stop after N hits", set_max_hits},
      duration_option(invocation, options.duration),
      {"stack", 0, "", "print each hit's call stack", set(options.stacks, true)},
      source_dir_option(options.source_dirs),
  };
}

// A function may have the name of a file in this folder, but a spec has a slash only after a mark
// such as '@', or before a line number.
bool is_file_operand(const std::string& word) {
  struct stat status{};
  if (::stat(word.c_str(), &status) == 0) return S_ISREG(status.st_mode);
  return word.find('/') != std::string::npos && word.find_first_of(" :;@") == std::string::npos;
}

TraceOptions parse(Invocation& invocation) {
  TraceOptions options;
  options.command = invocation.take_command();
  const auto operands =
      invocation.parse({trace_options(invocation, options), invocation.output_options(),
                        invocation.debug_file_options()});
  for (const std::string_view operand : operands) options.specs.emplace_back(trimmed(operand));
  if (operands.empty()) invocation.reject("trace needs a SPEC");
  if (operands.size() > 1 && is_file_operand(std::string(operands.front()))) {
    options.file = operands.front();
    options.specs.erase(options.specs.begin());
  }
  const bool subjects[] = {!options.command.empty(), options.pid.has_value(), options.whole_system};
  if (std::ranges::count(subjects, true) != 1)
    invocation.reject("trace needs one of -p PID, --all and -- COMMAND");
  if (options.whole_system && options.file.empty())
    invocation.reject("--all needs a FILE and a SPEC");
  invocation.protect_input(options.file);
  for (const std::string& word : options.command) invocation.protect_input(word);
  options.modules = invocation.module_options();
  return options;
}

ExitCode run(Invocation& invocation) {
  const TraceOptions options = parse(invocation);
  Tracer& tracer = invocation.keep(Tracer(options));
  Output& output = invocation.output();
  const auto announce = [&](std::size_t probes) {
    if (options.command.empty())
      report(format("tracing {} {}; Ctrl-C stops", probes, probes == 1 ? "site" : "sites"));
  };
  const StopOnSignal stopper([&] { tracer.stop(); });
  const TraceSummary summary =
      tracer.run({.format = invocation.json() ? TraceFormat::json : TraceFormat::text,
                  .write = [&](std::string_view bytes) { output.write(bytes); },
                  .note = report,
                  .ready = announce});
  if (summary.hits == 0) report("no hits");
  return static_cast<ExitCode>(summary.exit_status.value_or(0));
}

}  // namespace

constexpr Command trace_command{
    .name = "trace",
    .summary = "Print variables whenever running code passes a point in the source",
    .examples = R"(  sudo dverg trace 'parse $params' 'parse%return $retval' -- ./app input.txt
  sudo dverg trace -p 4242 'cache.cc:120 key entry->hits' --if 'entry->hits > 100' --stack
  sudo dverg trace -p 4242 'Server::handle' --count-by 'request->path' --duration 10
  sudo dverg trace vmlinux 'vfs_read file->f_path.dentry->d_name.name:string' --all -n 20
)",
    .operands = "[FILE] SPEC... (-p PID | --all | -- COMMAND...)",
    .details =
        "A SPEC is as for 'dverg probe'. Without FILE it is looked for in the program, and then "
        "in\n"
        "its shared libraries. Give FILE for the kernel, a module, a library that will be opened\n"
        "with dlopen, or a program that COMMAND starts. The exit status is COMMAND's; one that\n"
        "outlasts the trace gets SIGTERM.\n",
    .run = run,
};

}  // namespace dverg::cli
