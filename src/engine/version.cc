#include "dverg/version.h"

namespace dverg {

std::string_view version() { return DVERG_VERSION; }

}  // namespace dverg
