// What the command says on stderr.
#pragma once

#include <string>
#include <string_view>

#include "base/near_names.h"
#include "command.h"
#include "dverg/error.h"
#include "dverg/module.h"

namespace dverg::cli {

// Prints one line, "dverg: MESSAGE".
void report(std::string_view message);
// Prints the warnings that the module has gathered since the last call.
void report_warnings(const Module& module);

Error usage_error(const Command& command, std::string_view problem);

}  // namespace dverg::cli
