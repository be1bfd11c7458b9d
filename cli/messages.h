// What the command says on stderr.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "dverg/error.h"
#include "dverg/module.h"

namespace dverg::cli {

// Prints one line, "dverg: MESSAGE".
void report(std::string_view message);
// Prints the warnings that the module has gathered since the last call.
void report_warnings(const Module& module);

Error usage_error(const Command& command, std::string_view problem);

// "'a', 'b' or 'c'"
std::string alternatives(const std::vector<std::string>& names);
// "; did you mean 'a' or 'b'?", or nothing if there are no names.
std::string suggestion(const std::vector<std::string>& names);

}  // namespace dverg::cli
