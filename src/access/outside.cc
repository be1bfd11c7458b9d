#include "access/outside.h"

#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/location_list.h"
#include "dwarf/operation.h"
#include "dwarf/ranges.h"
#include "elf/relocations.h"
#include "module/function_flow.h"
#include "symbolize/resolver.h"
#include "types/measure.h"

namespace dverg::access {

using dwarf::Entry;

namespace {

// Vtables, type info, guards and the tables of switches.
bool is_made_by_compiler(std::string_view symbol) {
  return symbol.starts_with("_ZT") || symbol.starts_with("_ZGV") || symbol.starts_with("CSWTCH.") ||
         symbol.starts_with(".L") || symbol == "__dso_handle";
}

}  // namespace

std::optional<Entry> Outside::declared(std::string_view linkage_name) {
  if (unit_ == nullptr || linkage_name.empty()) return std::nullopt;
  if (!declarations_) {
    declarations_.emplace();
    for (dwarf::Walker walker(unit_->root()); walker.next();) {
      const Tag tag = walker.abbreviation().tag;
      if (tag != Tag::subprogram && tag != Tag::variable &&
          (tag != Tag::member || !walker.abbreviation().is_declaration))
        continue;
      const Entry entry = walker.entry();
      const auto [linkage, name, external] =
          entry.values<At::linkage_name, At::name, At::external>();
      if (linkage || (external && name && walker.depth() == 1))
        declarations_->try_emplace(unit_->string(linkage ? linkage : name), entry);
      walker.skip_children();
    }
  }
  const auto found = declarations_->find(linkage_name.substr(0, linkage_name.find('@')));
  return found != declarations_->end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Object> Outside::named_object(std::string_view name, std::int64_t address) {
  if (name.empty()) return std::nullopt;
  const std::optional<Entry> entry = declared(name);
  if (!entry || entry->tag() == Tag::subprogram) return Object{address, 0, name};
  return Object{address, shapes_->of(*entry), dwarf::bare_name(*entry)};
}

std::optional<Object> Outside::find_object(std::int64_t address) {
  const module::Module& module = program_->module();
  const auto holding = [&](const Entry& variable, std::int64_t start) -> std::optional<Object> {
    const ShapeId id = shapes_->of(variable);
    const Shape& shape = (*shapes_)[id];
    if (static_cast<std::uint64_t>(address) - start >= static_cast<std::uint64_t>(shape.size))
      return std::nullopt;
    return Object{start, id, dwarf::bare_name(variable)};
  };
  if (address >= Program::imports) {
    return named_object(program_->import_name(address),
                        (address & -Program::room) + (Program::room / 2));
  }
  if (address >= Program::thread_locals) {
    if (module.debug() == nullptr) return std::nullopt;
    // With split DWARF, gcc gives the address in the block's image instead of the offset.
    for (const std::int64_t block : {std::int64_t{0}, program_->thread_block_image()}) {
      const std::int64_t shift = Program::thread_locals - block;
      const std::span locals = module.debug()->variables().last_thread_local_by(address - shift);
      if (locals.empty()) continue;
      const auto start = static_cast<std::int64_t>(locals.back().address) + shift;
      if (const std::optional found = holding(locals.back().entry(), start)) return found;
    }
    return std::nullopt;
  }
  if (program_->area_at(address) == Program::Area::none) {
    const std::int64_t start = address & -static_cast<std::int64_t>(elf::undefined_room);
    return named_object(elf::undefined_symbol_at(module.binary(), start), start);
  }
  const auto among = [&](const dwarf::VariableIndex& index) -> std::optional<Object> {
    for (const dwarf::VariableIndex::Variable& variable : index.last_starting_by(address)) {
      if (variable.address == 0) break;  // where discarded ones are left
      if (const auto found = holding(variable.entry(), static_cast<std::int64_t>(variable.address)))
        return found;
    }
    return std::nullopt;
  };
  // The unit and the symbols mostly know, which spares reading all other units.
  if (unit_ != nullptr) {
    if (!own_variables_) own_variables_.emplace(*unit_);
    if (const std::optional found = among(*own_variables_)) return found;
  }
  const module::Symbols::Matches symbols = module.symbols().at(address);
  std::optional<Object> named;
  for (const module::Symbol& symbol : symbols) {
    if (symbol.is_code) break;
    const std::optional one = named_object(symbol.name, static_cast<std::int64_t>(symbol.address));
    if (one && one->shape != 0 && address - one->address < (*shapes_)[one->shape].size) return one;
    if (!named) named = one;
  }
  const bool is_no_variable =
      named ? is_made_by_compiler(named->name) : program_->has_all_symbols();
  if (module.debug() == nullptr || is_no_variable) return named;
  const std::optional found = among(module.debug()->variables());
  return found ? found : named;
}

const Object* Outside::object_at(std::int64_t address) {
  const auto [known, is_new] = by_address_.try_emplace(address);
  if (!is_new) return known->second;
  const std::optional<Object> found = find_object(address);
  return known->second = found ? &objects_.emplace_back(*found) : nullptr;
}

const Signature* Outside::callee(const code::Instruction& call, const Entry* stated) {
  // An entry that has neither code nor the mark of a declaration may be the origin of a clone.
  if (stated != nullptr && (stated->abbreviation().has_code ||
                            (stated->abbreviation().is_declaration && stated->value(At::external))))
    return of_function(*stated);
  const std::uint64_t key = call.has_target() ? call.target() : call.memory[0].displacement;
  if (!call.has_target() && !call.memory[0].is_relative) return nullptr;
  if (const auto known = by_target_.find(key); known != by_target_.end()) return known->second;

  const module::Module& module = program_->module();
  std::optional<Entry> function;
  if (call.has_target()) {
    const symbolize::Match match = symbolize::find_match(module, key, false);
    if (match.function != nullptr && match.function->entry_address == key)
      function = match.unit->entry_at(match.function->offset);
  }
  if (!function) function = declared(module.flow().callee_name(call));
  return by_target_[key] =
             function && function->tag() == Tag::subprogram ? of_function(*function) : nullptr;
}

// An optimizer may pass a local function's parameters as it likes, but says where they arrive.
bool Outside::read_stated_registers(const Entry& function, Signature& signature) {
  const std::vector<dwarf::Range> ranges = dwarf::code_ranges(function);
  if (ranges.empty()) return false;
  bool is_optimized = false;
  for_each_child(function, [&](const Entry& parameter) {
    if (parameter.tag() != Tag::formal_parameter) return;
    const std::vector<dwarf::LocationRange> locations = dwarf::read_locations(parameter);
    is_optimized |= locations.size() != 1 || !locations.front().is_unbounded();
    for (dwarf::LocationRange range : locations) {
      if (!range.holds({ranges.front().begin, 0}) || range.expression.at_end()) continue;
      const dwarf::Operation first =
          read_operation(range.expression, operand_sizes(parameter.unit().encoding()));
      const auto& usual = program_->abi().arguments;
      if (first.op != dwarf::Op::regx || !range.expression.at_end() ||
          std::ranges::find(usual, first.first) == usual.end())
        break;
      is_optimized = true;
      if (const ShapeId target = shapes_->pointee(shapes_->of(parameter)))
        signature.arguments.emplace_back(static_cast<code::Register>(first.first), target);
      break;
    }
  });
  return is_optimized;
}

// Only as far as no rule for passing records by value is needed.
void Outside::assign_registers(TypeId prototype, Signature& signature) {
  const types::Graph& graph = shapes_->types().graph();
  std::span<const code::Register> left = program_->abi().arguments;
  const auto pass = [&](ShapeId target) {
    if (target != 0) signature.arguments.emplace_back(left.front(), target);
    left = left.subspan(1);
  };
  const ShapeId result = shapes_->of(graph[prototype].target);
  if (shapes_->kind(result) == Shape::Kind::record) {
    constexpr std::int64_t two_registers = 16;
    const std::int64_t size = (*shapes_)[result].size;
    if (size > two_registers) {
      pass(signature.result = result);  // where to put it
    } else if (size == 0 || unit_ == nullptr ||
               !dwarf::is_c(unit_->language().value_or(Language::none))) {
      return;
    }
  }
  for (std::uint32_t i = 0; i < graph[prototype].member_count && !left.empty(); ++i) {
    const ShapeId id = shapes_->of(graph.members_of(prototype)[i].type);
    const Shape::Kind kind = shapes_->kind(id);
    if (kind == Shape::Kind::floating) continue;
    if (kind != Shape::Kind::pointer && (kind != Shape::Kind::integer || (*shapes_)[id].size > 8))
      return;
    pass(shapes_->pointee(id));
  }
}

const Signature* Outside::of_function(const Entry& function) {
  if (const auto known = by_entry_.find(function.identity()); known != by_entry_.end())
    return known->second;
  Signature& signature = signatures_.emplace_back();
  const Language language = function.unit().language().value_or(Language::none);
  if (dwarf::is_c(language) || dwarf::is_cpp(language)) {
    signature.result = shapes_->pointee(shapes_->of(function));
    if (!read_stated_registers(function, signature)) {
      assign_registers(shapes_->types().prototype_of(function), signature);
    } else if (Signature usual; shapes_->kind(shapes_->of(function)) == Shape::Kind::record) {
      assign_registers(shapes_->types().prototype_of(function), usual);
      const code::Register first = program_->abi().arguments.front();
      if (usual.result != 0 &&
          std::ranges::count(signature.arguments, first, [](auto one) { return one.first; }) == 0)
        signature.arguments.emplace_back(first, signature.result = usual.result);
    }
  }
  return by_entry_[function.identity()] = &signature;
}

const Signature* Outside::of_type(ShapeId function) {
  const auto [known, is_new] = by_shape_.try_emplace({function, -1});
  if (!is_new || unit_ == nullptr) return known->second;
  Signature& signature = signatures_.emplace_back();
  const TypeId prototype = (*shapes_)[function].type;
  signature.result = shapes_->pointee(shapes_->of(shapes_->types().graph()[prototype].target));
  assign_registers(prototype, signature);
  return known->second = &signature;
}

// A class shares its vtable with the base at its start.
std::optional<Entry> Outside::find_method(ShapeId record, std::uint64_t slot) {
  std::optional<Entry> found;
  types::TypeImporter& types = shapes_->types();
  for (const ShapeId id : shapes_->starting_at(record, 0)) {
    const std::optional<Entry> owner =
        types.entry_of(types::resolve(types.graph(), (*shapes_)[id].type));
    if (found || !owner || shapes_->kind(id) != Shape::Kind::record) continue;
    for_each_child(*owner, [&](const Entry& method) {
      if (method.tag() != Tag::subprogram) return;
      Cursor place(method.unit().region(), method.value(At::vtable_elem_location).bytes());
      if (!place.at_end() && dwarf::read_operation(place, {}).first == slot) found = method;
    });
  }
  return found;
}

const Signature* Outside::of_method(ShapeId record, std::int64_t vtable_offset) {
  if (vtable_offset < 0) return nullptr;
  if (const auto known = by_shape_.find({record, vtable_offset}); known != by_shape_.end())
    return known->second;
  const std::optional<Entry> method = find_method(record, vtable_offset / 8);
  const Signature* signature = method ? of_function(*method) : nullptr;
  return by_shape_[{record, vtable_offset}] = signature;
}

}  // namespace dverg::access
