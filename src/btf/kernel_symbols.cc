#include "btf/kernel_symbols.h"

#include <algorithm>
#include <vector>

namespace dverg::btf {
namespace {

std::string_view before_suffix(std::string_view name) { return name.substr(0, name.find('.')); }

}  // namespace

KernelSymbols::KernelSymbols(const elf::SymbolTable& table, const KernelBtfOptions& options) {
  functions_.reserve(table.size() / 3);
  std::vector<elf::Symbol> ids;
  for (std::size_t i = 0; i < table.size(); ++i) {
    const elf::Symbol symbol = table[i];
    if (symbol.section == nullptr) continue;
    if (symbol.type == STT_FUNC) add_function(symbol, options.optimized_functions);
    if (symbol.type != STT_OBJECT || !symbol.section->is_loaded()) continue;
    const std::string_view section = symbol.section->name;
    if (section == ".BTF_ids") ids.push_back(symbol);
    if (options.all_variables || (options.per_cpu_variables && section == ".data..percpu")) {
      variables_.try_emplace({before_suffix(symbol.name), symbol.value}, symbol.section);
    }
  }
  mark_kfuncs(table.file(), ids);
}

void KernelSymbols::add_function(const elf::Symbol& symbol, bool with_clones) {
  const std::string_view whole = symbol.name;
  const std::string_view name = before_suffix(whole);
  const std::string_view suffix = whole.substr(name.size());
  // These are pieces of a function, and are not entered as it is.
  const bool is_piece = suffix.find(".cold") != std::string_view::npos ||
                        suffix.find(".part") != std::string_view::npos;
  if (is_piece || (!suffix.empty() && !with_clones)) return;

  const FunctionSymbols first{symbol.value, static_cast<std::uint32_t>(functions_.size())};
  FunctionSymbols& known = functions_.try_emplace(name, first).first->second;
  known.has_several_addresses |= known.address != symbol.value;
  if (suffix.empty() && !std::exchange(known.has_bare_name, true)) {
    known.address = symbol.value;
    known.is_global = symbol.binding != STB_LOCAL;
  }
}

// A set is a count and flags, then pairs of an id and flags. The set and each id have a symbol.
void KernelSymbols::mark_kfuncs(const elf::File& file, std::vector<elf::Symbol>& ids) {
  constexpr std::string_view set_prefix = "__BTF_ID__set8__";
  constexpr std::string_view function_prefix = "__BTF_ID__func__";
  constexpr std::uint32_t set_of_kfuncs = 1;
  const auto flags_of = [&](const elf::Symbol& symbol) -> std::uint32_t {
    const Bytes bytes = symbol.section->has_bytes() ? file.stored_bytes(*symbol.section) : Bytes();
    const std::uint64_t offset = symbol.value - symbol.section->address;
    if (offset > bytes.size() || bytes.size() - offset < 8) return 0;
    return load<std::uint32_t>(&bytes[offset + 4], file.order());
  };

  std::ranges::stable_sort(ids, {}, &elf::Symbol::value);
  const elf::Symbol* set = nullptr;
  for (const elf::Symbol& symbol : ids) {
    std::string_view name = symbol.name;
    if (name.starts_with(set_prefix))
      set = (flags_of(symbol) & set_of_kfuncs) != 0 ? &symbol : nullptr;
    if (set == nullptr || symbol.value - set->value >= set->size) continue;
    if (!name.starts_with(function_prefix)) continue;
    name.remove_prefix(function_prefix.size());
    const auto found = functions_.find(name.substr(0, name.rfind("__")));
    if (found == functions_.end()) continue;
    found->second.kfunc_flags = found->second.kfunc_flags.value_or(0) | flags_of(symbol);
  }
}

const FunctionSymbols* KernelSymbols::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

const elf::Section* KernelSymbols::section_of_variable(std::string_view name,
                                                       std::uint64_t address) const {
  const auto found = variables_.find(std::pair(name, address));
  return found == variables_.end() ? nullptr : found->second;
}

}  // namespace dverg::btf
