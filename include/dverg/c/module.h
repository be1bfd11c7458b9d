// Modules, and a cache of them, in the C interface. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/common.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// One ELF file together with its debug files. Threads: any, at any time.
typedef struct dverg_module dverg_module;

enum dverg_module_flag {
  // Ask the servers in DEBUGINFOD_URLS for what is not on disk. Nothing else uses the network.
  DVERG_MODULE_DEBUGINFOD = 1,
  DVERG_MODULE_NO_INDEX = 2,  // do not answer from an index that was written
};

// Source paths that start with `from` start with `to` instead.
typedef struct dverg_prefix {
  const char* from;
  const char* to;
} dverg_prefix;

// Each pointer may be NULL.
typedef struct dverg_module_options {
  const char* debug_file;         // used in place of any search
  const char* sysroot;            // the root of another machine's files
  const char* const* debug_dirs;  // searched before /usr/lib/debug
  size_t debug_dir_count;
  const dverg_prefix* prefix_map;  // the last match wins
  size_t prefix_count;
  uint32_t threads;  // the most that one call may use
  uint32_t flags;    // of `dverg_module_flag`
} dverg_module_options;

// Reads only headers; all else is read when first needed. A file without debug info opens, with a
// warning.
DVERG_API dverg_error* dverg_module_open(const char* path, const dverg_module_options* options,
                                         size_t options_size, dverg_module** module);
DVERG_API void dverg_module_free(dverg_module* module);
// Whether two handles stand for one module. False if either is NULL.
DVERG_API bool dverg_module_same(const dverg_module* one, const dverg_module* other);

typedef struct dverg_module_info {
  dverg_string path;
  dverg_string build_id;      // lower-case hex; empty if there is none
  dverg_string machine;       // "x86-64", "aarch64", "i386", ...
  dverg_string kind;          // "executable", "shared object", "relocatable" or "core"
  dverg_string dwarf_file;    // the file whose DWARF is used; empty if there is none
  dverg_string symbols_file;  // the same for the symbol table
  uint64_t memory_use;        // the bytes that its tables and inflated sections take now
  uint32_t address_size;      // in bytes
  bool big_endian;
} dverg_module_info;

DVERG_API dverg_error* dverg_module_describe(const dverg_module* module, dverg_module_info** info,
                                             size_t info_size);

// The address at which the byte at this offset of the file is loaded, or DVERG_NONE.
DVERG_API dverg_error* dverg_module_address_of_offset(const dverg_module* module, uint64_t offset,
                                                      uint64_t* address);

typedef struct dverg_symbol {
  dverg_string name;  // as stored, so mangled
  uint64_t address;
  uint64_t size;
  bool is_code;
} dverg_symbol;

// Lowest first. The name may be mangled, demangled, or demangled without its parameters.
DVERG_API dverg_error* dverg_module_symbols_named(const dverg_module* module, const char* name,
                                                  dverg_symbol** symbols, size_t symbol_size,
                                                  size_t* count);

// Damage found and files missed since the last call, each once.
DVERG_API dverg_error* dverg_module_take_warnings(const dverg_module* module,
                                                  dverg_warning** warnings, size_t warning_size,
                                                  size_t* count);

// Opens each file once, and keeps modules within a budget of memory. A module is pinned, and never
// evicted, while a handle to it or anything made from one lives. Threads: any, at any time.
typedef struct dverg_cache dverg_cache;

// The budget starts at 512 MiB.
DVERG_API dverg_error* dverg_cache_new(const dverg_module_options* options, size_t options_size,
                                       dverg_cache** cache);
DVERG_API void dverg_cache_free(dverg_cache* cache);

// The file that the path leads to now. Unless `build_id`, in hex, is NULL, a file with another is
// DVERG_ERROR_MISMATCH. The caller frees the handle.
DVERG_API dverg_error* dverg_cache_open(const dverg_cache* cache, const char* path,
                                        const char* build_id, dverg_module** module);
// Now, and whenever the last pin of a module goes, those used longest ago are evicted to meet it.
DVERG_API dverg_error* dverg_cache_set_memory_budget(const dverg_cache* cache, size_t bytes);

typedef struct dverg_cache_usage {
  uint64_t modules;
  uint64_t bytes;
  uint64_t pinned_modules;
  uint64_t pinned_bytes;
  uint64_t hits;
  uint64_t misses;
  uint64_t evictions;
} dverg_cache_usage;

DVERG_API dverg_error* dverg_cache_get_usage(const dverg_cache* cache, dverg_cache_usage* usage,
                                             size_t usage_size);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
