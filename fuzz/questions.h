// What the targets ask of whatever they have opened. Each asks a bounded number of times.
#pragma once

#include "dverg/location.h"
#include "dverg/module.h"
#include "dverg/types.h"
#include "fuzz/fuzz.h"

namespace dverg::fuzz {

template <typename Range>
auto first_of(const Range& range, std::size_t most) {
  return std::span(range).first(std::min(range.size(), most));
}

void see_location(const Location& location);

void ask_container(const Module& module);
void ask_entries(const Module& module);
void ask_line_tables(const Module& module);
void ask_locations(const Module& module);
// An index that is built from it must give the answers that its DWARF does.
void ask_index(const Module& module);
void ask_variables(const Module& module);
void ask_probes(const Module& module);
void ask_accesses(const Module& module);
void ask_frame_rows(const Module& module);
void ask_walks(const Module& module);

void ask_layouts(const Types& types);
// What these two write must be readable.
void ask_ctf(const Types& types);
void ask_btf(const Types& types);
void ask_c_header(const Types& types);
void ask_dictionaries(std::string_view ctf);

}  // namespace dverg::fuzz
