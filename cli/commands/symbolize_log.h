// symbolize --log, and what it prints as symbolize does.
#pragma once

#include <span>
#include <string_view>

#include "base/json.h"
#include "dverg/log.h"
#include "invocation.h"

namespace dverg::cli {

// " at FILE:LINE:COLUMN"
void add_source(Text& text, const Frame& frame, const Palette& palette);
void add_frames(JsonWriter& json, const Location& location);

Options log_file_options(LogOptions& options);
ExitCode annotate_log(Invocation& invocation, std::span<const std::string_view> operands,
                      LogOptions options);

}  // namespace dverg::cli
