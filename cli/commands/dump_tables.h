// The tables that dump prints, each for one unit. All throw `Error` if the unit is damaged.
#pragma once

#include "base/text.h"
#include "dverg/debug_info.h"

namespace dverg::cli {

void add_unit_text(Text& text, const Unit& unit);
void add_unit_json(Text& text, const Unit& unit);

void add_entries_text(Text& text, const Unit& unit);
void add_entries_json(Text& text, const Unit& unit);

void add_lines_text(Text& text, const Unit& unit);
void add_lines_json(Text& text, const Unit& unit);

}  // namespace dverg::cli
