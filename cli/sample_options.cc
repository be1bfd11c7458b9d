#include "sample_options.h"

#include <unistd.h>

#include <limits>

#include "base/format.h"
#include "words.h"

namespace dverg::cli {
namespace {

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

}  // namespace

Options sample_options(const Invocation& invocation, StackOptions& options,
                       std::string_view pid_help, std::string_view event_help) {
  StackFilter& filter = options.filter;
  const auto add_thread = [&](std::string_view name) {
    filter.thread_names.emplace_back(name);
    if (const std::optional tid = parse_id(name)) filter.tids.push_back(*tid);
  };
  return {
      {"pid", 'p', "PID", pid_help, collect_ids(invocation, "--pid", filter.pids)},
      {"tid", 0, "TID,...", "keep these threads", collect_ids(invocation, "--tid", filter.tids)},
      {"thread", 0, "NAME", "keep the threads of this name or id (repeatable)", add_thread},
      {"event", 'e', "EVENT", event_help, collect(filter.events)},
      {"time", 0, "FROM,UNTIL", "keep these seconds; either end may be left out",
       [&](std::string_view range) { set_times(invocation, range, filter); }},
      {"no-demangle", 0, "", "print linkage names", set(options.names, NameStyle::linkage)},
      {"vmlinux", 0, "FILE", "the recorded kernel, with its debug info", store(options.vmlinux)},
      {"kallsyms", 0, "FILE", "a copy of the recorded machine's /proc/kallsyms",
       store(options.kallsyms)},
  };
}

std::string recording_path(const Invocation& invocation, std::span<const std::string_view> operands,
                           const StackOptions& options, std::string_view need) {
  std::string path(operands.empty() ? "perf.data" : operands.front());
  if (operands.empty() && ::access(path.c_str(), F_OK) != 0) {
    invocation.reject(format("{}; there is no ./perf.data", need));
  }
  if (path == "-" && ::isatty(STDIN_FILENO) != 0) {
    invocation.reject("'-' needs a recording on stdin, as from 'perf record -o -'");
  }
  for (const std::string& input : {path, options.vmlinux, options.kallsyms}) {
    invocation.protect_input(input);
  }
  return path;
}

}  // namespace dverg::cli
