#include "btf/kernel.h"

#include <algorithm>
#include <array>
#include <utility>

#include "btf/kernel_functions.h"
#include "btf/kernel_symbols.h"
#include "dwarf/annotations.h"
#include "dwarf/declarations.h"
#include "types/measure.h"

namespace dverg::btf {
namespace {

// The kernel's macros make thousands of these, which no program reads.
bool is_bookkeeping(std::string_view name) {
  constexpr std::array prefixes{"__UNIQUE_ID", "__tpstrtab_", "__exitcall_", "__gendwarfksyms_ptr_",
                                "__func_stack_frame_non_standard_"};
  return std::ranges::any_of(prefixes, [&](const char* one) { return name.starts_with(one); });
}

// A linker gives address 0 to the variables that it discards, which is also where the per-CPU ones
// start. So each must have its symbol.
void add_variable(const types::Imported& imported, std::size_t index, const KernelSymbols& symbols,
                  std::vector<Declaration>& declarations) {
  const types::Symbol& symbol = imported.graph.symbols[index];
  const std::string_view name = symbol.name.view();
  if (symbol.kind != types::Symbol::Kind::data || !symbol.address) return;
  const elf::Section* section = symbols.section_of_variable(name, *symbol.address);
  if (section == nullptr || is_bookkeeping(name)) return;
  const std::uint64_t offset = *symbol.address - section->address;
  const std::uint64_t size = size_of(imported.graph, symbol.type).value_or(0);
  if (size == 0 || size > UINT32_MAX || offset > UINT32_MAX - size) return;

  const types::Origin origin = imported.symbol_origins[index];
  const dwarf::Entry entry = origin.unit->entry_at(origin.offset);
  if (dwarf::inherited(entry, At::artificial)) return;
  Declaration variable{name,
                       symbol.type,
                       symbol.is_external ? Linkage::global : Linkage::static_,
                       section->name,
                       static_cast<std::uint32_t>(offset),
                       static_cast<std::uint32_t>(size)};
  const auto add_tags = [&](const dwarf::Entry& owner) {
    for_each_annotation(owner, owner.value(At::GNU_annotation), "btf_decl_tag",
                        [&](std::string_view text) { variable.tags.push_back({text}); });
  };
  add_tags(entry);
  // gcc puts them on the declaration, if there is one.
  if (const std::optional named = dwarf::inherited(entry, At::name); named && variable.tags.empty())
    add_tags(named->owner);
  declarations.push_back(std::move(variable));
}

elf::SymbolTable symbol_table_of(const module::Module& module) {
  if (module.debug() == nullptr) {
    throw Error(ErrorCode::missing_file, "it has no DWARF", {.file = module.binary().path()});
  }
  for (const elf::File* file : {&module.binary(), &module.debug()->elf()}) {
    if (const elf::Section* section = file->find_section(SHT_SYMTAB)) return {*file, *section};
  }
  throw Error(ErrorCode::missing_file, "it has no symbol table", {.file = module.binary().path()});
}

}  // namespace

Written write_for_kernel(const module::Module& module, const KernelBtfOptions& options) {
  const SharedFile base = options.base.empty() ? nullptr : open(options.base);
  const KernelSymbols symbols(symbol_table_of(module), options);
  types::Imported imported = types::import_dwarf(
      module,
      {.excluded_languages = options.excluded_languages,
       .has_symbol = [&](std::string_view name) { return symbols.function(name) != nullptr; }});

  std::vector<Declaration> declarations = choose_functions(module, imported, symbols, options);
  for (std::size_t index = 0; index < imported.graph.symbols.size(); ++index)
    module.warnings().guard([&] { add_variable(imported, index, symbols, declarations); });

  return write(imported.graph, declarations,
               {.enum64 = options.enum64,
                .floats = options.floats,
                .declaration_tags = options.declaration_tags,
                .type_tags = options.type_tags,
                .attributes = options.attributes,
                .base = base,
                .distill = options.distilled_base && base != nullptr,
                .threads = module.options().threads});
}

}  // namespace dverg::btf
