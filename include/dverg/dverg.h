/* The C interface. */
#pragma once

#include "dverg/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* "MAJOR.MINOR.PATCH" */
DVERG_API const char* dverg_version(void);

#ifdef __cplusplus
}
#endif
