// Opens written files as modules, and spells their answers so that a test compares one string.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/debug_info.h"
#include "dverg/symbolizer.h"
#include "support/dwarf_assembler.h"

namespace dverg::test {

Module open_bytes(std::string_view bytes, const ModuleOptions& options = {});
Module module_of(const ElfWriter& elf);
Module module_of(const Dwarf& dwarf);
Module module_of(const UnitTree& unit, Target target = {});

// "inner a.h:3 < outer a.c:9". A frame without a name is "?", and one without a place ends there.
std::string spell(const Location& location);
std::string stack_at(const Module& module, std::uint64_t address,
                     const SymbolizeOptions& options = {});

// These borrow from the module.
Unit first_unit(const Module& module);
Entry entry_named(const Module& module, std::string_view name);

std::vector<std::string> names_of(const std::vector<Entry>& entries);
std::vector<std::string> warnings_of(const Module& module);

}  // namespace dverg::test
