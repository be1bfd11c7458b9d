// The C interface, in C99. Link with -ldverg. These rules hold for all of it:
//
// Errors: a function that returns `dverg_error*` returns NULL on success. Otherwise the caller
// frees the error, and each handle or array that it was to return is NULL. No pointer may be NULL
// unless its comment says so, or it points to an array of no items. Freeing NULL does nothing.
//
// Structs that grow: fields may be appended to each struct that is passed with its size, so pass
// `sizeof`. The library reads and writes only that much, and spaces arrays by it. Fields that it
// does not know are zeroed in results, and refused in arguments unless they are zero. Options that
// are all zero, or NULL, are the defaults.
//
// Text: arguments end in NUL, and are copied. Results are a `dverg_string`, which need not.
//
// Ownership: a handle keeps alive all that it was made from, so handles may be freed in any order.
// What is returned through `T**`, and is no handle, is freed with `dverg_free`. It stays valid
// until then, with all that it points to.
//
// Threads: each handle states its rule. None may be used while it is being freed.
#pragma once

#include "dverg/c/accesses.h"
#include "dverg/c/common.h"
#include "dverg/c/dictionary.h"
#include "dverg/c/index.h"
#include "dverg/c/layout.h"
#include "dverg/c/module.h"
#include "dverg/c/probes.h"
#include "dverg/c/symbolize.h"
#include "dverg/c/types.h"
#include "dverg/c/unwind.h"
