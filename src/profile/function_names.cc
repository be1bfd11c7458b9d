#include "profile/function_names.h"

#include "base/format.h"
#include "profile/spelling.h"

namespace dverg::profile {

FunctionNames::FunctionNames(const PlaceTable& places) {
  HashMap<Name, std::pair<std::string_view, std::uint32_t>> declarations;
  for (std::uint32_t id = 0; id < places.size(); ++id) {
    for (const Frame& frame : places[id].location.frames) {
      if (frame.declaration_line == 0) continue;
      const Name name(frame.function, base_name(places[id].module));
      // Units reach one header by different paths.
      const std::pair declaration(base_name(frame.declaration_file), frame.declaration_line);
      if (declarations.try_emplace(name, declaration).first->second != declaration)
        shared_.insert(name);
    }
  }
}

std::string FunctionNames::of(const CodePlace& place, const Frame& frame) const {
  if (frame.function.empty()) return unnamed_function(place);
  if (frame.declaration_line == 0 || !shared_.contains({frame.function, base_name(place.module)}))
    return std::string(frame.function);
  return format("{} ({}:{})", frame.function, base_name(frame.declaration_file),
                frame.declaration_line);
}

bool is_program(std::string_view module_name) {
  return !module_name.empty() && !module_name.starts_with('[') && !module_name.ends_with(".ko") &&
         module_name.find(".so") == std::string_view::npos;
}

}  // namespace dverg::profile
