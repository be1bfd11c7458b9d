#include "dverg/types.h"

#include <algorithm>

#include "engine/type_source.h"
#include "types/dwarf_import.h"
#include "types/name_pattern.h"

namespace dverg {

Types Types::open(const std::string& path, const TypeOptions& options,
                  const ModuleOptions& module_options) {
  return of(Module::open(path, module_options), options);
}

Types Types::of(const Module& module, const TypeOptions& options) {
  const std::vector<types::NamePattern> patterns(options.only.begin(), options.only.end());
  types::ImportOptions how{.symbols = options.symbols};
  if (!patterns.empty()) {
    how.wanted = [&](std::string_view name) {
      return std::ranges::any_of(patterns,
                                 [&](const auto& pattern) { return pattern.matches(name); });
    };
  }
  types::Imported imported = types::import_dwarf(*module.state(), how);
  return Types(std::make_shared<const engine::TypeSource>(
      engine::TypeSource{module.path(), TypeFormat::dwarf, module, std::move(imported.graph),
                         std::move(imported.type_origins), std::move(imported.symbol_origins)}));
}

const std::string& Types::path() const { return state_->path; }
TypeFormat Types::format() const { return state_->format; }

std::vector<Error> Types::take_warnings() const {
  return state_->module ? state_->module->take_warnings() : std::vector<Error>();
}

}  // namespace dverg
