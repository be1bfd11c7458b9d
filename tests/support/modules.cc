#include "support/modules.h"

#include <stdexcept>

#include "support/scratch_folder.h"

namespace dverg::test {

// The module maps the file, so its name is no longer needed.
Module open_bytes(std::string_view bytes, const ModuleOptions& options) {
  return Module::open(ScratchFolder().write("program", bytes), options);
}

Module module_of(const ElfWriter& elf) { return open_bytes(elf.bytes()); }
Module module_of(const Dwarf& dwarf) { return module_of(dwarf.link()); }
Module module_of(const UnitTree& unit, Target target) {
  return module_of(assemble({unit}, target));
}

std::string spell(const Location& location) {
  std::string text;
  for (const Frame& frame : location.frames) {
    text += frame.function.empty() ? "?" : frame.function;
    if (!frame.file.empty() || frame.line != 0) {
      text.append(" ").append(frame.file).append(":").append(std::to_string(frame.line));
    }
    if (frame.inlined) text += " < ";
  }
  return text;
}

std::string stack_at(const Module& module, std::uint64_t address, const SymbolizeOptions& options) {
  return spell(Symbolizer(module).symbolize(address, options)[0]);
}

Unit first_unit(const Module& module) { return DebugInfo(module).units().at(0); }

Entry entry_named(const Module& module, std::string_view name) {
  for (const Unit& unit : DebugInfo(module).units()) {
    const auto found = unit.root().find([&](const Entry& entry) { return entry.name() == name; });
    if (found) return *found;
  }
  throw std::invalid_argument("no entry is named " + std::string(name));
}

std::vector<std::string> names_of(const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.emplace_back(entry.name());
  return names;
}

std::vector<std::string> warnings_of(const Module& module) {
  std::vector<std::string> lines;
  for (const Error& warning : module.take_warnings()) lines.emplace_back(warning.what());
  return lines;
}

}  // namespace dverg::test
