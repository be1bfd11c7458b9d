#include "types/unit_outline.h"

#include <array>

#include "base/limits.h"
#include "dwarf/languages.h"
#include "dwarf/limits.h"
#include "dwarf/scope_index.h"
#include "types/dwarf_kinds.h"

namespace dverg::types {
namespace {

enum class Interest : std::uint8_t {
  none,  // in it or its children
  leaf_type,
  record,
  namespace_,
  function,
  block,
  variable,
  import,
};

constexpr auto interests = [] {
  std::array<Interest, type_tag_limit> table{};
  for (std::size_t tag = 0; tag < table.size(); ++tag) {
    if (const Kind kind = kinds_by_tag[tag]; kind != Kind::unknown) {
      table[tag] = has_tag(kind) ? Interest::record : Interest::leaf_type;
    }
  }
  const auto set = [&](Tag tag, Interest interest) {
    table[static_cast<std::size_t>(tag)] = interest;
  };
  set(Tag::namespace_, Interest::namespace_);
  set(Tag::module, Interest::namespace_);
  set(Tag::subprogram, Interest::function);
  set(Tag::lexical_block, Interest::block);
  set(Tag::variable, Interest::variable);
  set(Tag::imported_unit, Interest::import);
  return table;
}();

Interest interest_in(Tag tag) {
  const auto number = static_cast<std::size_t>(tag);
  return number < type_tag_limit ? interests[number] : Interest::none;
}

}  // namespace

void UnitOutline::read(const dwarf::Unit& unit, Symbols symbols) {
  unit_ = &unit;
  own_count_ = 0;
  items_.assign(1, {unit.root(), top});
  scopes_.clear();
  blocks_.assign((unit.bytes().size() / 32) + 1, {});
  others_.clear();
  symbols_.clear();
  imports_.clear();
  open_scopes_.assign(2, top);

  const bool is_c = dwarf::is_c(unit.language().value_or(Language::none));
  std::vector<unsigned> deep_functions;  // the depths of open ones, past that of scopes
  for (dwarf::Walker walker(unit.root()); walker.next();) {
    const dwarf::Abbreviation& abbreviation = walker.abbreviation();
    const Interest interest = interest_in(abbreviation.tag);
    if (interest == Interest::none) {
      walker.skip_children();
      continue;
    }
    const std::uint32_t offset = walker.entry().offset_in_unit();
    const Place scope = open_scopes_[walker.depth()];
    Place inner = in_function;
    if (interest <= Interest::namespace_) {
      inner = static_cast<Place>(items_.size());
      own_count_ = inner;
      items_.emplace_back(walker.entry(), scope);
      Block& block = blocks_[offset / 32];
      if (block.starts == 0) block.first = inner;
      block.starts |= 1U << (offset % 32);
    } else if (interest == Interest::import) {
      imports_.push_back(offset);
    } else if (interest == Interest::variable) {
      if (symbols != Symbols::none && scope != in_function) symbols_.push_back(offset);
    } else if (interest == Interest::function && !abbreviation.is_declaration) {
      if (symbols >= (abbreviation.has_code ? Symbols::with_code : Symbols::all))
        symbols_.push_back(offset);
    }

    if (!abbreviation.has_children) continue;
    // gcc, which gives siblings, nests no types in C's.
    if (interest == Interest::leaf_type ||
        (interest == Interest::function && abbreviation.is_declaration) ||
        (interest == Interest::record && is_c && abbreviation.has_sibling)) {
      walker.skip_children();
    } else {
      if (walker.depth() > limits::scope_depth) [[unlikely]] {
        // A name holds those of all its scopes.
        const bool is_named = inner != in_function && scope != in_function;
        // Each function's parameters are sought among all that it holds.
        while (!deep_functions.empty() && deep_functions.back() >= walker.depth())
          deep_functions.pop_back();
        if (interest == Interest::function) deep_functions.push_back(walker.depth());
        if (is_named || deep_functions.size() > limits::scope_depth ||
            walker.depth() > limits::entry_depth)
          walker.entry().fail(ErrorCode::limit, "scopes nest too deeply");
      }
      if (open_scopes_.size() < walker.depth() + 2) open_scopes_.resize(walker.depth() + 2);
      open_scopes_[walker.depth() + 1] = inner;
    }
  }
}

UnitOutline::Place UnitOutline::find_slowly(const dwarf::Unit& unit,
                                            const dwarf::Value& reference) {
  const std::optional<dwarf::Entry> target = unit.reference(reference);
  return target ? place_of(*target) : top;
}

UnitOutline::Place UnitOutline::place_of(const dwarf::Entry& entry) {
  if (items_.empty()) items_.emplace_back(entry.unit().root(), top);
  const std::uint32_t offset = entry.offset_in_unit();
  if (&entry.unit() == unit_ && (blocks_[offset / 32].starts >> (offset % 32) & 1) != 0) {
    return find(*unit_, {Form::ref4, offset});
  }
  const auto [known, is_new] =
      others_.try_emplace(entry.identity(), static_cast<Place>(items_.size()));
  if (is_new) items_.emplace_back(entry, unknown_scope);
  return known->second;
}

UnitOutline::Place UnitOutline::scope_of(Place place) {
  if (items_[place].scope != unknown_scope) return items_[place].scope;
  const dwarf::Entry own = entry(place);
  const std::optional<dwarf::Entry> parent = own.unit().scope_index().parent(own);
  Place scope = top;
  if (parent && *parent != own.unit().root()) {
    const Interest interest = interest_in(parent->tag());
    const bool is_named = interest == Interest::record || interest == Interest::namespace_;
    scope = is_named ? place_of(*parent) : in_function;
  }
  return items_[place].scope = scope;
}

bool UnitOutline::is_class_member(Place place) const {
  const Place scope = items_[place].scope;
  return scope != top && scope < unknown_scope && interest_in(tag(scope)) == Interest::record;
}

// A class that is defined outside its scope names its declaration, which lies inside.
UnitOutline::Identity UnitOutline::identify(Place place) {
  const dwarf::Entry own = entry(place);
  const auto [name, specification] = pick_name_(own);
  const Place declared = specification ? find(own.unit(), specification) : top;
  if (declared == top) return identify(place, names_->of(own.unit(), name));
  const dwarf::Entry declaration = entry(declared);
  return identify(declared, names_->of(declaration.unit(), declaration.value(At::name)));
}

UnitOutline::Identity UnitOutline::identify(Place place, Name bare) {
  return identify(place, bare, 0);
}

UnitOutline::Identity UnitOutline::identify(Place place, Name bare, unsigned depth) {
  if (depth > limits::scope_depth) entry(place).fail(ErrorCode::limit, "scopes nest too deeply");
  const Place scope = scope_of(place);
  if (scope == top) return {bare};
  if (scope == in_function) return {bare, true, true};
  Identity identity = as_scope(scope, depth + 1);
  identity.name = bare.empty() ? bare : names_->joined(identity.name, bare);
  return identity;
}

UnitOutline::Identity UnitOutline::as_scope(Place place, unsigned depth) {
  if (items_[place].as_scope != 0) return scopes_[items_[place].as_scope - 1];
  const dwarf::Entry own = entry(place);
  const auto [name, specification, signature] =
      own.values<At::name, At::specification, At::signature>();
  const dwarf::Value& link = specification ? specification : signature;
  const Place other = link ? find(own.unit(), link) : top;

  Identity identity;
  if (other != top && depth < limits::scope_depth) {
    identity = as_scope(other, depth + 1);
  } else if (name) {
    identity = identify(place, names_->of(own.unit(), name), depth);
  } else if (own.tag() == Tag::namespace_) {
    identity = identify(place, names_->of("(anonymous namespace)"), depth);
    identity.is_local = true;
  } else {
    identity = identify(place, names_->of("(unnamed)"), depth);
  }
  scopes_.push_back(identity);
  items_[place].as_scope = static_cast<std::uint32_t>(scopes_.size());
  return identity;
}

}  // namespace dverg::types
