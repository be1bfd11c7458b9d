#include "probe/instances.h"

#include <set>

#include "base/format.h"
#include "base/near_names.h"
#include "dwarf/declarations.h"
#include "dwarf/scope_index.h"
#include "module/name_finder.h"
#include "probe/source_files.h"
#include "variables/prologue.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;

std::optional<Entry> caller_of(const Entry& call) {
  std::optional<Entry> scope = call;
  do {
    scope = call.unit().scope_index().parent(*scope);
  } while (scope && scope->tag() != Tag::subprogram && scope->tag() != Tag::inlined_subroutine);
  return scope;
}

std::optional<Entry> name_owner(const Entry& instance) {
  const std::optional<dwarf::Inherited> name = dwarf::inherited(instance, At::name);
  return name ? std::optional(name->owner) : std::nullopt;
}

}  // namespace

std::vector<Entry> instances_of(const module::Module& module, const Spec& spec) {
  const Point& point = spec.point;
  std::vector<Entry> instances = module::find_functions(module, point.function.text);
  if (point.file.text.empty() || instances.empty()) return instances;
  std::set<std::string> others;
  std::erase_if(instances, [&](const Entry& instance) {
    const std::string_view file = declared_at(instance).file;
    if (path_matches(point.file.text, file)) return false;
    others.emplace(file);
    return true;
  });
  if (instances.empty()) {
    spec.fail(point.file,
              format("'{}' is not defined in '{}'{}", point.function.text, point.file.text,
                     suggestion({others.begin(), others.end()})),
              ErrorCode::not_found);
  }
  return instances;
}

void fail_unknown_function(const module::Module& module, const Spec& spec) {
  const Word& name = spec.point.function;
  spec.fail(name,
            format("no function '{}' {}{}", name.text,
                   module.debug() != nullptr ? "has code here" : "is known without debug info",
                   suggestion(module::functions_near(module, name.text))),
            ErrorCode::not_found);
}

std::optional<variables::CodePoint> entry_point(const Entry& instance) {
  const std::optional<std::uint64_t> address = variables::entry_address(instance);
  if (!address) return std::nullopt;
  const auto [stated, view] = instance.values<At::entry_pc, At::GNU_entry_view>();
  if (instance.tag() != Tag::subprogram && !stated)
    return variables::CodePoint{{*address}, instance};
  return variables::CodePoint{{*address, static_cast<std::uint32_t>(view.number)}, instance};
}

Entry outer_function(const Entry& instance) {
  Entry function = instance;
  while (function.tag() != Tag::subprogram) {
    const std::optional<Entry> caller = caller_of(function);
    if (!caller) instance.fail(ErrorCode::malformed, "an inlined call lies in no function");
    function = *caller;
  }
  return function;
}

SourceLine declared_at(const Entry& instance) {
  if (const std::optional<SourceLine> line = dwarf::declaration_line(instance)) return *line;
  const std::optional<Entry> owner = name_owner(instance);
  const auto scope = owner ? owner->unit().scope_index().parent(*owner) : std::nullopt;
  return scope ? dwarf::declaration_line(*scope).value_or(SourceLine{}) : SourceLine{};
}

SourceLine called_at(const Entry& call) {
  const auto [file, line] = call.values<At::call_file, At::call_line>();
  return {dwarf::source_path(call.unit(), file), static_cast<std::uint32_t>(line.number)};
}

std::string_view symbol_starting_at(const module::Module& module, std::uint64_t address) {
  const module::Symbols::Matches symbols = module.symbols().at(address);
  return !symbols.empty() && symbols.front().address == address ? symbols.front().name : "";
}

std::string_view clone_suffix(const module::Module& module, const Entry& instance) {
  if (instance.tag() != Tag::subprogram || !instance.value(At::abstract_origin)) return {};
  const std::optional<std::uint64_t> address = variables::entry_address(instance);
  const std::string_view symbol = address ? symbol_starting_at(module, *address) : "";
  std::size_t start = symbol.size();
  for (const std::string_view mark : {".isra.", ".constprop.", ".part.", ".specialized."})
    start = std::min(start, symbol.find(mark));
  return symbol.substr(start);
}

bool is_split_part(const module::Module& module, const Entry& instance) {
  if (instance.tag() == Tag::subprogram)
    return clone_suffix(module, instance).find(".part.") != std::string_view::npos;
  // A part that was inlined again looks like a call from the function's own declaration.
  const auto [line, column] = instance.values<At::call_line, At::call_column>();
  const auto is_declared = [&](At name, const dwarf::Value& value) {
    const std::optional<dwarf::Inherited> declared = dwarf::inherited(instance, name);
    return declared && declared->value.number == value.number;
  };
  if (!is_declared(At::decl_line, line) || !is_declared(At::decl_column, column)) return false;
  const std::optional<Entry> caller = caller_of(instance);
  return caller && name_owner(*caller) == name_owner(instance);
}

}  // namespace dverg::probe
