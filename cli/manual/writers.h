// The texts that are made from the commands' tables.
#pragma once

#include <span>
#include <string>

#include "manual/tables.h"

namespace dverg::cli {

// dverg(1) and dverg-COMMAND(1), in the macros of man(7).
std::string overview_page();
std::string command_page(const CommandTable& table);

// The array that complete.bash reads.
std::string completion_table(std::span<const CommandTable> tables);

}  // namespace dverg::cli
