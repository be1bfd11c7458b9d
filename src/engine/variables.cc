#include "dverg/variables.h"

#include <algorithm>
#include <charconv>
#include <mutex>

#include "base/format.h"
#include "base/parallel.h"
#include "dwarf/declarations.h"
#include "engine/limits.h"
#include "probe/site.h"
#include "symbolize/resolver.h"
#include "types/measure.h"
#include "types/spelling.h"
#include "variables/extent.h"
#include "variables/fields.h"
#include "variables/lookup.h"
#include "variables/object.h"
#include "variables/storage_text.h"

namespace dverg {

struct Variables::State {
  std::mutex mutex;
  std::optional<types::TypeImporter> importer;

  // The mutex must be held.
  types::TypeImporter& types(const module::Module& module) {
    return importer ? *importer : importer.emplace(module);
  }
};

namespace {

using variables::Piece;

std::vector<CodeRange> to_public(const std::vector<dwarf::Range>& ranges) {
  std::vector<CodeRange> result;
  result.reserve(ranges.size());
  for (const dwarf::Range range : ranges) result.push_back({range.begin, range.end});
  return result;
}

std::optional<variables::Scopes> find_scopes(const module::Module& module, std::uint64_t address) {
  std::optional<variables::Scopes> scopes;
  module.warnings().guard([&] {
    if (const std::optional point = variables::point_at(module, address)) scopes.emplace(*point);
  });
  return scopes;
}

// Describes what is visible at one point.
class Viewpoint {
 public:
  Viewpoint(const module::Module& module, types::TypeImporter& types,
            const variables::Scopes* scopes)
      : module_(&module), scopes_(scopes), objects_(module, types, scopes) {}

  void add_locals(std::vector<VariableInfo>& list) {
    const std::vector<variables::Variable> locals = scopes_->locals();
    if (locals.size() > limits::listed_variables)
      scopes_->function().fail(ErrorCode::limit, "there are too many variables to list; name some");
    for (const variables::Variable& local : locals) list.push_back(describe(local));
  }

  void add_in_register(std::vector<VariableInfo>& list, unsigned number) {
    const std::vector<variables::Variable> locals = scopes_->locals();
    const auto is_there = [&](const Piece& piece) {
      return (piece.kind == Piece::Kind::register_ || piece.kind == Piece::Kind::value) &&
             piece.term == variables::Term::leaf(variables::Term::Kind::register_, number);
    };
    for (std::size_t i = locals.size(); i-- > 0;) {
      if (std::ranges::any_of(objects_.declared(locals[i].entry).storage, is_there))
        list.push_back(describe(locals[i]));
    }
  }

  void add_globals(std::vector<VariableInfo>& list) {
    for (const dwarf::Entry& global : variables::unit_globals(scopes_->point().instance)) {
      list.push_back(describe(VariableInfo::Kind::global, variables::source_name(global),
                              objects_.declared(global)));
    }
  }

  VariableInfo find(std::string_view expression) {
    const variables::Path path = variables::parse_path(expression);
    const variables::Object object = objects_.find(path);
    VariableInfo info = describe(VariableInfo::Kind::expression, expression, object);
    if (!path.steps.empty() || scopes_ == nullptr) return info;
    for (const variables::Variable& local : scopes_->locals()) {
      if (local.name == path.variable) add_extent(local, info);
    }
    return info;
  }

 private:
  VariableInfo describe(const variables::Variable& local) {
    VariableInfo info =
        describe(VariableInfo::Kind::local, local.name, objects_.declared(local.entry));
    add_extent(local, info);
    return info;
  }

  void add_extent(const variables::Variable& local, VariableInfo& info) const {
    info.kind = local.is_parameter ? VariableInfo::Kind::parameter : VariableInfo::Kind::local;
    module_->warnings().guard([&] {
      info.ranges = to_public(variables::located_ranges(*module_, *scopes_, local.entry));
    });
  }

  // Or else a register that holds the first member would seem to hold the struct.
  variables::Storage with_missing_end(const variables::Object& object) const {
    variables::Storage storage = object.storage;
    if (object.bit_size != 0 || storage.front().bit_size == 0) return storage;
    const std::uint64_t size = 8 * variables::fixed_size(objects_.graph(), object.type).value_or(0);
    std::uint64_t described = 0;
    for (const Piece& piece : storage) described += piece.bit_size;
    if (described < size) storage.push_back({.bit_size = size - described});
    return storage;
  }

  VariableInfo describe(VariableInfo::Kind kind, std::string_view name,
                        const variables::Object& object) const {
    VariableInfo info{kind, std::string(name), types::spell(objects_.graph(), object.type)};
    const auto is_missing = [](const Piece& one) { return one.kind == Piece::Kind::unavailable; };
    if (std::ranges::all_of(object.storage, is_missing)) {
      info.why_unavailable = object.storage.front().term.reason();
      return info;
    }
    // A constant's type says which of its bits count.
    const types::Node& type = objects_.graph()[types::resolve(objects_.graph(), object.type)];
    const variables::Term value = objects_.value(object);
    if (value.kind() != variables::Term::Kind::constant) {
      info.location =
          variables::spell(with_missing_end(object), object.bit_size, module_->binary().machine());
    } else if (type.is_signed) {
      info.location = format("= {}", static_cast<std::int64_t>(value.number()));
    } else {
      const bool is_number = type.kind == TypeKind::integer || type.kind == TypeKind::enum_;
      info.location =
          is_number ? format("= {}", value.number()) : format("= bits {:#x}", value.number());
    }
    return info;
  }

  const module::Module* module_;
  const variables::Scopes* scopes_;
  variables::Objects objects_;
};

// An address may be followed by expressions too, so a name stands in for it as those are parsed.
std::pair<probe::Spec, std::optional<std::uint64_t>> parse_point(std::string_view text) {
  const std::size_t begin = std::min(text.find_first_not_of(" \t"), text.size());
  const std::string_view word = text.substr(begin, text.find_first_of(" \t\r\n", begin) - begin);
  if (!word.starts_with("0x") && !word.starts_with("0X")) return {probe::parse_spec(text), {}};
  probe::Spec spec = probe::parse_spec(std::string(text).replace(begin, 1, "_"));
  spec.text = text;
  std::uint64_t address = 0;
  const auto [end, error] =
      std::from_chars(word.data() + 2, word.data() + word.size(), address, 16);
  if (error != std::errc{} || end != word.data() + word.size())
    spec.fail(begin, word.size(), "this is not a hexadecimal number of 64 bits");
  return {std::move(spec), address};
}

probe::Site site_at(const module::Module& module, std::uint64_t address) {
  const std::optional point = variables::point_at(module, address);
  if (!point) {
    throw Error(ErrorCode::not_found,
                format("no function with debug info holds the address {:#x}", address),
                {module.binary().path()});
  }
  Arena storage;
  const Location location = symbolize::Resolver(module, {}, storage).resolve(address);
  probe::Site site{.address = address, .point = point};
  if (!location.frames.empty()) {
    site.function = location.frames.front().function;
    site.source = {location.frames.front().file, location.frames.front().line};
  }
  return site;
}

}  // namespace

Variables::Variables(Module module)
    : module_(std::move(module)), state_(std::make_shared<State>()) {}

std::vector<ScopeInfo> Variables::scopes_at(std::uint64_t address) const {
  const module::Module& module = *module_.state();
  const std::optional scopes = find_scopes(module, address);
  std::vector<ScopeInfo> result;
  if (!scopes) return result;
  module.warnings().guard([&] {
    for (const dwarf::Entry& scope : scopes->outermost_first()) {
      ScopeInfo info{.ranges = to_public(dwarf::code_ranges(scope))};
      if (scope.tag() == Tag::inlined_subroutine) {
        info.kind = ScopeInfo::Kind::inlined_call;
      } else if (scope.tag() != Tag::subprogram) {
        info.kind = ScopeInfo::Kind::block;
      }
      if (info.kind != ScopeInfo::Kind::block)
        info.name = module.names().of_entry(scope, NameStyle::qualified);
      result.push_back(std::move(info));
    }
  });
  return result;
}

std::vector<PointVariables> Variables::visible_at(std::string_view point, bool externs) const {
  const module::Module& module = *module_.state();
  const auto parsed = parse_point(point);
  const probe::Spec& spec = parsed.first;
  if (spec.point.is_return)
    spec.fail(spec.point.function, "a function's variables are gone when it returns: drop %return");
  const std::vector<probe::Site> sites =
      parsed.second ? std::vector{site_at(module, *parsed.second)}
                    : probe::find_sites(module, spec, {.reads_variables = true});

  std::vector<PointVariables> result(sites.size());
  std::vector<std::optional<types::TypeImporter>> importers(thread_count(module.options().threads));
  // An expression may be wrong at only some sites, as when they lie in different blocks.
  std::vector<std::vector<std::optional<variables::PathError>>> mistakes(sites.size());
  parallel_for(sites.size(), module.options().threads, [&](std::size_t index, unsigned worker) {
    const probe::Site& site = sites[index];
    result[index] = {site.address, std::string(site.function), std::string(site.source.file),
                     site.source.line};
    std::vector<VariableInfo>& list = result[index].variables;
    std::optional<types::TypeImporter>& types = importers[worker];
    mistakes[index].resize(spec.arguments.size());
    module.warnings().guard([&] {
      std::optional<variables::Scopes> scopes;
      if (site.point) scopes.emplace(*site.point);
      Viewpoint view(module, types ? *types : types.emplace(module), scopes ? &*scopes : nullptr);
      if (scopes && spec.arguments.empty()) view.add_locals(list);
      for (std::size_t i = 0; i < spec.arguments.size(); ++i) {
        try {
          list.push_back(view.find(spec.arguments[i].text));
        } catch (const variables::PathError& mistake) {
          mistakes[index][i] = mistake;
          list.push_back({.kind = VariableInfo::Kind::expression,
                          .name = spec.arguments[i].text,
                          .why_unavailable = mistake.what()});
        }
      }
      if (scopes && externs) view.add_globals(list);
    });
  });
  for (std::size_t i = 0; i < spec.arguments.size(); ++i) {
    const std::optional<variables::PathError>& first = mistakes.front()[i];
    if (first && std::ranges::all_of(mistakes, [&](const auto& own) { return own[i].has_value(); }))
      spec.fail(spec.arguments[i].position + first->position(), 1, first->what(), first->code());
  }
  return result;
}

std::optional<VariableInfo> Variables::find(std::uint64_t address,
                                            std::string_view expression) const {
  const module::Module& module = *module_.state();
  const std::optional scopes = find_scopes(module, address);
  const std::scoped_lock lock(state_->mutex);
  try {
    return Viewpoint(module, state_->types(module), scopes ? &*scopes : nullptr).find(expression);
  } catch (const variables::PathError& mistake) {
    if (mistake.code() != ErrorCode::not_found) throw;
  } catch (const Error& damage) {
    module.warnings().add(damage);
  }
  return std::nullopt;
}

std::vector<VariableInfo> Variables::in_register(std::uint64_t address,
                                                 unsigned dwarf_register) const {
  const module::Module& module = *module_.state();
  const std::optional innermost = find_scopes(module, address);
  std::vector<VariableInfo> result;
  if (!innermost) return result;
  const std::scoped_lock lock(state_->mutex);
  const std::span all = innermost->outermost_first();
  for (std::size_t i = all.size(); i-- > 0;) {
    if (all[i].tag() != Tag::subprogram && all[i].tag() != Tag::inlined_subroutine) continue;
    module.warnings().guard([&] {
      const variables::Scopes scopes({innermost->point().moment, all[i]});
      Viewpoint(module, state_->types(module), &scopes).add_in_register(result, dwarf_register);
    });
  }
  return result;
}

std::optional<DataMatch> Variables::at_data_address(std::uint64_t address) const {
  const module::Module& module = *module_.state();
  const auto& sections = module.binary().sections();
  const auto section = std::ranges::find_if(sections, [&](const elf::Section& one) {
    return (one.flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_TLS)) == SHF_ALLOC &&
           address - one.address < one.size;
  });
  std::optional<DataMatch> match;
  if (section == sections.end() || module.debug() == nullptr) return match;
  module.warnings().guard([&] {
    const std::scoped_lock lock(state_->mutex);
    types::TypeImporter& types = state_->types(module);
    // An empty variable shares its address with the next, and a discarded one lies at 0.
    for (const auto& indexed : module.debug()->variables().last_starting_by(address)) {
      const dwarf::Entry variable = indexed.entry();
      const std::uint64_t start = indexed.address;
      const TypeId type = types.type_of(variable);
      types.complete(type);
      if (start < section->address || dwarf::bare_name(variable).empty() ||
          address - start >= variables::fixed_size(types.graph(), type).value_or(0)) {
        continue;
      }
      variables::Field field = variables::field_at(types, type, address - start);
      match = {variables::source_name(variable), address - start, std::move(field.path),
               types::spell(types.graph(), field.type), field.offset};
      return;
    }
  });
  return match;
}

}  // namespace dverg
