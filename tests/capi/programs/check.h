// Assertions for the C programs that tests/cli/test_c_api.py runs.
#pragma once

// NOLINTBEGIN(modernize-*): this is C.
#include <dverg/dverg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(truth) check(truth, #truth, "", __LINE__)
#define OK(call) expect(call, 0, 0, #call, __LINE__)
#define FAILS(call, code) expect(call, code, 0, #call, __LINE__)
#define INVALID(call) FAILS(call, DVERG_ERROR_INVALID_ARGUMENT)
#define REFUSED(call, refusal) expect(call, DVERG_ERROR_INVALID_ARGUMENT, refusal, #call, __LINE__)
// The arguments of "%.*s".
#define TEXT(string) (int)(string).size, (string).data

static inline void check(bool truth, const char* source, const char* detail, int line) {
  if (truth) return;
  fprintf(stderr, "line %d: %s: %s\n", line, source, detail);
  exit(1);
}

static inline void expect(dverg_error* error, uint32_t code, uint32_t refusal, const char* source,
                          int line) {
  const char* message = dverg_error_message(error);
  const bool has_message = *message != '\0';
  check(dverg_error_code(error) == code && dverg_error_refusal(error) == refusal &&
            has_message == (code != 0),
        source, message, line);
  dverg_error_free(error);
}

static inline bool is(dverg_string string, const char* expected) {
  return string.data && string.size == strlen(expected) &&
         memcmp(string.data, expected, string.size) == 0;
}
// NOLINTEND(modernize-*)
