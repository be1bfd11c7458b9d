#pragma once

#include "probe/argument.h"
#include "probe/fetch.h"

namespace dverg::probe {

// Checks an argument in the kernel's own language, so that a mistake shows here and not as EINVAL.
// Throws `Error` that points at it, or `Refusal` if it is wrong only at this site.
Fetch raw_fetch(const Target& target, const Site& site, const Spec& spec, const Argument& argument);

}  // namespace dverg::probe
