#include "dverg/types.h"

#include <algorithm>

#include "base/format.h"
#include "ctf/ctf.h"
#include "engine/type_source.h"
#include "types/dwarf_import.h"
#include "types/measure.h"
#include "types/merge.h"
#include "types/name_pattern.h"
#include "types/spelling.h"

namespace dverg {
namespace {

using engine::TypeSource;

Types from_dwarf(const Module& module, const TypeOptions& options) {
  const std::vector<types::NamePattern> patterns(options.only.begin(), options.only.end());
  types::ImportOptions how{.symbols = options.symbols};
  if (!patterns.empty()) {
    how.wanted = [&](std::string_view name) {
      return std::ranges::any_of(patterns,
                                 [&](const auto& pattern) { return pattern.matches(name); });
    };
  }
  types::Imported imported = types::import_dwarf(*module.state(), how);
  return Types(std::make_shared<const TypeSource>(
      TypeSource{module.path(), TypeFormat::dwarf, module, std::move(imported.graph),
                 std::move(imported.type_origins), std::move(imported.symbol_origins),
                 imported.damaged_units}));
}

Types from_ctf(const std::string& path, std::optional<Module> module,
               std::span<const ctf::Dictionary> dictionaries, const TypeOptions& options) {
  std::vector<const types::Graph*> graphs;
  for (const ctf::Dictionary& dictionary : dictionaries) graphs.push_back(dictionary.graph.get());
  TypeSource source{path, TypeFormat::ctf, std::move(module)};
  try {
    source.graph = types::merge(graphs).graph;
  } catch (const Error& error) {
    throw Error(error.code(), error.what(), {.file = path});
  }
  if (!options.symbols) source.graph.symbols.clear();
  return Types(std::make_shared<const TypeSource>(std::move(source)));
}

const elf::File* file_with_ctf(const module::Module& module) {
  if (module.binary().find_section(ctf::section_name) != nullptr) return &module.binary();
  const elf::File* debug = module.debug_file();
  return debug != nullptr && debug->find_section(ctf::section_name) != nullptr ? debug : nullptr;
}

}  // namespace

Types Types::open(const std::string& path, const TypeOptions& options,
                  const ModuleOptions& module_options) {
  const Pages file = Pages::of_file(path);
  if (!ctf::may_be_ctf(file.bytes())) return of(Module::open(path, module_options), options);
  if (options.format == TypeFormat::dwarf) {
    throw Error(ErrorCode::wrong_format, "it has no DWARF, as it is not an ELF file",
                {.file = path});
  }
  const Region bytes({.file = path}, file.bytes(), std::endian::little);
  return from_ctf(path, std::nullopt, ctf::read(bytes), options);
}

Types Types::of(const Module& module, const TypeOptions& options) {
  const module::Module& state = *module.state();
  if (options.format ? options.format == TypeFormat::dwarf : state.debug() != nullptr) {
    return from_dwarf(module, options);
  }
  const elf::File* file = file_with_ctf(state);
  if (file == nullptr) {
    throw Error(ErrorCode::missing_file,
                options.format ? "it has no CTF" : "it has no DWARF or CTF",
                {.file = module.path()});
  }
  return from_ctf(module.path(), module, ctf::read(*file), options);
}

const std::string& Types::path() const { return state_->path; }
TypeFormat Types::format() const { return state_->format; }
TypeId Types::count() const { return static_cast<TypeId>(state_->graph.nodes.size() - 1); }

TypeSummary Types::summary(TypeId id) const {
  if (id == no_type || id > count()) {
    throw Error(ErrorCode::invalid_argument, dverg::format("there is no type {}", id));
  }
  const types::Graph& graph = state_->graph;
  return {graph[id].kind, graph[id].name.view(), types::spell(graph, id),
          types::size_of(graph, id)};
}

std::vector<Error> Types::take_warnings() const {
  if (!state_->module) return {};
  std::vector<Error> warnings = state_->module->take_warnings();
  if (format() != TypeFormat::dwarf) {  // so it does not matter that none was found
    std::erase_if(warnings, [](const Error& one) { return one.code() == ErrorCode::missing_file; });
  }
  return warnings;
}

}  // namespace dverg
