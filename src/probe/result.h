#pragma once

#include "probe/target.h"
#include "variables/object.h"

namespace dverg::probe {

// What the site's function has just returned, and where the ABI leaves it. Its type is `no_type` if
// no debug info covers the function.
variables::Object find_result(const Target& target, types::TypeImporter& types, const Site& site);

}  // namespace dverg::probe
