// Text, errors, results and threads in the C interface. dverg/dverg.h has the rules.
#pragma once

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dverg/export.h"

#ifdef __cplusplus
#define DVERG_C_BEGIN extern "C" {
#define DVERG_C_END }
#else
#define DVERG_C_BEGIN
#define DVERG_C_END
#endif

// In place of a 64-bit size or offset that is not known, or not stated.
#define DVERG_NONE UINT64_MAX

DVERG_C_BEGIN

// Bytes as the file has them: perhaps not UTF-8, and perhaps with no NUL after them. `data` is
// never NULL. Print one with printf("%.*s", (int)text.size, text.data).
typedef struct dverg_string {
  const char* data;
  size_t size;
} dverg_string;

// The library's "MAJOR.MINOR.PATCH". It is static, and ends in NUL.
DVERG_API const char* dverg_version(void);

// Frees an array or a struct that the library returned. It may be called from any thread.
DVERG_API void dverg_free(void* result);

// The most threads over which one call spreads its work, the caller's included, whatever its
// options ask for. 0, the default, sets no limit. The library keeps no threads between calls. Both
// may be called from any thread at any time.
DVERG_API void dverg_set_thread_limit(uint32_t threads);
DVERG_API uint32_t dverg_thread_limit(void);

// Whether the files that are opened from then on are copied into memory. By default they are
// mapped, which is quicker, but raises SIGBUS if one is cut short while it is in use. Both may be
// called from any thread at any time.
DVERG_API void dverg_set_copies_files(bool copies);
DVERG_API bool dverg_copies_files(void);

// Threads: any.
typedef struct dverg_error dverg_error;

// The numbers of this and all other enums are stable. Results may gain new ones.
enum dverg_code {
  DVERG_ERROR_IO = 1,            // the system refused to open, read or write a file
  DVERG_ERROR_WRONG_FORMAT,      // not the kind of file that was asked for
  DVERG_ERROR_TRUNCATED,         // the data ends before it should
  DVERG_ERROR_MALFORMED,         // the data contradicts its format
  DVERG_ERROR_UNSUPPORTED,       // valid, but not implemented
  DVERG_ERROR_LIMIT,             // past one of the limits on input
  DVERG_ERROR_MISMATCH,          // a file belongs to another build
  DVERG_ERROR_MISSING_FILE,      // a file was not found
  DVERG_ERROR_NOT_FOUND,         // the function, type or variable asked for does not exist
  DVERG_ERROR_INVALID_ARGUMENT,  // the caller's request makes no sense
  DVERG_ERROR_NO_MEMORY = 256,
  DVERG_ERROR_INTERNAL,  // a fault of the library, or an exception from a callback
};

// These take NULL, for which they give 0 and "".
DVERG_API uint32_t dverg_error_code(const dverg_error* error);
// "file: section+0xoffset: cause". It ends in NUL, and is valid while the error is.
DVERG_API const char* dverg_error_message(const dverg_error* error);
// A `dverg_refusal` if a dictionary refused the call, and otherwise 0.
DVERG_API uint32_t dverg_error_refusal(const dverg_error* error);
DVERG_API void dverg_error_free(dverg_error* error);

// Damage that did not stop the work.
typedef struct dverg_warning {
  dverg_string message;
  uint32_t code;  // a `dverg_code`
} dverg_warning;

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
