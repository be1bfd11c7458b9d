#include "dverg/types.h"

#include <algorithm>
#include <array>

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
    // Symbols come from all units.
    if (!options.symbols) {
      for (const types::NamePattern& pattern : patterns) how.stems.emplace_back(pattern.stem());
    }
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

types::Graph merge_from(const std::string& path, std::span<const types::Graph* const> graphs) {
  try {
    return types::merge(graphs).graph;
  } catch (const Error& error) {
    throw Error(error.code(), error.what(), {.file = path});
  }
}

std::string_view word_for(TypeFormat format) {
  return std::array{"DWARF", "CTF", "BTF"}.at(static_cast<std::size_t>(format));
}

Types from_ctf(const std::string& path, std::optional<Module> module,
               std::span<const ctf::Dictionary> dictionaries, const TypeOptions& options) {
  std::vector<const types::Graph*> graphs;
  for (const ctf::Dictionary& dictionary : dictionaries) graphs.push_back(dictionary.graph.get());
  TypeSource source{path, TypeFormat::ctf, std::move(module)};
  source.graph = merge_from(path, graphs);
  if (!options.symbols) source.graph.symbols.clear();
  return Types(std::make_shared<const TypeSource>(std::move(source)));
}

btf::SharedFile base_of(const TypeOptions& options) {
  return options.base.empty() ? nullptr : btf::open(options.base);
}

Types from_btf(const std::string& path, std::optional<Module> module, const btf::File& file,
               const TypeOptions& options) {
  btf::Contents contents = btf::read(file, options.symbols);
  TypeSource source{path, TypeFormat::btf, std::move(module)};
  source.graph = merge_from(path, std::array{&std::as_const(contents.graph)});
  const auto keep = [&](std::string_view& text) { text = source.graph.names->intern(text).view(); };
  source.declarations = std::move(contents.declarations);
  for (auto symbol = source.graph.symbols.begin(); auto& declaration : source.declarations) {
    declaration.name = symbol->name.view();
    declaration.type = symbol++->type;
    keep(declaration.section);
    for (btf::Tag& tag : declaration.tags) keep(tag.text);
  }
  return Types(std::make_shared<const TypeSource>(std::move(source)));
}

const elf::File* file_with(std::string_view section, const module::Module& module) {
  if (module.binary().find_section(section) != nullptr) return &module.binary();
  const elf::File* debug = module.debug_file();
  return debug != nullptr && debug->find_section(section) != nullptr ? debug : nullptr;
}

}  // namespace

Types Types::open(const std::string& path, const TypeOptions& options,
                  const ModuleOptions& module_options) {
  Pages file = btf::load_file(path);
  const bool is_btf = btf::may_be_btf(file.bytes());
  if (!is_btf && !ctf::may_be_ctf(file.bytes())) {
    file = Pages();  // it may be a copy, and the module makes its own
    return of(Module::open(path, module_options), options);
  }
  if (options.format && options.format != (is_btf ? TypeFormat::btf : TypeFormat::ctf)) {
    throw Error(ErrorCode::wrong_format,
                dverg::format("it has no {}, as it is not an ELF file", word_for(*options.format)),
                {.file = path});
  }
  if (is_btf)
    return from_btf(path, std::nullopt, *btf::open(path, std::move(file), base_of(options)),
                    options);
  const Region bytes({.file = path}, file.bytes(), std::endian::little);
  return from_ctf(path, std::nullopt, ctf::read(bytes), options);
}

Types Types::of(const Module& module, const TypeOptions& options) {
  const module::Module& state = *module.state();
  if (options.format ? options.format == TypeFormat::dwarf : state.debug() != nullptr) {
    return from_dwarf(module, options);
  }
  if (const elf::File* file = file_with(ctf::section_name, state);
      file != nullptr && options.format != TypeFormat::btf)
    return from_ctf(module.path(), module, ctf::read(*file), options);
  if (const elf::File* file = file_with(btf::section_name, state);
      file != nullptr && options.format != TypeFormat::ctf)
    return from_btf(module.path(), module, *btf::open(*file, base_of(options)), options);
  throw Error(ErrorCode::missing_file,
              dverg::format("it has no {}",
                            options.format ? word_for(*options.format) : "DWARF, CTF or BTF"),
              {.file = module.path()});
}

const std::string& Types::path() const { return state_->path; }
TypeFormat Types::format() const { return state_->format; }
std::uint64_t Types::damaged_units() const { return state_->damaged_units; }
TypeId Types::count() const { return static_cast<TypeId>(state_->graph.nodes.size() - 1); }

TypeSummary Types::summary(TypeId id) const {
  if (id == no_type || id > count()) {
    throw Error(ErrorCode::invalid_argument, dverg::format("there is no type {}", id));
  }
  const types::Graph& graph = state_->graph;
  return {graph[id].kind, graph[id].name.view(), types::spell(graph, id),
          types::size_by_itself(graph, id)};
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
