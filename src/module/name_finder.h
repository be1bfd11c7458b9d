// Finds functions and global variables by name, in all units at once. There is no index: units
// whose bytes hold the name are searched on all cores, at their top level, and deeply only if they
// can hold what is sought.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dwarf/entry.h"

namespace dverg::module {

class Module;

// A name may be bare (`get`), have some or all of its scopes (`D::get`, `::ns::D::get`), template
// arguments and parameters (`get(int) const`), or be a linkage name. It may be a glob. Results come
// in the order of the file. A damaged unit leaves a warning. Any thread may call these.

// Every instance that has code: functions, their clones, and inlined calls.
std::vector<dwarf::Entry> find_functions(const Module& module, std::string_view name);

// Variables outside functions, static members included, that have a location or a constant value.
// If there is none, those that were optimized out or are only declared.
std::vector<dwarf::Entry> find_globals(const Module& module, std::string_view name);

// A few names of functions that are spelled nearly like this one, nearest first.
std::vector<std::string> functions_near(const Module& module, std::string_view name);

}  // namespace dverg::module
