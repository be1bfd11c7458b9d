#include "types/unit_sketcher.h"

#include "base/huge_pages.h"
#include "base/limits.h"
#include "base/stack.h"
#include "dwarf/declarations.h"
#include "dwarf/ranges.h"
#include "dwarf/variable_index.h"

namespace dverg::types {
namespace {

Origin origin_of(const dwarf::Entry& entry) { return {&entry.unit(), entry.offset_in_unit()}; }

// GNU C lets a function's struct hold an array of variable length. It then has no layout to tell.
bool has_variable_size(const dwarf::Entry& entry) {
  if (!is_record(kind_of(entry.tag())) || !entry.has_children()) return false;
  const dwarf::Value size = entry.value(At::byte_size);
  const dwarf::ValueClass form = size ? dwarf::value_class(size.form) : dwarf::ValueClass::block;
  return form == dwarf::ValueClass::block || form == dwarf::ValueClass::reference;
}

bool ask_once(const std::function<bool(std::string_view)>& question, Name name,
              std::vector<std::int8_t>& answers) {
  if (name.id() >= answers.size()) answers.resize(2 * (name.id() + 1));
  std::int8_t& known = answers[name.id()];
  if (known == 0) known = !name.empty() && question(name.view()) ? 1 : -1;
  return known > 0;
}

}  // namespace

template <typename Work>
void UnitSketcher::guard(const Work& work) {
  try {
    work();
    return;
  } catch (const Error& error) {
    unit_->context().warnings().add(error);
    if (!yield_.damage) yield_.damage = error;
  }
  // What refers to these later gets a placeholder, and does not meet the same damage again.
  for (const Place place : open_) states_[place].sketch = add({});
  open_.clear();
  reset();
}

UnitYield UnitSketcher::read(const dwarf::Unit& unit, UnitNumber number) {
  unit_ = &unit;
  number_ = number;
  sightings_->begin_unit(number);
  using enum UnitOutline::Symbols;
  guard([&] {
    outline_.read(unit, !options_->symbols ? none : options_->has_symbol ? all : with_code);
  });
  states_.assign(outline_.size(), {});
  void_ = 0;

  for (Place place = 1; place <= outline_.own_count(); ++place) {
    guard([&] { take_root(place); });
  }
  for (const std::uint32_t offset : outline_.symbols()) {
    guard([&] { take_symbol(unit.entry_at(offset)); });
  }
  while (!undefined_.empty()) guard([&] { define_wanted(); });
  for (const std::uint32_t offset : outline_.imports()) {
    guard([&] {
      const std::optional imported = unit.reference(unit.entry_at(offset).value(At::import));
      if (imported) yield_.imports.push_back(&imported->unit());
    });
  }
  return std::exchange(yield_, {});
}

// Pointers and the like are taken only where something needs them. So are a class's typedefs, of
// which templates make far more than there are classes.
void UnitSketcher::take_root(Place place) {
  const Kind kind = kind_of(outline_.tag(place));
  const bool is_root = has_tag(kind) || kind == Kind::integer ||
                       (kind == Kind::typedef_ && !outline_.is_class_member(place));
  if (!is_root) return;
  const dwarf::Abbreviation& abbreviation = outline_.entry(place).abbreviation();
  if (options_->wanted ? !is_wanted(place)
                       : abbreviation.is_declaration && !abbreviation.has_signature)
    return;
  const SketchId root = sketch(place);
  if (options_->wanted && (abbreviation.is_declaration || has_variable_size(outline_.entry(place))))
    yield_.declared.push_back(root);
  want_definition(states_[place].definition);
}

bool UnitSketcher::is_wanted(Place place) {
  const dwarf::Entry entry = outline_.entry(place);
  const auto [name, specification] = pick_name_(entry);
  if (!specification && !filter_->passes(entry.unit(), name)) return false;
  return ask_once(options_->wanted, outline_.identify(place).name, wanted_names_);
}

bool UnitSketcher::has_symbol(const dwarf::Entry& function) {
  const Name name = names().of(function.unit(), function.value(At::name));
  return ask_once(options_->has_symbol, name, symbol_names_);
}

void UnitSketcher::want_definition(Place place) {
  if (place == UnitOutline::top || std::exchange(states_[place].is_queued, true)) return;
  undefined_.push_back(place);
}

void UnitSketcher::define_wanted() {
  const Place place = undefined_.back();
  undefined_.pop_back();
  const dwarf::Entry entry = outline_.entry(place);
  decode(entry, [&](Node& node, std::span<const Member> parts) {
    node.name = states_[place].identity.name;
    node.is_local = states_[place].identity.is_local;
    return sightings_->add(node, parts, states_[place].ordinal, origin_of(entry));
  });
}

TypeId UnitSketcher::refer(const dwarf::Unit& unit, const dwarf::Value& type, Use use) {
  if (!type)
    return void_ != 0 ? void_ : void_ = add({.name = names().of("void"), .kind = Kind::void_});
  const Place place = outline_.find(unit, type);
  if (place == UnitOutline::top) return no_type;
  const SketchId known = state(place).sketch;
  const SketchId result = known != 0 && known != State::in_progress ? known : sketch(place);
  // A whole import defines every type when its turn comes.
  if (options_->wanted) {
    const Place definition = states_[place].definition;
    if (use == Use::holds) want_definition(definition);
    if (use == Use::repeats) states_[open_.back()].definition = definition;
  }
  return result;
}

SketchId UnitSketcher::sketch(Place place) {
  // Go's types may refer to themselves through no struct.
  if (state(place).sketch == State::in_progress) return no_type;
  if (states_[place].sketch != 0) return states_[place].sketch;
  const dwarf::Entry entry = outline_.entry(place);
  check_stack(open_.size());
  if (open_.size() > limits::type_depth) entry.fail(ErrorCode::limit, "types nest too deeply");

  states_[place].sketch = State::in_progress;
  open_.push_back(place);
  const Kind kind = kind_of(entry.tag());
  const SketchId result =
      has_tag(kind) ? sketch_tagged(place, entry, kind) : sketch_untagged(place, entry);
  open_.pop_back();
  return states_[place].sketch = result;
}

SketchId UnitSketcher::sketch_tagged(Place place, const dwarf::Entry& entry, Kind kind) {
  const dwarf::Abbreviation& abbreviation = entry.abbreviation();
  if (abbreviation.has_signature) {
    // It stands in for the type of a type unit.
    const Place real = outline_.find(entry.unit(), entry.value(At::signature));
    if (real != UnitOutline::top) {
      const SketchId result = sketch(real);
      if (options_->wanted) states_[place].definition = states_[real].definition;
      return result;
    }
  }
  const bool is_declared =
      abbreviation.is_declaration || abbreviation.has_signature || has_variable_size(entry);
  const UnitOutline::Identity identity = outline_.identify(place);
  if (identity.name.empty() && !is_declared) return sketch_untagged(place, entry);

  const Node tag{.name = identity.name,
                 .kind = Kind::forward,
                 .declares = kind,
                 .is_local = identity.is_local};
  const SketchId plain = add(tag);
  if (is_declared && !identity.in_function) return plain;
  if (plain >= tag_counts_.size()) grow_past(tag_counts_, plain);
  TagCount& count = tag_counts_[plain];
  if (count.unit_after != number_ + 1) count = {number_ + 1, 0};
  const std::uint32_t ordinal = count.count++;
  const SketchId result = ordinal == 0 ? plain : sightings_->add(tag, {}, ordinal);
  if (is_declared) return result;

  states_[place] = {State::in_progress, place, ordinal, false, identity};
  if (options_->wanted) return result;
  if (&entry.unit() != unit_) {
    yield_.foreign.push_back({origin_of(entry), result, plain});
  } else {
    if (ordinal != 0) yield_.numbered.push_back({origin_of(entry), result, plain});
    if (place > outline_.own_count()) want_definition(place);
  }
  return result;
}

SketchId UnitSketcher::sketch_untagged(Place place, const dwarf::Entry& entry) {
  return decode(entry, [&](Node& node, std::span<const Member> parts) {
    if (node.kind == Kind::typedef_ || has_tag(node.kind)) {
      const UnitOutline::Identity identity = outline_.identify(place, node.name);
      node.name = identity.name;
      node.is_local = identity.is_local && !node.name.empty();
    }
    return sightings_->add(node, parts, 0, origin_of(entry));
  });
}

void UnitSketcher::take_symbol(const dwarf::Entry& entry) {
  Symbol symbol;
  if (entry.tag() == Tag::subprogram) {
    if (entry.abbreviation().has_code) {
      const std::vector<dwarf::Range> ranges = dwarf::code_ranges(entry);
      if (!ranges.empty()) symbol.address = ranges.front().begin;
    }
    if (!symbol.address && !(options_->has_symbol && has_symbol(entry))) return;
    symbol.kind = Symbol::Kind::function;
    symbol.type = decode(entry, [&](const Node& node, std::span<const Member> parts) {
      // With -g1 every function looks like `void f()`.
      const bool is_bare = node.target == void_ && parts.empty() && outline_.own_count() == 0 &&
                           outline_.imports().empty() && !dwarf::inherited(entry, At::prototyped) &&
                           !entry.value(At::abstract_origin) && !entry.value(At::specification);
      return is_bare ? no_type : sightings_->add(node, parts);
    });
    if (symbol.type == no_type) return;
  } else {
    if (entry.abbreviation().is_declaration) return;
    symbol.address = dwarf::fixed_address(entry);
    if (!symbol.address && !dwarf::is_thread_local(entry)) return;
    const std::optional<dwarf::Inherited> type = dwarf::inherited(entry, At::type);
    if (type) symbol.type = refer(type->owner.unit(), type->value, Use::mentions);
  }
  const dwarf::Names found = dwarf::read_names(entry);
  symbol.name = names().of(found.linkage.empty() ? found.bare : found.linkage);
  symbol.is_external = dwarf::inherited(entry, At::external).has_value();
  if (!symbol.name.empty()) yield_.symbols.push_back({symbol, origin_of(entry)});
}

}  // namespace dverg::types
