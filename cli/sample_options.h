// What the commands that read recordings have in common.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dverg/stacks.h"
#include "invocation.h"

namespace dverg::cli {

// The filters, and how code is named.
Options sample_options(const Invocation& invocation, StackOptions& options,
                       std::string_view pid_help,
                       std::string_view event_help = "keep this event (repeatable)");

// The first operand, or ./perf.data. `need` is said if there is neither.
std::string recording_path(const Invocation& invocation, std::span<const std::string_view> operands,
                           const StackOptions& options, std::string_view need);

}  // namespace dverg::cli
