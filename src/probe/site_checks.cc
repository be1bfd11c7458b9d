#include "probe/site_checks.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/format.h"
#include "base/near_names.h"
#include "dwarf/declarations.h"
#include "module/function_flow.h"
#include "probe/instances.h"
#include "probe/target.h"

namespace dverg::probe {
namespace {

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

// The functions whose addresses a resolver takes.
std::vector<std::string> implementations(const module::Module& module, std::uint64_t resolver) {
  const std::optional<code::FlowGraph> graph = module.flow().at(resolver);
  if (!graph) return {};
  std::set<std::string> names;
  for (const code::Instruction& instruction : graph->instructions()) {
    std::uint64_t address = 0;
    if (instruction.memory[0].is_relative) {
      address = static_cast<std::uint64_t>(instruction.memory[0].displacement);
    } else if (instruction.flow == code::Flow::next) {
      address = instruction.target();
    }
    const std::string_view name =
        module.code().holds(address) ? symbol_starting_at(module, address) : "";
    if (!name.empty()) names.emplace(name);
  }
  return {names.begin(), names.end()};
}

bool changes_nothing(const code::FlowGraph& graph, const code::Instruction& instruction) {
  return graph.decoder().describes_data && instruction.written == 0 &&
         std::ranges::none_of(instruction.accesses(),
                              [](const code::MemoryOperand& one) { return one.is_written; });
}

void check_symbols_at(const module::Module& module, const Spec& spec, const Site& site,
                      std::span<const elf::Symbol> indirect) {
  const Word& typed = spec.point.function;
  std::string_view own = site.point ? dwarf::bare_name(site.point->instance) : "";
  own = own.substr(0, own.find('<'));
  for (const module::Symbol& symbol : module.symbols().at(site.address)) {
    if (symbol.address != site.address || !symbol.is_code) continue;
    const std::string_view name = module.names().demangled(symbol.name);
    const std::string_view stored = without_version(symbol.name);
    if (is_among(indirect, symbol)) {
      if (without_version(typed.text) != stored && typed.text != name.substr(0, name.find('(')))
        continue;
      spec.fail(typed, format("'{}' is an IFUNC: its symbol is only the resolver, which picks an "
                              "implementation when the file is loaded{}",
                              typed.text, suggestion(implementations(module, site.address))));
    }
    const std::string_view stem = stored.substr(std::strspn(symbol.name, "_"));
    // A constructor's variants, and aliases such as malloc and __libc_malloc, are one function.
    const auto holds = [](std::string_view text, std::string_view part) {
      return text.find(part) != std::string_view::npos;
    };
    if (site.point && !holds(name, own) && !holds(own, stem) &&
        !(holds(name, typed.text) && holds(own, typed.text)) &&
        dwarf::read_names(site.point->instance).linkage != stored) {
      module.warnings().add(Error(
          ErrorCode::unsupported,
          format("'{}' shares its code with '{}': calls of both will hit", name, site.function)));
    }
  }
}

}  // namespace

void require_instruction(const module::Module& module, const Spec& spec, std::uint64_t entry,
                         std::uint64_t offset) {
  const std::optional<code::FlowGraph> graph = module.flow().at(entry);
  if (!graph || graph->index_of(entry + offset)) return;
  const std::span instructions = graph->instructions();
  const auto next =
      std::ranges::upper_bound(instructions, entry + offset, {}, &code::Instruction::address);
  const Word& function = spec.point.function;
  std::vector<std::string> nearest;
  if (next != instructions.begin()) {
    const code::Instruction& holder = *std::prev(next);
    nearest.push_back(format("{}+{}", function.text, holder.address - entry));
    if (next != instructions.end() && next->address == holder.end())
      nearest.push_back(format("{}+{}", function.text, next->address - entry));
  }
  spec.fail(function, format("offset {} lies inside an instruction, which a probe would damage{}",
                             offset, suggestion(nearest)));
}

std::vector<elf::Symbol> indirect_functions(const module::Module& module) {
  std::vector<elf::Symbol> found;
  const elf::File* file = module.symbols_file();
  if (file == nullptr) return found;
  const elf::Section* section = file->find_section(SHT_SYMTAB);
  if (section == nullptr) section = file->find_section(SHT_DYNSYM);
  if (section == nullptr) return found;
  const elf::SymbolTable table(*file, *section);
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (table[index].type == STT_GNU_IFUNC) found.push_back(table[index]);
  }
  return found;
}

bool is_among(std::span<const elf::Symbol> symbols, const module::Symbol& symbol) {
  return std::ranges::any_of(symbols, [&](const elf::Symbol& one) {
    return one.value == symbol.address && without_version(one.name) == without_version(symbol.name);
  });
}

void check_entries(const module::Module& module, const Spec& spec, std::span<const Site> sites) {
  if (std::ranges::none_of(sites, &Site::is_function_entry)) return;
  const std::vector<elf::Symbol> indirect = indirect_functions(module);
  for (const Site& site : sites) {
    if (site.is_function_entry) check_symbols_at(module, spec, site, indirect);
  }
}

void warn_of_miscounts(const module::Module& module, const Spec& spec,
                       std::span<const Site> sites) {
  std::map<Miscount, std::vector<std::uint64_t>> kinds;
  for (const Site& site : sites) {
    if (site.miscount != Miscount::none) kinds[site.miscount].push_back(site.address);
  }
  for (const auto& [kind, addresses] : kinds) {
    const std::string others =
        addresses.size() == 1 ? "" : format(", like {} more,", addresses.size() - 1);
    module.warnings().add(Error(ErrorCode::unsupported,
                                format("{}: the site at {:#x}{} {}",
                                       std::string_view(spec.text).substr(0, spec.text.find(' ')),
                                       addresses.front(), others, describe(kind))));
  }
}

void step_aside(const Target& target, Site& site, bool reads) {
  if (target.obstacle_at(site.address).empty()) return;
  const std::optional<code::FlowGraph> graph = target.module().flow().at(site.address);
  const std::optional<std::uint32_t> own = graph ? graph->index_of(site.address) : std::nullopt;
  if (!own) return;
  const code::Block& block = graph->blocks()[graph->block_of(*own)];
  const std::span instructions = graph->instructions();
  const auto may_cross = [&](std::uint32_t index) {
    return instructions[index].flow == code::Flow::next &&
           (!reads || changes_nothing(*graph, instructions[index]));
  };
  const auto take = [&](std::uint32_t index) {
    if (!target.obstacle_at(instructions[index].address).empty()) return false;
    site.address = instructions[index].address;
    return true;
  };
  for (std::uint32_t index = *own; index > block.first && may_cross(index - 1); --index) {
    if (take(index - 1)) return;
  }
  for (std::uint32_t index = *own; index + 1 < block.end && may_cross(index); ++index) {
    if (take(index + 1)) return;
  }
}

}  // namespace dverg::probe
