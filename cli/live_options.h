// What the commands that watch a running program have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "dverg/profile.h"
#include "invocation.h"
#include "stop_on_signal.h"

namespace dverg::cli {

std::uint64_t positive_number(const Invocation& invocation, std::string_view option,
                              std::string_view value, std::uint64_t most);
Option duration_option(const Invocation& invocation,
                       std::optional<std::chrono::nanoseconds>& duration);

// --duration and --frequency.
Options sampling_options(const Invocation& invocation, ProfileSource& source);
// For the `sample_options` of a command that also samples.
inline constexpr std::string_view sampled_pid_help =
    "sample this running process; with a file, keep these processes";
inline constexpr std::string_view sampled_event_help =
    "sample this event, such as page-faults; with a file, keep it";

// Completes `options.source`, which already has its command. Without a recording, --pid and --event
// say what to sample, and so leave the filter.
void choose_source(const Invocation& invocation, std::string_view command,
                   std::span<const std::string_view> operands, ProfileOptions& options);

// For a command or a process, has signals stop the profiler. Null for a recording.
std::unique_ptr<StopOnSignal> stop_on_signal(const ProfileSource& source, Profiler& profiler);

}  // namespace dverg::cli
