// From addresses to functions, lines and inline chains, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// The answers to a batch. Text that is read from it is valid while it lives. Threads: any, at any
// time.
typedef struct dverg_locations dverg_locations;

enum dverg_name_style {
  DVERG_NAMES_QUALIFIED,  // ns::Pot::boil(int)
  DVERG_NAMES_LINKAGE,    // _ZN2ns3Pot4boilEi
  DVERG_NAMES_BARE,       // boil
};

enum dverg_symbolize_flag {
  DVERG_SYMBOLIZE_NO_INLINES = 1,        // one frame: the function that holds the code
  DVERG_SYMBOLIZE_NO_LINES = 2,          // only name functions, which is quicker
  DVERG_SYMBOLIZE_RETURN_ADDRESSES = 4,  // the addresses follow calls; describe the calls
  DVERG_SYMBOLIZE_DECLARATIONS = 8,      // fill in declarations and `function_address`
  DVERG_SYMBOLIZE_ALIASES = 16,
};

typedef struct dverg_symbolize_options {
  uint32_t names;  // a `dverg_name_style`
  uint32_t flags;  // of `dverg_symbolize_flag`
} dverg_symbolize_options;

// The addresses are the file's own, as `nm` prints them. A large batch is spread over the cores.
// Damaged debug info is no error: it leaves answers unknown, and a warning in the module.
DVERG_API dverg_error* dverg_symbolize(const dverg_module* module, const uint64_t* addresses,
                                       size_t count, const dverg_symbolize_options* options,
                                       size_t options_size, dverg_locations** locations);
DVERG_API void dverg_locations_free(dverg_locations* locations);

// An empty string or a zero line means "not known".
typedef struct dverg_frame {
  dverg_string function;
  dverg_string file;
  dverg_string declaration_file;
  uint32_t line;
  uint32_t column;
  uint32_t discriminator;
  uint32_t declaration_line;
  uint32_t index;  // of its address in the batch
  bool inlined;    // into the next frame
} dverg_frame;

// A place among the frames of a batch. All zero is the start.
typedef struct dverg_cursor {
  size_t index;  // of an address; the size of the batch once all is read
  size_t frame;
} dverg_cursor;

// Copies frames from the cursor on, and advances it. `count` is below `capacity` only at the end.
// They come in the order asked, each address's innermost first. Data and unknown addresses have
// none.
DVERG_API dverg_error* dverg_locations_frames(const dverg_locations* locations,
                                              dverg_cursor* cursor, dverg_frame* frames,
                                              size_t frame_size, size_t capacity, size_t* count);

typedef struct dverg_location {
  // Set where DWARF names no function: for data, and for code without debug info.
  dverg_string symbol;
  uint64_t symbol_address;
  uint64_t symbol_size;
  uint64_t function_address;  // the entry of the outermost function, or 0
  size_t frame_count;
  size_t alias_count;
} dverg_location;

DVERG_API dverg_error* dverg_locations_get(const dverg_locations* locations, size_t index,
                                           dverg_location* location, size_t location_size);
// Another symbol that starts where the outermost function does, as folded functions do.
DVERG_API dverg_error* dverg_locations_alias(const dverg_locations* locations, size_t index,
                                             size_t alias, dverg_string* name);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
