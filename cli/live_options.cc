#include "live_options.h"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/format.h"
#include "messages.h"
#include "sample_options.h"
#include "words.h"

namespace dverg::cli {
namespace {

// "2.5", "2.5s", "300ms", "10m" or "1h".
std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"h", 3600}};
  constexpr double longest = 1e9;
  double count = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, count);
  for (const auto& [unit, seconds] : units) {
    if (error == std::errc{} && std::string_view(stop, end) == unit && count > 0 &&
        count * seconds < longest)
      return std::chrono::ceil<std::chrono::nanoseconds>(
          std::chrono::duration<double>(count * seconds));
  }
  return std::nullopt;
}

void reject_live_options(const Invocation& invocation, const ProfileSource& source) {
  for (const auto& [is_given, option] : {std::pair(source.duration.has_value(), "--duration"),
                                         {source.frequency.has_value(), "--frequency"},
                                         {source.stack_bytes.has_value(), "--stack-size"},
                                         {source.is_off_cpu, "--off-cpu"}}) {
    if (is_given) invocation.reject(format("{} needs -p PID or -- COMMAND", option));
  }
}

}  // namespace

std::uint64_t positive_number(const Invocation& invocation, std::string_view option,
                              std::string_view value, std::uint64_t most) {
  const std::uint64_t number = parse_number(trimmed(value)).value_or(0);
  if (number == 0 || number > most)
    invocation.reject(format("{} needs a positive number, not '{}'", option, value));
  return number;
}

Option duration_option(const Invocation& invocation,
                       std::optional<std::chrono::nanoseconds>& duration) {
  return {"duration", 'd', "SECONDS", "stop after this time", [&](std::string_view value) {
            duration = parse_duration(trimmed(value));
            if (!duration)
              invocation.reject(
                  format("--duration needs a time such as 2.5, 300ms or 10m, not '{}'", value));
          }};
}

Options sampling_options(const Invocation& invocation, ProfileSource& source) {
  const auto set_frequency = [&](std::string_view value) {
    source.frequency = positive_number(invocation, "--frequency", value, INT32_MAX);
  };
  return {
      duration_option(invocation, source.duration),
      {"frequency", 'F', "HZ", "samples a second of each thread (default: 1000)", set_frequency},
  };
}

void choose_source(const Invocation& invocation, std::string_view command,
                   std::span<const std::string_view> operands, ProfileOptions& options) {
  ProfileSource& source = options.source;
  StackOptions& samples = options.analysis.samples;
  StackFilter& filter = samples.filter;
  const std::string need = format("{} needs a recording, -p PID or -- COMMAND", command);
  if (const std::string first(operands.empty() ? "" : operands.front());
      ::access(first.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(first) &&
      !StackReader::recognizes(first)) {
    invocation.reject(
        format("to run a program, put '--' before it: dverg {} -- {}", command, first));
  }
  if (operands.size() + (source.command.empty() ? 0 : 1) > 1) {
    invocation.reject(format("{} takes one recording, or a command after '--'", command));
  }
  if (!operands.empty() || (source.command.empty() && filter.pids.empty())) {
    reject_live_options(invocation, source);
    source.recording = recording_path(invocation, operands, samples, need);
    return;
  }
  if (!source.command.empty() && !filter.pids.empty())
    invocation.reject("-p PID and -- COMMAND exclude each other");
  if (filter.pids.size() > 1) invocation.reject("without a file, --pid takes one process");
  if (filter.events.size() > 1) invocation.reject("without a file, --event takes one event");
  if (filter.from || filter.until) invocation.reject("--time needs a recording; try --duration");
  if (!filter.pids.empty()) source.pid = std::exchange(filter.pids, {}).front();
  if (!filter.events.empty()) source.event = std::exchange(filter.events, {}).front();
  if (source.is_off_cpu && (!source.event.empty() || source.frequency))
    invocation.reject("--off-cpu takes every wait, and so neither --event nor --frequency");
  for (const std::string& word : source.command) invocation.protect_input(word);
  invocation.protect_input(samples.vmlinux);
  invocation.protect_input(samples.kallsyms);
}

std::unique_ptr<StopOnSignal> stop_on_signal(const ProfileSource& source, Profiler& profiler) {
  if (!source.recording.empty()) return nullptr;
  auto stopper = std::make_unique<StopOnSignal>([&profiler] { profiler.stop(); });
  if (source.pid) report(format("sampling process {}; Ctrl-C stops", *source.pid));
  return stopper;
}

}  // namespace dverg::cli
