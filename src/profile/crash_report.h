// A crash in words, and in JSON.
#pragma once

#include <string>

#include "base/json.h"
#include "dverg/crash.h"

namespace dverg::profile {

// "writes struct Conn.bytes through a null pointer"
std::string describe(const Fault& fault);
// It ends with an empty line.
std::string crash_paragraph(const Crash& crash);
void add_crash(JsonWriter& json, const Crash& crash);

}  // namespace dverg::profile
