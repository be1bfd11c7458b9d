#include "dverg/debug_info.h"

#include "base/parallel.h"
#include "dwarf/declarations.h"
#include "dwarf/function_index.h"
#include "dwarf/languages.h"
#include "dwarf/line_program.h"
#include "module/module.h"
#include "symbolize/resolver.h"

namespace dverg {

std::uint64_t Unit::offset() const { return unit_->header().offset; }
std::uint64_t Unit::size() const { return unit_->bytes().size(); }
unsigned Unit::version() const { return unit_->encoding().version; }
unsigned Unit::address_size() const { return unit_->encoding().address_size; }
bool Unit::is_dwarf64() const { return unit_->encoding().offset_size == 8; }

UnitType Unit::type() const {
  // Before DWARF 5 the header does not say.
  if (unit_->header().type != UnitType::compile) return unit_->header().type;
  if (unit_->root().tag() == Tag::partial_unit) return UnitType::partial;
  if (!unit_->split_id()) return UnitType::compile;
  return unit_->file().sections().is_split() ? UnitType::split_compile : UnitType::skeleton;
}

Entry Unit::root() const { return {module_, unit_->full().root()}; }
std::string_view Unit::name() const { return unit_->full().name(); }
std::string_view Unit::directory() const { return unit_->full().directory(); }
std::string_view Unit::producer() const { return unit_->full().producer(); }
std::optional<Language> Unit::language() const { return unit_->full().language(); }

std::vector<CodeRange> Unit::code_ranges() const {
  return Entry(module_, unit_->skeleton().root()).code_ranges();
}

std::vector<std::string_view> Unit::source_files() const {
  const dwarf::LineProgram* program = unit_->line_program();
  std::vector<std::string_view> paths(program != nullptr ? program->file_count() : 0);
  for (std::size_t i = 0; i < paths.size(); ++i) paths[i] = program->path(i);
  return paths;
}

std::vector<LineRow> Unit::line_rows() const {
  std::vector<LineRow> rows;
  for_each_line_row([&](const LineRow& row) { rows.push_back(row); });
  return rows;
}

void Unit::for_each_line_row(const std::function<void(const LineRow&)>& visit) const {
  const dwarf::LineProgram* program = unit_->line_program();
  if (program == nullptr || unit_->header().is_type_unit() || type() == UnitType::partial) {
    return;  // Such a unit borrows another's table for its file names.
  }
  bool starts_sequence = true;
  bool is_live = false;
  program->run(program->start(), [&](const LineRow& row, const Cursor&) {
    if (starts_sequence) is_live = unit_->context().code().holds(row.address);
    starts_sequence = row.end_sequence;
    if (is_live) visit(row);
    return true;
  });
}

std::vector<Entry> Unit::functions() const {
  const dwarf::Unit& unit = unit_->full();
  std::vector<Entry> all;
  for (const auto& function : unit.function_index().functions()) {
    all.push_back(Entry(module_, unit.entry_at(function.offset)));
  }
  return all;
}

std::vector<Entry> Unit::inlined_calls() const {
  const dwarf::Unit& unit = unit_->full();
  const dwarf::FunctionIndex& index = unit.function_index();
  std::vector<Entry> all;
  for (const auto& function : index.functions()) {
    for (const dwarf::InlineIndex::Call& call : index.inlines(function).calls()) {
      const Entry entry(module_, unit.entry_at(call.offset));
      if (!entry.code_ranges().empty()) all.push_back(entry);
    }
  }
  return all;
}

std::optional<Entry> Unit::main_program() const {
  constexpr std::uint64_t calling_convention_program = 2;
  const Language language = this->language().value_or(Language::none);
  std::optional<Entry> named_main;
  // In these languages it lies at the top, which spares reading the rest of the unit.
  const bool is_c_like = dwarf::is_c(language) || dwarf::is_cpp(language);
  std::vector<Entry> candidates;
  if (is_c_like || language == Language::Go) {
    for_each_child(unit_->full().root(), [&](const dwarf::Entry& child) {
      if (child.tag() == Tag::subprogram && child.abbreviation().has_code)
        candidates.push_back(Entry(module_, child));
    });
  } else {
    candidates = functions();
  }
  for (const Entry& function : candidates) {
    const auto number = [&](At name) {
      const std::optional<dwarf::Inherited> found = dwarf::inherited(function.decoded(), name);
      return found ? found->value.number : 0;
    };
    const bool is_marked = number(At::main_subprogram) != 0 ||
                           number(At::calling_convention) == calling_convention_program;
    const std::string_view name = function.name(NameStyle::linkage);
    const bool is_named = (is_c_like && name == "main" && number(At::external) != 0) ||
                          (language == Language::Go && name == "main.main");
    if ((!is_marked && !is_named) || function.code_ranges().empty()) continue;
    if (is_marked) return function;
    named_main = function;
  }
  return named_main;
}

std::vector<Unit> DebugInfo::units() const {
  std::vector<Unit> all;
  const module::DebugData* debug = module_.state()->debug();
  if (debug == nullptr) return all;
  const std::span slots = debug->file().units();
  // Opening a unit compiles its abbreviations. Damage is reported below, in the order of the file.
  constexpr std::size_t units_per_task = 64;
  parallel_for(
      slots.size() / units_per_task, module_.state()->options().threads,
      [&](std::size_t task, unsigned) {
        try {
          for (const dwarf::UnitSlot* slot : slots.subspan(task * units_per_task, units_per_task))
            slot->open();
        } catch (const Error&) {
          return;
        }
      });
  for (const dwarf::UnitSlot* slot : slots) {
    if (const dwarf::Unit* unit = slot->try_open()) all.push_back({module_.state().get(), unit});
  }
  return all;
}

std::optional<Unit> DebugInfo::unit_at(std::uint64_t address) const {
  const symbolize::Match match = symbolize::find_match(*module_.state(), address);
  if (!match) return std::nullopt;
  return Unit(module_.state().get(), &match.unit->skeleton());
}

}  // namespace dverg
