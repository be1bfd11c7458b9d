// Indexes on disk, which make look-ups in a large debug file start at once, in the C interface.
// dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// They lie in $XDG_CACHE_HOME/dverg. Modules that are opened later use them by themselves, and give
// exactly the same answers. Threads: any, and any process, at any time.
typedef struct dverg_index {
  dverg_string path;
  dverg_string dwarf_file;  // what it was made from; empty if it cannot be read
  dverg_string build_id;    // lower-case hex; empty if there is none
  dverg_string problem;     // why look-ups ignore it; empty if it is sound
  uint64_t size;            // in bytes
} dverg_index;

// Indexes the binary or debug file, in place of any index that it has. Fails if it has no DWARF.
DVERG_API dverg_error* dverg_index_write(const char* path, const dverg_module_options* options,
                                         size_t options_size, dverg_index** index,
                                         size_t index_size);
// In the order of their paths. Reads each in full, to find damage.
DVERG_API dverg_error* dverg_index_list(dverg_index** indexes, size_t index_size, size_t* count);

// These give what they removed: the index of one binary or debug file, if it has one; or all.
DVERG_API dverg_error* dverg_index_clear(const char* path, const dverg_module_options* options,
                                         size_t options_size, dverg_index** removed,
                                         size_t index_size, size_t* count);
DVERG_API dverg_error* dverg_index_clear_all(dverg_index** removed, size_t index_size,
                                             size_t* count);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
