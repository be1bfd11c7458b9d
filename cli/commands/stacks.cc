#include "dverg/stacks.h"

#include <unistd.h>

#include <limits>
#include <string>

#include "base/format.h"
#include "invocation.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Settings {
  StackOptions stacks;
  std::optional<StackFormat> format;
};

std::optional<std::int32_t> parse_id(std::string_view text) {
  const std::optional<std::uint64_t> id = parse_number(trimmed(text));
  if (!id || *id > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return static_cast<std::int32_t>(*id);
}

auto collect_ids(const Invocation& invocation, std::string_view option,
                 std::vector<std::int32_t>& ids) {
  return [&invocation, option, &ids](std::string_view list) {
    std::string_view rest = trimmed(list);
    do {
      const auto id = parse_id(take_word(rest, [](char c) { return is_space(c) || c == ','; }));
      if (!id) invocation.reject(format("{} needs numbers, not '{}'", option, list));
      ids.push_back(*id);
    } while (!rest.empty());
  };
}

// Seconds with up to nine decimals, as nanoseconds. The digits that are left out are `fill`.
std::optional<std::uint64_t> parse_seconds(std::string_view text, char fill) {
  constexpr std::size_t decimals = 9;
  constexpr std::size_t printed_decimals = 6;
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (fraction.size() > decimals || text == "." ||
      text.find_first_not_of("0123456789.") != std::string::npos) {
    return std::nullopt;
  }
  fraction.resize(std::max(fraction.size(), printed_decimals), '0');
  fraction.resize(decimals, fill);
  return parse_number(std::string(text.substr(0, point)) + fraction);
}

void set_times(const Invocation& invocation, std::string_view range, StackFilter& filter) {
  const std::size_t comma = range.find(',');
  const std::string_view from = trimmed(range.substr(0, comma));
  const std::string_view until = trimmed(range.substr(comma + 1));
  // A time copied from the text format, which stops at microseconds, includes its sample.
  filter.from = from.empty() ? std::nullopt : parse_seconds(from, '0');
  filter.until = until.empty() ? std::nullopt : parse_seconds(until, '9');
  if (comma == std::string_view::npos || (!from.empty() && !filter.from) ||
      (!until.empty() && !filter.until) || (filter.until && filter.from > filter.until)) {
    invocation.reject(format("--time needs FROM,UNTIL in rising seconds, not '{}'", range));
  }
}

Options options_for(const Invocation& invocation, Settings& settings) {
  StackFilter& filter = settings.stacks.filter;
  const auto set_format = [&](std::string_view word) {
    settings.format = choose<StackFormat>("format", word,
                                          {{"text", StackFormat::text},
                                           {"folded", StackFormat::folded},
                                           {"pprof", StackFormat::pprof},
                                           {"json", StackFormat::json}});
  };
  const auto add_thread = [&](std::string_view name) {
    filter.thread_names.emplace_back(name);
    if (const std::optional tid = parse_id(name)) filter.tids.push_back(*tid);
  };
  return {
      {"format", 'f', "FORMAT", "text (the default), folded, pprof or json", set_format},
      {"pid", 'p', "PID", "look at this running process; with a file, keep these processes",
       collect_ids(invocation, "--pid", filter.pids)},
      {"tid", 0, "TID,...", "keep these threads", collect_ids(invocation, "--tid", filter.tids)},
      {"thread", 0, "NAME", "keep the threads of this name or id (repeatable)", add_thread},
      {"event", 'e', "EVENT", "keep this event (repeatable)", collect(filter.events)},
      {"time", 0, "FROM,UNTIL", "keep these seconds; either end may be left out",
       [&](std::string_view range) { set_times(invocation, range, filter); }},
      {"no-inlines", 0, "", "leave out inlined functions", set(settings.stacks.inlines, false)},
      {"no-demangle", 0, "", "print linkage names", set(settings.stacks.names, NameStyle::linkage)},
      {"vmlinux", 0, "FILE", "the recorded kernel, with its debug info",
       store(settings.stacks.vmlinux)},
      {"kallsyms", 0, "FILE", "a copy of the recorded machine's /proc/kallsyms",
       store(settings.stacks.kallsyms)},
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
  const std::string path(operands.empty() ? "perf.data" : operands.front());
  if (operands.empty() && ::access(path.c_str(), F_OK) != 0) {
    invocation.reject("stacks needs a recording, a core file or -p PID; there is no ./perf.data");
  }
  if (path == "-" && ::isatty(STDIN_FILENO) != 0) {
    invocation.reject("'-' needs a recording on stdin, as from 'perf record -o -'");
  }
  for (const std::string& input : {path, options.vmlinux, options.kallsyms}) {
    invocation.protect_input(input);
  }
  return StackReader::open(path, options);
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands =
      invocation.parse({options_for(invocation, settings), invocation.output_options(),
                        invocation.debug_file_options()});
  settings.stacks.modules = invocation.module_options();
  const StackFormat format =
      settings.format.value_or(invocation.json() ? StackFormat::json : StackFormat::text);
  if (invocation.json() && format != StackFormat::json) {
    invocation.reject("--json and --format contradict each other");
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
  dverg stacks core
  dverg stacks -p 1234
)",
    .operands = "[PERF_DATA | CORE | - | -p PID]",
    .details = R"(The default is ./perf.data. Every stack says whether it is complete, and the
summary on stderr says what to do about those that are not.
)",
    .run = run,
};

}  // namespace dverg::cli
