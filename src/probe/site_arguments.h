// What a spec's arguments come to at one site.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probe/argument.h"
#include "probe/fetch.h"
#include "types/type_importer.h"

namespace dverg::probe {

struct SiteArgument {
  std::size_t index = 0;  // of the argument that it comes from
  std::string label{};    // for messages: the expression, or the variable's name
  std::string name{};     // one that the kernel takes, and unique at the site
  std::optional<Fetch> fetch{};
  std::string refusal{};  // why there is no fetch
  // The expression makes no sense here. It may at another site, such as that of an overload.
  std::optional<variables::PathError> mistake{};
};

// $params and $vars give one for each variable. Throws `Error` if a raw argument is malformed.
std::vector<SiteArgument> resolve_arguments(const Target& target, types::TypeImporter& types,
                                            const Site& site, const Spec& spec,
                                            std::span<const Argument> arguments);

}  // namespace dverg::probe
