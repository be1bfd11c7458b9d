#include "module/name_finder.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/near_names.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/picker.h"
#include "dwarf/ranges.h"
#include "dwarf/traits.h"
#include "module/demangle.h"
#include "module/limits.h"
#include "module/module.h"
#include "module/name_query.h"
#include "module/unit_search.h"

namespace dverg::module {
namespace {

using dwarf::Entry;
using dwarf::Unit;

// Calls `visit(name)` for the functions that the unit defines, with code or only for inlining,
// until it returns true. It passes over C's nested functions, which are rare and costly to seek.
template <typename Visit>
bool any_definition(const Unit& unit, const Visit& visit) {
  const Language language = unit.language().value_or(Language::none);
  const bool is_c = dwarf::is_c(language);
  // C++ defines a method outside its class, unless that lies in a function.
  const bool is_cpp = dwarf::is_cpp(language);
  dwarf::Picker<At::name, At::specification> pick;
  // Nearly always the declaration is in this unit, and has the name itself.
  const auto declared_name = [&](const Entry& definition, const dwarf::Value& specification) {
    if (specification.form == Form::ref4 && specification.number < unit.bytes().size()) {
      const auto offset = static_cast<std::uint32_t>(specification.number);
      if (const dwarf::Value name = pick(unit.entry_at(offset))[0]) return unit.string(name);
    }
    return bare_name(definition);
  };
  unsigned function_depth = 0;
  for (dwarf::Walker walker(unit.root()); walker.next();) {
    const dwarf::Abbreviation& abbreviation = walker.abbreviation();
    const Tag tag = abbreviation.tag;
    const bool is_definition = tag == Tag::subprogram && !abbreviation.is_declaration;
    if (is_definition) {
      const auto [name, specification] = pick(walker.entry());
      if (name ? visit(unit.string(name))
               : specification && visit(declared_name(walker.entry(), specification)))
        return true;
    }
    if (is_c) {
      walker.skip_children();
      continue;
    }
    if (walker.depth() <= function_depth) function_depth = 0;
    if (is_definition && function_depth == 0) function_depth = walker.depth();
    const bool is_closed = (tag == Tag::subprogram && !is_definition) ||
                           tag == Tag::inlined_subroutine ||
                           (is_cpp && function_depth == 0 && dwarf::is_record(tag));
    if (is_closed && abbreviation.has_sibling) walker.skip_children();
  }
  return false;
}

// With LTO and dwz, an instance's name may lie in another unit.
bool has_foreign_origins(const Unit& unit) {
  const auto is_foreign = [](const dwarf::AttributeSpec& spec) {
    return (spec.name == At::abstract_origin || spec.name == At::specification) &&
           (spec.form == Form::ref_addr || spec.form == Form::GNU_ref_alt ||
            spec.form == Form::ref_sup4 || spec.form == Form::ref_sup8);
  };
  for (std::uint64_t code = 1;; ++code) {
    const dwarf::Abbreviation* abbreviation = unit.abbreviations().find(code);
    // Compilers number them from 1. If another tool did not, there is no telling.
    if (abbreviation == nullptr) return unit.root().abbreviation().code >= code;
    const Tag tag = abbreviation->tag;
    if ((tag == Tag::subprogram || tag == Tag::inlined_subroutine) &&
        std::ranges::any_of(abbreviation->attributes(), is_foreign)) {
      return true;
    }
  }
}

struct Instance {
  Entry entry;
  std::uint64_t function_address;  // of the function that holds its code
};

std::vector<Instance> instances_in(const Module& module, const Unit& unit, const NameQuery& query) {
  std::vector<Instance> found;
  HashMap<std::pair<Form, std::uint64_t>, bool> by_origin;
  dwarf::Picker<At::abstract_origin> pick;
  const auto is_wanted = [&](const Entry& entry) {
    const auto [origin] = pick(entry);
    if (!origin || entry.tag() == Tag::subprogram) return query.matches(module, entry);
    const auto [known, is_new] = by_origin.try_emplace({origin.form, origin.number});
    if (is_new) known->second = query.matches(module, entry);
    return known->second;
  };

  std::vector<std::pair<unsigned, Entry>> functions;  // those around the entry, with their depths
  for (dwarf::Walker walker(unit.root()); walker.next();) {
    const dwarf::Abbreviation& abbreviation = walker.abbreviation();
    const Tag tag = abbreviation.tag;
    if (tag != Tag::subprogram && tag != Tag::inlined_subroutine) {
      if (abbreviation.has_sibling &&
          (tag == Tag::call_site || tag == Tag::enumeration_type ||
           (dwarf::is_record(tag) && dwarf::is_c(unit.language().value_or(Language::none))))) {
        walker.skip_children();
      }
      continue;
    }
    const Entry entry = walker.entry();
    while (!functions.empty() && functions.back().first >= walker.depth()) functions.pop_back();
    if (tag == Tag::subprogram) {
      if (!abbreviation.has_code) continue;
      functions.emplace_back(walker.depth(), entry);
    }
    if (functions.empty() || !is_wanted(entry)) continue;
    // Calls in a discarded function may seem to lie in live code.
    const std::vector<dwarf::Range> ranges = dwarf::code_ranges(functions.back().second);
    if (!ranges.empty() && (entry.value(At::entry_pc) || !dwarf::code_ranges(entry).empty()))
      found.push_back({entry, ranges.front().begin});
  }
  return found;
}

// gcc gives no linkage name to a function that other units cannot call, but its symbol has one.
bool has_wanted_parameters(const Module& module, const Instance& instance, const NameQuery& query) {
  std::string_view linkage = dwarf::read_names(instance.entry).linkage;
  if (linkage.empty() && instance.entry.tag() == Tag::subprogram) {
    const Symbols::Matches symbols = module.symbols().at(instance.function_address);
    if (!symbols.empty()) linkage = symbols.front().name;
  }
  if (is_mangled(linkage)) return query.matches_parameters(module.names().demangled(linkage));
  module.warnings().add(
      Error(ErrorCode::unsupported,
            format("a copy of '{}' is left out, as no linkage name tells its parameters; name it "
                   "without them, or by its line",
                   query.bare())));
  return false;
}

std::vector<Instance> search(const Module& module, const NameQuery& query, bool everywhere) {
  return search_units<Instance>(
      module,
      [&](const Unit& unit) {
        const bool may_hold =
            everywhere || has_foreign_origins(unit) ||
            any_definition(unit, [&](std::string_view name) { return query.admits(name); });
        return may_hold ? instances_in(module, unit, query) : std::vector<Instance>();
      },
      query.plain());
}

std::vector<Entry> globals_in(const Module& module, const Unit& unit, const NameQuery& query) {
  std::vector<Entry> found;
  dwarf::Picker<At::name> pick;
  for (dwarf::Walker walker(unit.root()); walker.next();) {
    const Entry entry = walker.entry();
    const Tag tag = entry.tag();
    // Before DWARF 5, a static member is a member that is only declared.
    if (tag == Tag::variable || (tag == Tag::member && entry.abbreviation().is_declaration)) {
      const auto [name] = pick(entry);
      if ((!name || query.admits(unit.string(name))) && query.matches(module, entry))
        found.push_back(entry);
    }
    const bool is_open = tag == Tag::namespace_ || tag == Tag::module ||
                         (dwarf::is_record(tag) && query.has_scopes());
    if (!is_open) walker.skip_children();
  }
  return found;
}

}  // namespace

std::vector<Entry> find_functions(const Module& module, std::string_view name) {
  const NameQuery query(name);
  std::vector<Instance> instances = search(module, query, false);
  if (instances.empty()) instances = search(module, query, true);

  // Many units claim a function that each had a copy of. The linker kept the first.
  HashMap<std::uint64_t, const Unit*> owners;
  HashMap<std::uint64_t, std::size_t> folded;
  std::vector<Entry> found;
  for (const Instance& instance : instances) {
    const Unit* unit = &instance.entry.unit();
    if (owners.try_emplace(instance.function_address, unit).first->second == unit &&
        (!query.has_parameters() || has_wanted_parameters(module, instance, query))) {
      if (instance.entry.tag() != Tag::subprogram ||
          ++folded[instance.function_address] <= limits::folded_namesakes) {
        found.push_back(instance.entry);
      } else {
        module.warnings().add(
            {ErrorCode::limit,
             format("too many functions '{}' have one address; the later ones are left out", name),
             {.file = module.binary().path()}});
      }
    }
  }
  return found;
}

std::vector<Entry> find_globals(const Module& module, std::string_view name) {
  const NameQuery query(name);
  std::vector<Entry> found = search_units<Entry>(
      module, [&](const Unit& unit) { return globals_in(module, unit, query); }, query.plain());
  const auto is_nowhere = [](const Entry& variable) {
    return !variable.value(At::location) && !variable.value(At::const_value);
  };
  if (!std::ranges::all_of(found, is_nowhere)) std::erase_if(found, is_nowhere);
  return found;
}

std::vector<std::string> functions_near(const Module& module, std::string_view name) {
  constexpr std::size_t most = 3;
  const NameQuery query(name);
  // The scopes or the parameters may be what is wrong.
  std::set<std::string> namesakes;
  if (query.bare() != name) {
    for (const Entry& entry : find_functions(module, query.bare()))
      namesakes.emplace(module.names().of_entry(entry, NameStyle::qualified));
  }
  std::vector<std::string> names(namesakes.begin(), namesakes.end());
  names.resize(std::min(names.size(), most));
  if (!names.empty()) return names;

  names = search_units<std::string>(module, [&](const Unit& unit) {
    NearNames nearest(query.bare());
    any_definition(unit, [&](std::string_view candidate) {
      nearest.consider(candidate.substr(0, candidate.find('<')));
      return false;
    });
    return nearest.take();
  });
  if (names.empty()) return module.symbol_search().near(name);
  NearNames nearest(query.bare());
  for (const std::string& candidate : names) {
    if (candidate != name) nearest.consider(candidate);
  }
  return nearest.take();
}

}  // namespace dverg::module
