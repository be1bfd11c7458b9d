#include "dverg/type_conversion.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/output_file.h"
#include "btf/btf.h"
#include "ctf/link.h"
#include "elf/section_writer.h"
#include "engine/type_source.h"
#include "module/module.h"
#include "types/c_header.h"
#include "types/measure.h"
#include "types/merge.h"

namespace dverg {
namespace {

void require_some(std::span<const Types> inputs) {
  if (inputs.empty()) throw Error(ErrorCode::invalid_argument, "there are no types to convert");
}

void count_damage(std::span<const Types> inputs, ConvertedTypes& result) {
  std::uint64_t count = 0;
  for (const Types& input : inputs) count += input.state().damaged_units;
  if (count != 0)
    result.lowered.push_back({"units were damaged or missing, and lost types", count});
}

ConvertedTypes header_of(std::span<const Types> inputs, const types::Graph& graph) {
  types::CHeader header = types::write_c_header(graph);
  ConvertedTypes result{.bytes = std::move(header.text), .types = graph.nodes.size() - 1};
  for (const auto& [what, count] : header.lowered)
    result.lowered.push_back({std::string(what), count});
  count_damage(inputs, result);
  return result;
}

std::vector<btf::Declaration> declarations_of(const types::Graph& graph) {
  std::vector<btf::Declaration> all;
  all.reserve(graph.symbols.size());
  for (const types::Symbol& symbol : graph.symbols) {
    // A function may have been declared through a typedef.
    const bool is_function = symbol.kind == types::Symbol::Kind::function;
    all.push_back({symbol.name.view(),
                   is_function ? types::resolve(graph, symbol.type) : symbol.type,
                   symbol.is_external ? btf::Linkage::global : btf::Linkage::static_});
  }
  return all;
}

// The linker gives the address 0 to what it discarded, and a kernel has real variables there.
std::set<std::string_view> names_at_zero(const module::Module& module) {
  std::set<std::string_view> names;
  const elf::File* file = module.symbols_file();
  if (const elf::Section* section = file != nullptr ? file->find_section(SHT_SYMTAB) : nullptr) {
    const elf::SymbolTable table(*file, *section);
    for (std::size_t index = 0; index < table.size(); ++index) {
      const elf::Symbol symbol = table[index];
      if (symbol.value == 0 && symbol.section != nullptr) names.insert(symbol.name);
    }
  }
  return names;
}

void place_variables(const engine::TypeSource& source, std::span<btf::Declaration> declarations) {
  if (source.format != TypeFormat::dwarf || !source.module) return;
  std::vector<const elf::Section*> loaded;
  for (const elf::Section& section : source.module->state()->debug()->elf().sections()) {
    if (section.is_loaded() && (section.flags & SHF_TLS) == 0 && section.size != 0)
      loaded.push_back(&section);
  }
  std::ranges::stable_sort(loaded, {}, &elf::Section::address);
  const std::set at_zero = names_at_zero(*source.module->state());
  for (auto next = declarations.begin(); const types::Symbol& symbol : source.graph.symbols) {
    btf::Declaration& variable = *next++;
    if (symbol.kind == types::Symbol::Kind::function || !symbol.address) continue;
    if (symbol.address == 0 && !source.module->state()->binary().is_relocatable() &&
        !at_zero.contains(variable.name))
      continue;
    const auto after =
        std::ranges::upper_bound(loaded, *symbol.address, {}, &elf::Section::address);
    if (after == loaded.begin() || !after[-1]->holds(*symbol.address)) continue;
    const std::uint64_t offset = *symbol.address - after[-1]->address;
    const std::uint64_t size = types::size_of(source.graph, symbol.type).value_or(0);
    variable.section = after[-1]->name;
    if ((offset | size) > std::numeric_limits<std::uint32_t>::max()) continue;
    variable.offset = static_cast<std::uint32_t>(offset);
    variable.size = static_cast<std::uint32_t>(size);
  }
}

types::Graph merge_all(std::span<const Types> inputs) {
  std::vector<const types::Graph*> graphs;
  for (const Types& input : inputs) graphs.push_back(&input.state().graph);
  return types::merge(graphs).graph;
}

btf::Written write_btf(std::span<const Types> inputs, const btf::WriteOptions& how) {
  if (inputs.size() > 1) {
    const types::Graph graph = merge_all(inputs);
    std::vector<btf::Declaration> declarations = declarations_of(graph);
    for (auto first = declarations.begin(); const Types& input : inputs) {
      for (auto merged = first; const btf::Declaration& own : input.state().declarations) {
        merged->linkage = own.linkage;
        merged++->tags = own.tags;
      }
      first += std::ssize(input.state().graph.symbols);
    }
    return btf::write(graph, declarations, how);
  }
  const engine::TypeSource& source = inputs.front().state();
  if (source.format == TypeFormat::btf) return btf::write(source.graph, source.declarations, how);
  std::vector<btf::Declaration> declarations = declarations_of(source.graph);
  place_variables(source, declarations);
  return btf::write(source.graph, declarations, how);
}

}  // namespace

ConvertedTypes convert_to_ctf(std::span<const Types> inputs, const CtfConversionOptions& options) {
  require_some(inputs);
  std::vector<ctf::LinkInput> named;
  for (const Types& input : inputs) named.push_back({input.path(), &input.state().graph});
  types::LoweringReport report;
  const std::vector<ctf::Dictionary> dictionaries = ctf::link(named, report);

  const types::Graph& parent = *dictionaries.front().graph;
  const ctf::WriteOptions how{options.order.value_or(parent.model.order), options.compress_from,
                              options.gzip, options.threads};
  ConvertedTypes result{.bytes = dictionaries.size() == 1 ? ctf::write(parent, how)
                                                          : write_archive(dictionaries, how),
                        .dictionaries = dictionaries.size()};
  for (const ctf::Dictionary& dictionary : dictionaries) {
    result.types += dictionary.graph->nodes.size() - 1;
    result.symbols += dictionary.graph->symbols.size();
  }
  for (const auto& [what, count] : report) result.lowered.push_back({std::string(what), count});
  count_damage(inputs, result);
  return result;
}

ConvertedTypes convert_to_btf(std::span<const Types> inputs, const BtfConversionOptions& options) {
  require_some(inputs);
  btf::Written written = write_btf(
      inputs,
      {.order = options.order, .base = options.base.empty() ? nullptr : btf::open(options.base)});
  ConvertedTypes result{.bytes = std::move(written.bytes),
                        .types = written.records - written.declarations,
                        .symbols = written.declarations};
  for (const auto& [what, count] : written.lowered)
    result.lowered.push_back({std::string(what), count});
  count_damage(inputs, result);
  return result;
}

ConvertedTypes convert_to_c(std::span<const Types> inputs) {
  require_some(inputs);
  if (inputs.size() == 1) return header_of(inputs, inputs.front().state().graph);
  return header_of(inputs, merge_all(inputs));
}

void embed_ctf(const std::string& path, std::string_view ctf) {
  OutputFile file(path);
  embed_ctf(path, ctf, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

void embed_ctf(const std::string& path, std::string_view ctf,
               const std::function<void(std::string_view)>& write) {
  elf::copy_with_section(elf::File(path), ctf::section_name, ctf, write);
}

void embed_btf(const std::string& path, std::string_view btf) {
  OutputFile file(path);
  embed_btf(path, btf, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

void embed_btf(const std::string& path, std::string_view btf,
               const std::function<void(std::string_view)>& write) {
  const elf::File file(path);
  if (file.find_section(btf::base_section_name) != nullptr) {
    throw Error(ErrorCode::mismatch,
                "its section .BTF.base would not fit the new BTF; remove it first", {.file = path});
  }
  elf::copy_with_section(file, btf::section_name, btf, write);
}

}  // namespace dverg
