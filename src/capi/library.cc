#include "dverg/dverg.h"
#include "dverg/version.h"

// The view is of a string literal.
const char* dverg_version() { return dverg::version().data(); }
