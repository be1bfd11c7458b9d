#include "variables/lookup.h"

#include <algorithm>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/scope_index.h"
#include "dwarf/traits.h"
#include "dwarf/variable_index.h"
#include "module/name_finder.h"
#include "variables/locator.h"

namespace dverg::variables {
namespace {

using dwarf::Entry;

bool is_code_scope(Tag tag) {
  return tag == Tag::subprogram || tag == Tag::inlined_subroutine || tag == Tag::lexical_block;
}

std::optional<Entry> follow(const Entry& entry, At link) {
  const dwarf::Value value = entry.value(link);
  return value ? entry.unit().reference(value) : std::nullopt;
}

// The end of the chain of origins and specifications, which sits in the true scope.
Entry first_declaration(Entry entry) {
  for (unsigned step = 0; step < limits::reference_chain; ++step) {
    std::optional<Entry> next = follow(entry, At::abstract_origin);
    if (!next) next = follow(entry, At::specification);
    if (!next) break;
    entry = *next;
  }
  return entry;
}

// From the inside out, without the unit.
std::vector<Entry> enclosing_scopes(Entry entry) {
  std::vector<Entry> scopes;
  const std::optional<Language> language = first_declaration(entry).unit().language();
  if (language && !dwarf::has_scoped_names(*language)) return scopes;
  while (scopes.size() < limits::scope_depth) {
    entry = first_declaration(follow(entry, At::signature).value_or(entry));
    const std::optional<Entry> parent = entry.unit().scope_index().parent(entry);
    if (!parent || *parent == entry.unit().root()) break;
    scopes.push_back(entry = *parent);
  }
  return scopes;
}

bool is_external(const Entry& variable) {
  return dwarf::inherited(variable, At::external).has_value();
}

template <typename Visit>
void for_each_global(const dwarf::Unit& unit, bool in_classes, const Visit& visit) {
  for (dwarf::Walker walker(unit.root()); walker.next();) {
    const dwarf::Abbreviation& kind = walker.abbreviation();
    if (kind.tag == Tag::variable || (kind.tag == Tag::member && kind.is_declaration))
      visit(walker.entry());
    if (kind.tag != Tag::namespace_ && !(in_classes && dwarf::is_record(kind.tag)))
      walker.skip_children();
  }
}

class Search {
 public:
  Search(const module::Module& module, const Path& path)
      : module_(&module), path_(&path), bare_(split_name(path.variable).bare) {}

  std::optional<Entry> run(const Scopes* scopes, NearNames& near) {
    std::string_view name = path_->variable;
    const bool is_absolute = name.starts_with("::");
    if (is_absolute) name.remove_prefix(2);
    if (scopes != nullptr) {
      const Entry function = first_declaration(scopes->point().instance);
      for_each_global(function.unit(), true, [&](const Entry& variable) {
        if (dwarf::bare_name(variable) == bare_) own_.push_back(variable);
      });
      if (!is_absolute) {
        if (const std::optional<Entry> found = in_scopes(*scopes, name)) return found;
      }
    }
    prefixes_.emplace_back();
    prefixes_.insert(prefixes_.end(), imported_.begin(), imported_.end());
    for (const bool with_statics : {false, true}) {
      for (const std::string& prefix : prefixes_) {
        if (const auto found = named(prefix + std::string(name), with_statics)) return found;
      }
    }
    for (const Entry& variable : everywhere()) near.consider(source_name(variable));
    if (scopes == nullptr) return std::nullopt;
    for (const Entry& variable : unit_globals(scopes->point().instance))
      near.consider(source_name(variable));
    return std::nullopt;
  }

 private:
  // Gathers the prefixes to try, unless a function's own declarations settle it.
  std::optional<Entry> in_scopes(const Scopes& scopes, std::string_view name) {
    const Entry& instance = scopes.point().instance;
    for (std::size_t i = scopes.outermost_first().size(); i-- > 0;) {
      const Entry& scope = scopes.outermost_first()[i];
      const Entry source = follow(scope, At::abstract_origin).value_or(scope);
      if (const std::optional<Entry> found = read_imports(source, name)) return found;
      if (scope == instance) break;
    }
    for (const Entry& scope : enclosing_scopes(instance)) {
      if (!is_code_scope(scope.tag())) {
        add_prefix(scope, 0);
      } else if (const std::optional<Entry> found = in_outer_function(scope, name)) {
        return found;
      }
    }
    const std::optional<Entry> imported =
        read_imports(first_declaration(instance).unit().root(), name);
    if (imported) imported_.emplace_back(split_name(source_name(*imported)).scope);
    return std::nullopt;
  }

  // A lambda or a local class sees the statics and constants of the function around it.
  std::optional<Entry> in_outer_function(const Entry& scope, std::string_view name) const {
    std::optional<Entry> found;
    dwarf::for_each_child(scope, [&](const Entry& child) {
      const bool is_variable = child.tag() == Tag::variable || child.tag() == Tag::formal_parameter;
      if (is_variable && dwarf::bare_name(child) == name) found = child;
    });
    if (found && !dwarf::fixed_address(*found) && !dwarf::is_thread_local(*found) &&
        !found->value(At::const_value)) {
      throw PathError(ErrorCode::not_found,
                      format("'{}' belongs to the enclosing function, and is not captured", name),
                      path_->position);
    }
    return found;
  }

  // Notes the `using namespace`s, and returns what a `using` declares under this name.
  std::optional<Entry> read_imports(const Entry& scope, std::string_view name) {
    std::optional<Entry> found;
    dwarf::for_each_child(scope, [&](const Entry& child) {
      if (child.tag() != Tag::imported_module && child.tag() != Tag::imported_declaration) return;
      const std::optional<Entry> target = follow(child, At::import);
      if (!target) return;
      if (child.tag() == Tag::imported_module) {
        imported_.push_back(source_name(*target) + "::");
      } else if (target->tag() == Tag::variable && dwarf::bare_name(*target) == name) {
        found = definition_of(*module_, *target);
      }
    });
    return found;
  }

  void add_prefix(const Entry& scope, unsigned depth) {
    std::string prefix = source_name(scope) + "::";
    if (depth > limits::scope_depth || std::ranges::count(prefixes_, prefix) != 0) return;
    prefixes_.push_back(std::move(prefix));
    if (!dwarf::is_record(scope.tag())) return;
    dwarf::for_each_child(follow(scope, At::signature).value_or(scope), [&](const Entry& child) {
      if (child.tag() != Tag::inheritance) return;
      if (const std::optional<Entry> base = follow(child, At::type)) add_prefix(*base, depth + 1);
    });
  }

  std::optional<Entry> named(const std::string& name, bool with_statics) {
    // Users and compilers differ in where they put blanks among template arguments.
    const std::string wanted = without_blanks(name);
    const auto fits = [&](const Entry& one) { return without_blanks(source_name(one)) == wanted; };
    if (const auto own = std::ranges::find_if(own_, fits); own != own_.end())
      return definition_of(*module_, *own);

    std::optional<Entry> found;
    for (const Entry& variable : everywhere()) {
      if ((!with_statics && !is_external(variable)) || !fits(variable)) continue;
      if (found && with_statics && !is_same(*found, variable)) {
        throw PathError(ErrorCode::invalid_argument,
                        format("several files have a static '{}', and this one has none", name),
                        path_->position);
      }
      if (!found) found = variable;
    }
    return found && !with_statics ? definition_of(*module_, *found) : found;
  }

  static bool is_same(const Entry& first, const Entry& second) {
    return std::ranges::equal(
        locate_static(first), locate_static(second), [](const Piece& one, const Piece& other) {
          return one.term == other.term && std::ranges::equal(one.bytes, other.bytes);
        });
  }

  const std::vector<Entry>& everywhere() {
    if (!everywhere_) everywhere_ = module::find_globals(*module_, bare_);
    return *everywhere_;
  }

  const module::Module* module_;
  const Path* path_;
  std::string_view bare_;
  std::vector<std::string> prefixes_;
  std::vector<std::string> imported_;
  std::vector<Entry> own_;
  std::optional<std::vector<Entry>> everywhere_;
};

}  // namespace

bool has_storage(const Entry& variable) {
  return dwarf::inherited(variable, At::location) || dwarf::inherited(variable, At::const_value);
}

std::string source_name(const Entry& entry) {
  std::string name(dwarf::bare_name(entry));
  for (const Entry& scope : enclosing_scopes(entry)) {
    const std::string_view outer = dwarf::bare_name(scope);
    if (is_code_scope(scope.tag()) || outer.empty()) continue;
    if (scope.tag() == Tag::namespace_ && scope.value(At::export_symbols)) continue;
    name = format("{}::{}", outer, name);
  }
  return name;
}

Entry definition_of(const module::Module& module, const Entry& declaration) {
  if (has_storage(declaration)) return declaration;
  const Entry first = first_declaration(declaration);
  std::optional<Entry> found;
  for_each_global(declaration.unit(), false, [&](const Entry& variable) {
    if (first_declaration(variable) == first && has_storage(variable)) found = variable;
  });
  if (found) return *found;

  // A declaration in a block names a variable of the enclosing namespace.
  const std::string name = source_name(declaration);
  const bool is_shared = is_external(declaration);
  for (const Entry& variable : module::find_globals(module, dwarf::bare_name(declaration))) {
    const bool is_it = first_declaration(variable) == first ||
                       (is_shared && is_external(variable) && source_name(variable) == name);
    if (!is_it || !has_storage(variable)) continue;
    // Of a weak definition and a strong one, the linker keeps the bytes of both.
    const std::optional address = dwarf::fixed_address(variable);
    if (!found || (address && address == exported_address(module, variable))) found = variable;
  }
  return found.value_or(declaration);
}

std::optional<std::uint64_t> exported_address(const module::Module& module, const Entry& variable) {
  if (!is_external(variable)) return std::nullopt;
  const dwarf::Names names = dwarf::read_names(variable);
  const std::string name =
      names.linkage.empty() ? source_name(variable) : std::string(names.linkage);
  for (const module::Symbol& symbol : module.symbol_search().named(name)) {
    if (!symbol.is_code && !symbol.is_local) return symbol.address;
  }
  return std::nullopt;
}

std::vector<Entry> unit_globals(const Entry& function) {
  std::vector<Entry> globals;
  HashMap<const void*, std::size_t> by_declaration;
  for_each_global(first_declaration(function).unit(), false, [&](const Entry& variable) {
    if (dwarf::bare_name(variable).empty()) return;
    const auto [known, is_new] =
        by_declaration.try_emplace(first_declaration(variable).identity(), globals.size());
    if (is_new) globals.push_back(variable);
    if (has_storage(variable)) globals[known->second] = variable;
  });
  return globals;
}

std::optional<Entry> find_outside(const module::Module& module, const Scopes* scopes,
                                  const Path& path, NearNames& near) {
  return Search(module, path).run(scopes, near);
}

}  // namespace dverg::variables
