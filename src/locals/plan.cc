#include "locals/plan.h"

#include <algorithm>

#include "base/limits.h"
#include "dwarf/declarations.h"
#include "locals/wide_registers.h"
#include "symbolize/resolver.h"
#include "types/measure.h"

namespace dverg::locals {
namespace {

using dwarf::Entry;
using variables::Object;
using variables::Piece;
using variables::Term;

constexpr variables::ValueLimits shown;

Term number_of(const Entry& owner, const dwarf::Value& expression,
               const variables::Locator& locator) {
  if (!expression || dwarf::value_class(expression.form) != dwarf::ValueClass::block) return {};
  return variables::evaluate_number(
      owner.unit(), {owner.unit().region(), expression.bytes()},
      {[&] { return locator.frame_base(); }, [&] { return locator.call_frame_address(); }});
}

// The first dimension of a variable that is an array.
std::optional<Entry> subrange_of(Entry entry) {
  for (unsigned depth = 0; entry.tag() != Tag::array_type; ++depth) {
    const std::optional<dwarf::Inherited> type = dwarf::inherited(entry, At::type);
    const std::optional next = type ? type->owner.unit().reference(type->value) : std::nullopt;
    if (!next || depth == limits::type_depth) return std::nullopt;
    entry = *next;
  }
  dwarf::Walker walker(entry);
  return walker.next() ? std::optional(walker.entry()) : std::nullopt;
}

class ScopePlanner {
 public:
  ScopePlanner(const module::Module& module, types::TypeImporter& types,
               const variables::Scopes& scopes, ScopePlan& plan)
      : module_(&module),
        scopes_(&scopes),
        plan_(&plan),
        objects_(module, types, &scopes),
        writer_(plan.layout, plan, objects_, shown) {}

  void run() {
    std::vector<variables::Variable> all = scopes_->locals();
    std::deque<std::string> names;
    add_hidden_arguments(all, names);
    std::ranges::stable_partition(all, &variables::Variable::is_parameter);
    for (const variables::Variable& variable : all) {
      add(variable);
      if (variable.is_parameter) plan_->arguments = added_;
    }
  }

 private:
  types::Node node_of(TypeId type) const {
    return objects_.graph()[types::resolve(objects_.graph(), type)];
  }

  void add_hidden_arguments(std::vector<variables::Variable>& all,
                            std::deque<std::string>& names) const {
    // No block holds this address, so none hides anything.
    const variables::Scopes outermost({{~std::uint64_t{0}}, scopes_->point().instance});
    auto next = all.begin();
    for (variables::Variable variable : outermost.locals()) {
      if (!variable.is_parameter) continue;
      auto own = std::ranges::find(all, variable.entry, &variables::Variable::entry);
      if (own == all.end()) {
        variable.name = names.emplace_back(variable.name).append(" (hidden)");
        own = all.insert(next, variable);
      }
      next = own + 1;
    }
  }

  void add(const variables::Variable& variable) {
    const Object object = with_wide_registers(objects_.of(variable.entry));
    const types::Node node = node_of(object.type);
    if (node.kind == types::Kind::array && node.is_unbounded) {
      add_varying(variable, object);
    } else {
      writer_.add(variable.name, object);
    }
    ++added_;
    // There is no address to show, but there is what it would point to.
    if (node.kind == types::Kind::pointer && !variables::is_text(node_of(node.target)) &&
        object.storage.front().kind == Piece::Kind::implicit_pointer) {
      writer_.add(std::string("*").append(variable.name),
                  with_wide_registers(objects_.target(object)));
      ++added_;
    }
  }

  Object with_wide_registers(Object object) const {
    const std::uint16_t machine = module_->binary().machine();
    for (Piece& piece : object.storage) {
      if (piece.kind != Piece::Kind::register_) continue;
      const std::uint64_t number = piece.term.number();
      if (is_x87(machine, number) && node_of(object.type).format != FloatFormat::long_double) {
        piece.kind = Piece::Kind::unavailable;
        piece.term = Term::unknown("in an x87 register, in another format");
      } else if (is_wide(machine, number)) {
        piece.kind = Piece::Kind::memory;
        piece.term = Term::leaf(Term::Kind::register_, register_bytes + number);
      }
    }
    return object;
  }

  Term length_of(const Entry& variable) {
    const std::optional<Entry> range = subrange_of(variable);
    if (!range || range->value(At::lower_bound)) return {};
    const auto [count, last] = range->values<At::count, At::upper_bound>();
    const dwarf::Value bound = count ? count : last;
    if (!bound) return {};
    Term number;
    if (dwarf::value_class(bound.form) == dwarf::ValueClass::block) {
      number = number_of(*range, bound, variables::Locator(*module_, *scopes_));
    } else if (dwarf::value_class(bound.form) == dwarf::ValueClass::reference) {
      const std::optional<Entry> holder = range->unit().reference(bound);
      if (holder) number = objects_.value(objects_.declared(*holder));
    }
    return count ? number : number.plus(1, module_->binary().address_size());
  }

  void add_varying(const variables::Variable& variable, const Object& array) {
    const Term address = objects_.address(array);
    const Term length = length_of(variable.entry);
    if (!address.is_known() || !length.is_known()) {
      writer_.add_fixed(variable.name, Value::Kind::unavailable,
                        address.is_known() ? "an array of unknown length" : address.reason());
      return;
    }
    plan_->varying.push_back({added_, plan_->number(length)});
    if (variables::is_text(node_of(node_of(array.type).target))) {
      writer_.add_string(variable.name, address);
      return;
    }
    writer_.add_array(variable.name, shown.elements, [&](std::uint64_t index) {
      writer_.add({}, objects_.element(array, static_cast<std::int64_t>(index)));
    });
  }

  const module::Module* module_;
  const variables::Scopes* scopes_;
  ScopePlan* plan_;
  variables::Objects objects_;
  variables::LayoutWriter writer_;
  std::size_t added_ = 0;
};

std::optional<Entry> call_returning_to(const Entry& function, std::uint64_t address) {
  for (dwarf::Walker walker(function); walker.next();) {
    const Entry call = walker.entry();
    if (call.tag() != Tag::call_site && call.tag() != Tag::GNU_call_site) continue;
    const dwarf::Value after =
        call.value(call.tag() == Tag::call_site ? At::call_return_pc : At::low_pc);
    if (after && call.unit().address(after) == address) return call;
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t ScopePlan::number(const Term& term) {
  numbers.push_back(term);
  return static_cast<std::uint32_t>(numbers.size() - 1);
}

std::uint32_t ScopePlan::text(const variables::TextRequest& request) {
  texts.push_back(request);
  return static_cast<std::uint32_t>(texts.size() - 1);
}

Plan make_plan(const module::Module& module, types::TypeImporter& types, std::uint64_t address,
               bool inlines) {
  Plan plan;
  std::vector<Entry> instances;
  module.warnings().guard([&] {
    const symbolize::Match match = symbolize::find_match(module, address, /*lines=*/false);
    if (match.function == nullptr) return;
    if (inlines) {
      const dwarf::InlineIndex& index = match.unit->function_index().inlines(*match.function);
      for (const auto* call = index.innermost(address); call != nullptr; call = index.caller(*call))
        instances.push_back(match.unit->entry_at(call->offset));
    }
    plan.function = instances.emplace_back(match.unit->entry_at(match.function->offset));
    plan.entry = match.function->entry_address;
  });
  for (const Entry& instance : instances) {
    ScopePlan& scope = plan.scopes.emplace_back();
    scope.is_damaged = !module.warnings().guard([&] {
      const variables::Scopes scopes({{address}, instance});
      ScopePlanner(module, types, scopes, scope).run();
    });
  }
  return plan;
}

CallPlan plan_call(const module::Module& module, const Entry& function,
                   std::uint64_t return_address) {
  CallPlan plan;
  module.warnings().guard([&] {
    const std::optional<Entry> call = call_returning_to(function, return_address);
    if (!call) return;
    const variables::Scopes scopes({{return_address - 1}, function});
    const variables::Locator locator(module, scopes);
    const auto [target, old_target] = call->values<At::call_target, At::GNU_call_site_target>();
    plan.target = number_of(*call, target ? target : old_target, locator);
    dwarf::for_each_child(*call, [&](const Entry& parameter) {
      const auto [location, value, old_value] =
          parameter.values<At::location, At::call_value, At::GNU_call_site_value>();
      if (!location || dwarf::value_class(location.form) != dwarf::ValueClass::block) return;
      const variables::Storage place = variables::evaluate_location(
          parameter.unit(), {parameter.unit().region(), location.bytes()}, {});
      if (place.size() != 1 || place.front().kind != Piece::Kind::register_) return;
      plan.arguments.push_back(
          {place.front().term.number(), number_of(parameter, value ? value : old_value, locator)});
    });
  });
  return plan;
}

}  // namespace dverg::locals
