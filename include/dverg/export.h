/* What the shared library exports. All else is hidden. */
#pragma once

#define DVERG_API __attribute__((visibility("default")))
/* For the private parts of an exported class. */
#define DVERG_HIDDEN __attribute__((visibility("hidden")))
