// Indexes on disk, which make look-ups of addresses in a large debug file start at once.
//
// An index is written only by `write_index`. Modules that are opened after that use it by
// themselves, and give exactly the answers that they would without it. One that is stale, damaged
// or another user's is ignored. `Module::debug_files` says which was taken or refused.
//
// Ownership: results are plain values.
// Threads: every function may be called from any thread, and any process, at any time. A module
// keeps the index that it has, even if that is replaced or removed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/module_options.h"

namespace dverg {

struct IndexInfo {
  std::string path{};
  std::uint64_t size = 0;    // in bytes
  std::string dwarf_file{};  // what it was made from; empty if it cannot be read
  std::string build_id{};    // lower-case hex; empty if there is none
  std::string problem{};     // why look-ups ignore it; empty if it is sound
  // Damage found and files missed when it was written. Modules that use it repeat them.
  std::vector<Error> warnings{};
};

// $XDG_CACHE_HOME/dverg, or else $HOME/.cache/dverg. Empty if neither variable is set.
DVERG_API std::string index_folder();

// Indexes the debug info of the binary or debug file at `path`, in place of any index that it has.
// Throws `Error` if it has no DWARF, or if the index cannot be written.
DVERG_API IndexInfo write_index(const std::string& path, const ModuleOptions& options = {});

// In the order of their paths. Reads each in full, to find damage.
DVERG_API std::vector<IndexInfo> list_indexes();

// These return what they removed, and throw `Error` if a file cannot be removed.
DVERG_API std::vector<IndexInfo> clear_indexes();
// Only that of the binary or debug file at `path`, if it has one.
DVERG_API std::vector<IndexInfo> clear_index(const std::string& path,
                                             const ModuleOptions& options = {});

}  // namespace dverg
