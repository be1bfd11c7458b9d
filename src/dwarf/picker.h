// `Entry::values` for loops over millions of entries. In most abbreviations the wanted attributes
// lie at fixed distances from the entry's start, or from the end of a leading name. A picker works
// those out once, and then takes each value with a load and a mask, and no branch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "dwarf/entry.h"

namespace dverg::dwarf {

// For one thread.
template <At... names>
class Picker {
 public:
  static constexpr std::size_t count = sizeof...(names);

  [[gnu::always_inline]] std::array<Value, count> operator()(const Entry& entry) {
    Plan& plan = plans_[entry.abbreviation().code % plans_.size()];
    if (plan.abbreviation != &entry.abbreviation()) [[unlikely]]
      make_plan(entry.unit(), entry.abbreviation(), plan);

    Cursor cursor = entry.attribute_cursor();
    Bytes leading;
    if (plan.leading_string != none) leading = as_bytes(cursor.string());
    if (cursor.remaining() < plan.reach) [[unlikely]]
      return pick_slowly(entry.unit(), entry.offset_in_unit());
    return pick(plan, cursor.position(), leading, std::make_index_sequence<count>());
  }

 private:
  static constexpr std::uint8_t none = 0xff;
  struct Field {
    std::uint64_t mask = 0;
    std::uint64_t constant = 0;
    std::uint32_t offset = 0;
    Form form = Form::none;
  };
  struct Plan {
    const Abbreviation* abbreviation = nullptr;
    std::size_t reach =
        0;  // how many bytes the loads need; the most there is if the plan cannot serve
    std::uint8_t leading_string = none;  // which of the names it is, or `count` for another
    std::array<Field, count> fields{};
  };

  template <std::size_t... index>
  [[gnu::always_inline]] static std::array<Value, count> pick(const Plan& plan,
                                                              const std::uint8_t* data,
                                                              Bytes leading,
                                                              std::index_sequence<index...>) {
    const auto one = [&](std::size_t i, bool may_be_string) {
      const Field& field = plan.fields[i];
      if (may_be_string && plan.leading_string == i)
        return Value{field.form, leading.size(), leading.data()};
      const auto word = load<std::uint64_t>(data + field.offset, std::endian::little);
      return Value{field.form, (word & field.mask) | field.constant};
    };
    return {one(index, names == At::name)...};
  }

  // The calls out of line take no `Entry`, so that the caller's can stay in registers.
  [[gnu::noinline]] static std::array<Value, count> pick_slowly(const Unit& unit,
                                                                std::uint32_t offset) {
    return unit.entry_at(offset).values<names...>();
  }

  [[gnu::noinline]] static void make_plan(const Unit& unit, const Abbreviation& abbreviation,
                                          Plan& plan) {
    constexpr std::array<At, count> wanted{names...};
    plan = {.abbreviation = &abbreviation, .reach = sizeof(std::uint64_t)};
    bool serves = unit.region().order() == std::endian::little;
    bool is_fixed = true;
    std::uint32_t offset = 0;
    for (const AttributeSpec& spec : abbreviation.attributes()) {
      const auto index =
          static_cast<std::size_t>(std::ranges::find(wanted, spec.name) - wanted.begin());
      Field field{.form = spec.form};
      if (spec.name == At::name && spec.layout == Layout::string && &spec == abbreviation.specs) {
        plan.leading_string = static_cast<std::uint8_t>(index);
      } else if (spec.layout == Layout::constant) {
        field.constant = unit.abbreviations().constants()[spec.operand];
      } else if (index < count) {
        serves &= is_fixed && spec.layout == Layout::number;
        field.mask = (std::uint64_t{1} << (4 * (spec.size % 16)) << (4 * (spec.size % 16))) - 1;
        field.offset = offset;
        plan.reach = offset + sizeof(std::uint64_t);
        offset += spec.size;
      } else {
        is_fixed &= spec.has_fixed_size();
        offset += spec.size;
      }
      if (index < count) plan.fields[index] = field;
    }
    if (!serves) plan.reach = ~std::size_t{0};
  }

  std::array<Plan, 128> plans_{};
};

}  // namespace dverg::dwarf
