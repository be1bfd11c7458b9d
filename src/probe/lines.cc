#include "probe/lines.h"

#include <atomic>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/near_names.h"
#include "base/spelling.h"
#include "dwarf/function_index.h"
#include "dwarf/line_program.h"
#include "module/unit_search.h"
#include "probe/instances.h"
#include "probe/site_checks.h"
#include "probe/source_files.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;

// The debug info knows a function by only one of its symbols.
std::vector<Entry> aliased_by(const module::Module& module, const std::string& name) {
  const std::vector<elf::Symbol> indirect = indirect_functions(module);
  std::vector<Entry> functions;
  for (const module::Symbol& symbol : module.symbol_search().named(name)) {
    if (!symbol.is_code || is_among(indirect, symbol)) continue;
    const std::optional<variables::CodePoint> point = variables::point_at(module, symbol.address);
    if (!point) continue;
    const Entry function = outer_function(point->instance);
    if (std::ranges::count(functions, function) == 0) functions.push_back(function);
  }
  return functions;
}

std::vector<Statement> of_function(const module::Module& module, const Spec& spec,
                                   std::uint32_t first, std::uint32_t last) {
  std::vector<Entry> instances = instances_of(module, spec);
  if (instances.empty() && spec.point.file.text.empty())
    instances = aliased_by(module, spec.point.function.text);
  if (instances.empty()) fail_unknown_function(module, spec);
  std::vector<std::vector<Statement>> found(instances.size());
  parallel_for(instances.size(), module.options().threads, [&](std::size_t index, unsigned) {
    module.warnings().guard([&] {
      const Entry& instance = instances[index];
      const SourceLine declared = declared_at(instance);
      found[index] = statements_of(module, outer_function(instance), [&](const SourceLine& source) {
        return source.line >= std::uint64_t{declared.line} + first &&
               source.line - declared.line <= last && source.file == declared.file;
      });
      std::erase_if(found[index],
                    [&](const Statement& one) { return one.point.instance != instance; });
    });
  });
  std::vector<Statement> all;
  for (const auto& some : found) all.insert(all.end(), some.begin(), some.end());
  return all;
}

std::vector<std::string_view> paths_of(const dwarf::Unit& unit) {
  std::vector<std::string_view> paths;
  const dwarf::LineProgram* program = unit.line_program();
  for (std::size_t file = 0; program != nullptr && file < program->file_count(); ++file)
    paths.push_back(program->path(file));
  return paths;
}

[[noreturn]] void fail_unknown_file(const module::Module& module, const Spec& spec) {
  const std::vector paths = module::search_units<std::string_view>(module, paths_of);
  NearNames nearest(base_name(spec.point.file.text));
  for (const std::string_view path : HashSet<std::string_view>(paths.begin(), paths.end()))
    nearest.consider(base_name(path));
  spec.fail(spec.point.file,
            format("the debug info has no source file '{}'{}", spec.point.file.text,
                   suggestion(nearest.take())),
            ErrorCode::not_found);
}

std::vector<Statement> of_file(const module::Module& module, const Spec& spec, std::uint32_t first,
                               std::uint32_t last) {
  struct Found {
    Statement statement;
    std::uint64_t function_address;
  };
  std::atomic<bool> is_known = false;
  const std::vector found = module::search_units<Found>(module, [&](const dwarf::Unit& unit) {
    std::vector<Found> some;
    std::vector<std::string_view> paths = paths_of(unit);
    std::erase_if(paths, [&](auto path) { return !path_matches(spec.point.file.text, path); });
    if (paths.empty()) return some;
    is_known = true;
    const LineFilter is_wanted = [&](const SourceLine& source) {
      return source.line >= first && source.line <= last &&
             std::ranges::find(paths, source.file) != paths.end();
    };
    for (const auto& function : unit.function_index().functions()) {
      for (const Statement& statement :
           statements_of(module, unit.entry_at(function.offset), is_wanted))
        some.push_back({statement, function.entry_address});
    }
    return some;
  });
  if (!is_known) fail_unknown_file(module, spec);

  // Many units claim a function that each had a copy of. The linker kept the first.
  HashMap<std::uint64_t, const dwarf::Unit*> owners;
  std::vector<Statement> statements;
  for (const auto& [statement, function_address] : found) {
    const dwarf::Unit* unit = &statement.point.instance.unit();
    if (owners.try_emplace(function_address, unit).first->second == unit)
      statements.push_back(statement);
  }
  return statements;
}

}  // namespace

std::vector<Statement> find_statements(const module::Module& module, const Spec& spec,
                                       std::uint32_t first, std::uint32_t last) {
  std::vector<Statement> statements =
      (spec.point.function.text.empty() ? of_file : of_function)(module, spec, first, last);
  // A split part repeats the line on which its function opens.
  std::erase_if(statements, [&](const Statement& statement) {
    const Entry& instance = statement.point.instance;
    const std::optional<variables::CodePoint> start = entry_point(instance);
    return start && start->moment == statement.point.moment && is_split_part(module, instance);
  });
  return statements;
}

}  // namespace dverg::probe
