#include "base/format.h"
#include "dverg/dwarf_constants.h"

namespace dverg {
namespace {

std::string without_keyword_mark(std::string_view name) {
  if (name.ends_with('_')) name.remove_suffix(1);
  return std::string(name);
}

}  // namespace

#define DVERG_CASE(name, value) \
  case value:                   \
    return without_keyword_mark(#name);
#define DVERG_NAME_FUNCTION(Type, parameter, list)                \
  std::string name(Type parameter) {                              \
    switch (static_cast<unsigned>(parameter)) {                   \
      list(DVERG_CASE);                                           \
      default:                                                    \
        return format("{:#x}", static_cast<unsigned>(parameter)); \
    }                                                             \
  }

DVERG_NAME_FUNCTION(Tag, tag, DVERG_DWARF_TAGS)
DVERG_NAME_FUNCTION(At, attribute, DVERG_DWARF_ATTRIBUTES)
DVERG_NAME_FUNCTION(Form, form, DVERG_DWARF_FORMS)
DVERG_NAME_FUNCTION(Language, language, DVERG_DWARF_LANGUAGES)
DVERG_NAME_FUNCTION(UnitType, type, DVERG_DWARF_UNIT_TYPES)

}  // namespace dverg
